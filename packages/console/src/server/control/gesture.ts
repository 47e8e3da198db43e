import type { OutcomeEvent, RefusalEvent } from "@emberlink/link";

/** The page repeats a held key every 100 ms. A command older than this is dropped, and this long without one ends the gesture. */
export const SILENCE_MS = 500;
/**
 * A gesture ends after this long without a confirmed delivery, or after the command's budget if that is longer. On
 * `deep` the longest wait is about 600 ms.
 */
export const UNCONFIRMED_MS = 1000;
/** An outcome is ignored once this many newer commands have been sent. */
const MAX_AWAITED = 64;

const HELD_UP = "commands were held up between this page and the receiver";
const UNCONFIRMED = "the robot did not confirm the commands";
/** The key is the reason for a refusal, or else the outcome. */
const FAULTS: Readonly<Record<string, string>> = {
  expired: "commands did not arrive in time",
  unknown: UNCONFIRMED,
  failsafe: "the robot's failsafe tripped",
  stopped: "a stop was given",
  old_picture: "the picture was too old for the robot",
  no_picture: "the picture was not whole",
  clash: "two robots share this key",
  no_listener: "no program on the robot listens for commands",
};

/** Whether a command that the page made at this time is too old to send. */
export function isHeldUp(madeAtMs: number, nowMs: number): boolean {
  return madeAtMs > nowMs || nowMs - madeAtMs > SILENCE_MS;
}

/**
 * The commands of one unbroken hold of the controls. A gesture that has ended never moves a robot again. The robot
 * applies the same rule after its own failsafe, using each command's `heldMs`, and so covers the commands that are in
 * flight.
 */
export class Gesture {
  /** The page numbers its gestures. */
  readonly number: number;
  readonly startedAtMs: number;
  readonly #confirmTimeoutMs: number;
  #madeAtMs: number;
  #confirmedAtMs: number;
  /** The ids of the commands that are newer than the last one delivered, oldest first. */
  #awaited: string[] = [];
  /** The ids of its latest commands, which a program may refuse after they were delivered. */
  #sent: string[] = [];
  #fault: string | undefined;
  ended = false;

  constructor(number: number, madeAtMs: number, budgetMs: number) {
    this.number = number;
    this.startedAtMs = this.#madeAtMs = this.#confirmedAtMs = madeAtMs;
    this.#confirmTimeoutMs = Math.max(UNCONFIRMED_MS, budgetMs);
  }

  /** Why the gesture must end, in words for the operator. It can be set even after the controls were released. */
  get fault(): string | undefined {
    return this.#fault;
  }

  /** Call each time the page repeats its command. */
  renew(madeAtMs: number, nowMs: number): void {
    this.handleTimeout(nowMs);
    this.#madeAtMs = madeAtMs;
    this.handleTimeout(nowMs);
  }

  /** Returns whether it is the gesture's first command. */
  noteSent(id: string): boolean {
    this.#awaited = [...this.#awaited, id].slice(-MAX_AWAITED);
    this.#sent = [...this.#sent, id].slice(-MAX_AWAITED);
    return this.#sent.length === 1;
  }

  handleRefusal({ id, reason }: RefusalEvent): void {
    if (id === null || this.#sent.includes(id)) this.#fault ??= `the robot refused (${reason})`;
  }

  handleOutcome({ id, outcome, reason }: Extract<OutcomeEvent, { of: "command" | "release" }>, nowMs: number): void {
    const index = this.#awaited.indexOf(id);
    if (index < 0 || outcome === "replaced") return;
    if (outcome === "delivered") {
      this.#awaited = this.#awaited.slice(index + 1);
      this.#confirmedAtMs = nowMs;
    } else this.#fault ??= FAULTS[reason ?? outcome] ?? `the robot refused a command (${reason})`;
  }

  handleTimeout(nowMs: number): void {
    if (this.ended) return;
    if (isHeldUp(this.#madeAtMs, nowMs)) this.#fault ??= HELD_UP;
    if (nowMs - this.#confirmedAtMs > this.#confirmTimeoutMs) this.#fault ??= UNCONFIRMED;
  }
}
