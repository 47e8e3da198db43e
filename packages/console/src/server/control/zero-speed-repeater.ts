import type { DeclaredCommand, OutcomeEvent } from "@emberlink/link";

/** The shortest time for which the command is repeated. */
const MIN_REPEAT_MS = 1000;
/** How long it is repeated if nothing else can halt the command. */
const LONG_REPEAT_MS = 60_000;
/** An outcome is ignored once this many newer commands have been sent. */
const MAX_AWAITED = 64;

export interface RepeaterActions {
  /** Returns the command's id. */
  sendZeroSpeed(): string | undefined;
  latchStop(): void;
}

/**
 * Halts a robot by repeating a zero-speed command until one is delivered, because the link may lose any command. If
 * none is delivered, the deadman stops the robot. A command that has no deadman is halted by the latched stop, unless
 * it also runs during a stop.
 */
export class ZeroSpeedRepeater {
  readonly #actions: RepeaterActions;
  readonly #fallback: "deadman" | "stop" | "none";
  readonly #dueMs: number;
  #awaited: string[] = [];
  #finished = false;
  #overdue = false;

  constructor({ deadmanMs, budgetMs, duringStop }: DeclaredCommand, actions: RepeaterActions, nowMs: number) {
    this.#actions = actions;
    this.#fallback = deadmanMs !== null ? "deadman" : duringStop ? "none" : "stop";
    this.#dueMs = nowMs + Math.max(MIN_REPEAT_MS, deadmanMs ?? 2 * budgetMs);
    this.tick(nowMs);
  }

  get finished(): boolean {
    return this.#finished;
  }

  /** No zeros have been delivered in time, and nothing else halts the command. */
  get overdue(): boolean {
    return this.#overdue;
  }

  tick(nowMs: number): void {
    if (this.#finished) return;
    this.#overdue = this.#fallback === "none" && nowMs >= this.#dueMs;
    if (nowMs >= this.#dueMs + (this.#overdue ? LONG_REPEAT_MS : 0)) {
      this.giveUp();
      return;
    }
    const id = this.#actions.sendZeroSpeed();
    if (id !== undefined) this.#awaited = [...this.#awaited, id].slice(-MAX_AWAITED);
  }

  handleOutcome({ id, ...outcome }: OutcomeEvent): void {
    const atRest = outcome.outcome === "delivered" || ("reason" in outcome && outcome.reason === "stopped");
    if (atRest && this.#awaited.includes(id)) [this.#finished, this.#overdue] = [true, false];
  }

  giveUp(): void {
    if (!this.#finished && this.#fallback === "stop") this.#actions.latchStop();
    this.#finished = true;
  }
}
