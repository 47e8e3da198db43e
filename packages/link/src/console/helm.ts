import { EmberlinkError } from "@emberlink/protocol";
import type { OutcomeEvent } from "../exchange/types.js";
import type { DeclaredCommand } from "../receiver/types.js";
import type { FeedControls } from "./feed.js";
import { AT_REST, Halt } from "./halt.js";
import type { SeatRow, ViewerMessage } from "./messages.js";

const DRIVE = "drive";
/** A holder that has been hidden, hung, gone or with another robot for this long loses control. A reload takes far less. */
export const LEASE_MS = 10_000;
/** The page repeats a held key every 100 ms. An older command is dropped, and this long without one is a halt. */
export const SILENCE_MS = 500;
/** How long the reason for a command's failure is shown. */
const TROUBLE_MS = 2000;

const TROUBLES: Readonly<Record<string, string>> = {
  expired: "Commands are not arriving in time",
  old_picture: "The robot refuses: the picture is too old",
  no_picture: "The robot refuses: the picture is not whole",
  clash: "Refused: two robots share this key",
};

/** One connection of a viewer. Its `id` outlasts a reload. */
export interface Hand {
  readonly id: string;
}

export interface HelmClock {
  nowMs(): number;
  /** Gives the same moment on the clock that `madeAtMs` is on. */
  toMonotonicMs(atMs: number): number;
}

interface Seat {
  hand: Hand;
  presentAtMs: number;
  /** When the command that has the robot moving was made. */
  movingAtMs: number | undefined;
  trouble: { readonly text: string; readonly atMs: number } | undefined;
}

/** Who drives each robot, and the promise that a robot which was set moving is brought to rest. */
export class Helm {
  readonly #controls: FeedControls;
  readonly #clock: HelmClock;
  /** By robot, like `#halts`. Only a robot that declares the command gets either. */
  readonly #seats = new Map<string, Seat>();
  readonly #halts = new Map<string, Halt>();
  /** The robots that were given the stop in place of a halt, and have yet to confirm it. */
  readonly #stopping = new Set<string>();

  constructor(controls: FeedControls, clock: HelmClock) {
    this.#controls = controls;
    this.#clock = clock;
  }

  ruleOf(robot: string): DeclaredCommand | undefined {
    return unlessRefused(() => this.#controls.commands(robot))?.find(({ name }) => name === DRIVE);
  }

  seatsFor(hand: Hand | undefined): SeatRow[] {
    return [...this.#seats].map(([robot, seat]) => ({
      robot,
      holder: seat.hand === hand ? "you" : "other",
      trouble: seat.trouble && this.#clock.nowMs() - seat.trouble.atMs < TROUBLE_MS ? seat.trouble.text : null,
    }));
  }

  /** A viewer's newest connection takes over its seats, so neither a reload nor a copied tab makes two drivers. */
  arrive(hand: Hand): void {
    for (const [robot, seat] of this.#seats) {
      if (seat.hand.id !== hand.id) continue;
      this.#halt(robot, seat);
      Object.assign(seat, { hand, presentAtMs: this.#clock.nowMs() });
    }
  }

  /** The viewer has this robot on a screen that can be seen. */
  notePresent(hand: Hand, robot: string): void {
    const seat = this.#seats.get(robot);
    if (seat?.hand === hand) seat.presentAtMs = this.#clock.nowMs();
  }

  /** Its seats are kept for it until their lease runs out. */
  depart(hand: Hand): void {
    for (const [robot, seat] of this.#seats) if (seat.hand === hand) this.#halt(robot, seat);
  }

  take(hand: Hand, robot: string): void {
    if (!this.ruleOf(robot)) throw new EmberlinkError("not_allowed", `${robot} declares no "${DRIVE}" command`);
    const seat = this.#seats.get(robot);
    if (seat && seat.hand !== hand) throw new EmberlinkError("not_allowed", `another viewer has control of ${robot}`);
    if (!seat)
      this.#seats.set(robot, { hand, presentAtMs: this.#clock.nowMs(), movingAtMs: undefined, trouble: undefined });
  }

  leave(hand: Hand, robot: string): void {
    this.halt(hand, robot);
    if (this.#seats.get(robot)?.hand === hand) this.#seats.delete(robot);
  }

  halt(hand: Hand, robot: string): void {
    const seat = this.#seats.get(robot);
    if (seat?.hand === hand) this.#halt(robot, seat);
  }

  drive(
    hand: Hand,
    { robot, forward, turn, madeAtMs, pictureAgeMaxMs }: Extract<ViewerMessage, { type: "drive" }>,
  ): void {
    const seat = this.#seats.get(robot);
    if (seat?.hand !== hand) throw new EmberlinkError("not_allowed", `take control of ${robot} before driving it`);
    const nowMs = this.#clock.nowMs();
    if (madeAtMs > nowMs || nowMs - madeAtMs > SILENCE_MS) {
      seat.trouble = { text: "Commands are held up between this page and the receiver", atMs: nowMs };
      this.#halt(robot, seat);
      return;
    }
    this.#controls.command(
      robot,
      DRIVE,
      { forward, turn },
      { madeAtMs: this.#clock.toMonotonicMs(madeAtMs), pictureAgeMaxMs },
    );
    this.#halts.delete(robot);
    seat.movingAtMs = madeAtMs;
  }

  handleOutcome(outcome: OutcomeEvent): void {
    if (outcome.of !== "command" || outcome.name !== DRIVE) return;
    this.#halts.get(outcome.robot)?.handleOutcome(outcome);
    const seat = this.#seats.get(outcome.robot);
    const text = TROUBLES[outcome.reason ?? outcome.outcome];
    if (seat && (text || outcome.outcome === "delivered"))
      seat.trouble = text ? { text, atMs: this.#clock.nowMs() } : undefined;
  }

  handleConfirmedStop(robot: string): void {
    this.#stopping.delete(robot);
  }

  /** Call about ten times a second. */
  tick(): void {
    const nowMs = this.#clock.nowMs();
    for (const [robot, halt] of this.#halts) {
      halt.tick(nowMs);
      if (halt.over) this.#halts.delete(robot);
    }
    for (const [robot, seat] of this.#seats) {
      if (nowMs - (seat.movingAtMs ?? nowMs) > SILENCE_MS) this.#halt(robot, seat);
      if (nowMs - seat.presentAtMs > LEASE_MS) this.leave(seat.hand, robot);
    }
  }

  /** A robot has been told to halt, and is not yet known to be at rest. */
  get busy(): boolean {
    return this.#stopping.size > 0 || [...this.#halts.values()].some(({ over }) => !over);
  }

  haltAll(): void {
    for (const [robot, seat] of this.#seats) this.#halt(robot, seat);
  }

  /** For when no halt can be repeated any more. */
  giveUpHalts(): void {
    for (const halt of this.#halts.values()) halt.giveUp();
  }

  #halt(robot: string, seat: Seat): void {
    if (seat.movingAtMs === undefined) return;
    seat.movingAtMs = undefined;
    const actions = {
      rest: () => unlessRefused(() => this.#controls.command(robot, DRIVE, AT_REST, {})),
      latchStop: () => {
        this.#stopping.add(robot);
        unlessRefused(() => this.#controls.stop(robot));
      },
    };
    this.#halts.set(robot, new Halt(this.ruleOf(robot), actions, this.#clock.nowMs()));
  }
}

/** For a call that nobody waits on, about a robot that may have been revoked or replaced. */
function unlessRefused<Result>(call: () => Result): Result | undefined {
  try {
    return call();
  } catch (error) {
    if (error instanceof EmberlinkError) return undefined;
    throw error;
  }
}
