import type { CommandRecord, VehicleState } from "./records.js";

/** Stands for whichever robot connects next. No robot has this name. */
export const ANY_ROBOT = "";

export interface Stop {
  readonly id: string;
  /** The robot has said that it holds this stop, and no release may have cleared it since. */
  readonly confirmed: boolean;
  /** The autopilot's response to the stop. It is present only while the stop is confirmed, on a robot with MAVLink. */
  readonly vehicle?: VehicleState;
}

export interface HeldStop {
  readonly robot: string;
  readonly id: string;
}

export type StopEvent =
  | ({ readonly type: "stop"; readonly robot: string } & Stop)
  | { readonly type: "release"; readonly robot: string; readonly id: string };

/**
 * The operator's stop for one key. It holds for whichever robot has that key, under any name. Each end repeats it to
 * the other, so that it survives a restart of either.
 */
export class OperatorStop {
  readonly #emit: (event: StopEvent) => void;
  /** The robot that connected last, or until one has, the name that the stop was given with. */
  #robot: string;
  #stop: Stop | undefined;
  /** The robot's newest `latch` record, unless that is known to be out of date. */
  #latch: CommandRecord<"latch"> | undefined;
  #latchVersion = -1;
  /** How many releases of this stop are overdue. */
  #overdueReleases = 0;

  /** `held` is the stop that an earlier run left. */
  constructor(held: HeldStop | undefined, emit: (event: StopEvent) => void) {
    this.#robot = held?.robot ?? ANY_ROBOT;
    this.#stop = held && { id: held.id, confirmed: false };
    this.#emit = emit;
  }

  get current(): Stop | undefined {
    return this.#stop;
  }

  get held(): HeldStop | undefined {
    return this.#stop && { robot: this.#robot, id: this.#stop.id };
  }

  stop(robot: string, id: string): void {
    this.#robot = robot;
    this.#latch = undefined;
    if (id !== this.#stop?.id) this.#overdueReleases = 0;
    this.#set({ id, confirmed: false });
  }

  /** The robot sends its latch again on each connection. */
  handleConnect(): void {
    this.#latchVersion = -1;
  }

  /** This run of the robot may know nothing of its stop. */
  handleNewRobot(robot: string): void {
    this.#robot = robot;
    if (this.#stop) this.stop(robot, this.#stop.id);
  }

  handleLatch(latch: CommandRecord<"latch">): void {
    if (latch.version <= this.#latchVersion) return;
    this.#latchVersion = latch.version;
    this.#latch = latch;
    if (!latch.holding) this.handleRelease(latch.id);
    // The robot's later stop takes its place, with no release in between.
    else if (this.#stop && latch.released === this.#stop.id) [this.#stop, this.#overdueReleases] = [undefined, 0];
    this.#update();
  }

  /** A release has expired without a verdict, so the robot may no longer be stopped. */
  handleReleaseOverdue(id: string): void {
    if (id !== this.#stop?.id) return;
    this.#overdueReleases += 1;
    this.#update();
  }

  /** Settles one overdue release. Unless its outcome is `known`, only the robot's next `latch` confirms the stop. */
  settleOverdueRelease(id: string, known: boolean): void {
    if (id !== this.#stop?.id || this.#overdueReleases === 0) return;
    this.#overdueReleases -= 1;
    if (!known) this.#latch = undefined;
    this.#update();
  }

  handleRelease(id: string): void {
    if (this.#stop?.id !== id) return;
    this.#stop = undefined;
    this.#latch = undefined;
    this.#overdueReleases = 0;
    this.#emit({ type: "release", robot: this.#robot, id });
  }

  #update(): void {
    const latched = this.#latch?.holding ? this.#latch : undefined;
    const id = this.#stop?.id ?? latched?.id;
    if (id === undefined) return;
    const confirmed = latched?.id === id && this.#overdueReleases === 0;
    const vehicle = confirmed ? latched.vehicle : undefined;
    if (confirmed !== this.#stop?.confirmed || vehicle !== this.#stop.vehicle)
      this.#set({ id, confirmed, ...(vehicle && { vehicle }) });
  }

  #set(stop: Stop): void {
    this.#stop = stop;
    this.#emit({ type: "stop", robot: this.#robot, ...stop });
  }
}
