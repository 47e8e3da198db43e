import type { DeclaredCommand, OutcomeEvent, RefusalEvent } from "@emberlink/link";
import type { BackendControls } from "../backend.js";
import type { GestureFault } from "../messages.js";
import { unlessRefused } from "../unless-refused.js";
import { Gesture } from "./gesture.js";
import { ZeroSpeedRepeater } from "./zero-speed-repeater.js";

export interface CommandClock {
  nowMs(): number;
  /** Converts a time on this clock to the clock of a command's `madeAtMs`. */
  toMonotonicMs(atMs: number): number;
}

/** One repetition of a held control. */
export interface Move {
  readonly robot: string;
  readonly gesture: number;
  readonly madeAtMs: number;
  readonly pictureAgeMaxMs: number | null;
}

/** By axis. */
type Speeds = Readonly<Record<string, number>>;

interface Motion {
  readonly robot: string;
  rule: DeclaredCommand;
  /** The data that halts it. */
  readonly zeros: Speeds;
  /** The newest gesture, which may have ended. */
  gesture: Gesture | undefined;
  /** A command has gone to the robot since the last halt. */
  moving: boolean;
  repeater: ZeroSpeedRepeater | undefined;
}

/** Sends the commands that move a robot while a control is held, and halts each one when its gesture ends. */
export class Motions {
  readonly #controls: BackendControls;
  readonly #clock: CommandClock;
  /** At most one for each declared command of a robot that is under control or halting. */
  #motions: Motion[] = [];
  /** The robots that were given the latched stop because a halt failed, and have yet to confirm it. */
  readonly #stopping = new Set<string>();

  constructor(controls: BackendControls, clock: CommandClock) {
    this.#controls = controls;
    this.#clock = clock;
  }

  faultsOf(robot: string): GestureFault[] {
    return this.#of(robot).flatMap(({ rule: { name }, gesture }) =>
      gesture?.fault === undefined ? [] : { name, gesture: gesture.number, text: gesture.fault },
    );
  }

  /** The commands that may still be moving the robot, because no halt has arrived and nothing else halts them. */
  unhaltedOf(robot: string): string[] {
    return this.#of(robot).flatMap(({ rule, repeater }) => (repeater?.overdue ? rule.name : []));
  }

  /** Returns the command's id if it is the first of its gesture. */
  move(rule: DeclaredCommand, data: Speeds, move: Move): string | undefined {
    const { robot, gesture: number, madeAtMs, pictureAgeMaxMs } = move;
    const motion = this.#of(robot, rule.name)[0] ?? this.#add(robot, rule, data);
    motion.rule = rule;
    if (motion.gesture?.number !== number) motion.gesture = new Gesture(number, madeAtMs, rule.budgetMs);
    const { gesture } = motion;
    gesture.renew(madeAtMs, this.#clock.nowMs());
    if (gesture.fault) this.#halt(motion);
    if (gesture.ended) return undefined;
    const heldMs = Math.max(0, madeAtMs - gesture.startedAtMs);
    const options = { madeAtMs: this.#clock.toMonotonicMs(madeAtMs), pictureAgeMaxMs, heldMs };
    const id = this.#controls.command(robot, rule.name, data, options);
    motion.repeater = undefined;
    motion.moving = true;
    return gesture.noteSent(id) ? id : undefined;
  }

  /** Without a name, it halts every command of the robot. */
  halt(robot: string, name?: string): void {
    for (const motion of this.#of(robot, name)) this.#halt(motion);
  }

  /** Halts the robot and forgets its gestures. Call when control passes to another page, which numbers them afresh. */
  reset(robot: string): void {
    this.halt(robot);
    for (const motion of this.#of(robot)) motion.gesture = undefined;
  }

  handleOutcome(outcome: OutcomeEvent): void {
    if (outcome.of !== "command") return;
    for (const motion of this.#of(outcome.robot, outcome.name)) {
      motion.repeater?.handleOutcome(outcome);
      motion.gesture?.handleOutcome(outcome, this.#clock.nowMs());
      if (motion.gesture?.fault) this.#halt(motion);
    }
  }

  handleRefusal(refusal: RefusalEvent): void {
    for (const motion of this.#of(refusal.robot, refusal.name)) {
      motion.gesture?.handleRefusal(refusal);
      if (motion.gesture?.fault) this.#halt(motion);
    }
  }

  handleConfirmedStop(robot: string): void {
    this.#stopping.delete(robot);
  }

  /** Call about ten times a second. */
  tick(): void {
    const nowMs = this.#clock.nowMs();
    for (const motion of this.#motions) {
      motion.repeater?.tick(nowMs);
      motion.gesture?.handleTimeout(nowMs);
      if (motion.gesture?.fault) this.#halt(motion);
    }
    this.#motions = this.#motions.filter((motion) => motion.gesture || isHalting(motion));
  }

  /** True while a robot has been told to halt, and is not yet known to be at rest. */
  get busy(): boolean {
    return this.#stopping.size > 0 || this.#motions.some(isHalting);
  }

  /** Call when no more commands can be sent. */
  giveUpRepeating(): void {
    for (const { repeater } of this.#motions) repeater?.giveUp();
  }

  #of(robot: string, name?: string): Motion[] {
    return this.#motions.filter((motion) => motion.robot === robot && (name ?? motion.rule.name) === motion.rule.name);
  }

  #add(robot: string, rule: DeclaredCommand, data: Speeds): Motion {
    const zeros = Object.fromEntries(Object.keys(data).map((axis) => [axis, 0]));
    const motion = { robot, rule, zeros, gesture: undefined, moving: false, repeater: undefined };
    this.#motions.push(motion);
    return motion;
  }

  #halt(motion: Motion): void {
    if (motion.gesture) motion.gesture.ended = true;
    if (!motion.moving) return;
    motion.moving = false;
    const { robot, rule, zeros } = motion;
    const actions = {
      sendZeroSpeed: () => unlessRefused(() => this.#controls.command(robot, rule.name, zeros, {})),
      latchStop: () => {
        this.#stopping.add(robot);
        unlessRefused(() => this.#controls.stop(robot));
      },
    };
    motion.repeater = new ZeroSpeedRepeater(rule, actions, this.#clock.nowMs());
  }
}

function isHalting({ repeater }: Motion): boolean {
  return repeater?.finished === false;
}
