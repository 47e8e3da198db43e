import type { RecordOf } from "../wire/packet.js";

/** Stops for names that no robot has make room, oldest first. */
const MAX_STOPS = 256;
/** Stands for whichever robot connects next. No robot has this name. */
export const ANY_ROBOT = "";

export interface Stop {
  readonly id: string;
  /** The robot has said that it holds this stop. */
  readonly confirmed: boolean;
}

export type StopEvent =
  | ({ readonly type: "stop"; readonly robot: string } & Stop)
  | { readonly type: "release"; readonly robot: string; readonly id: string };

/** The site's stops, by robot. Each end reminds the other of a stop, so that either may restart. */
export class StopOrders {
  readonly #stops: Map<string, Stop>;
  readonly #emit: (event: StopEvent) => void;
  #robot: string | undefined;
  #latchVersion = -1;

  /** `held` are the ids, by robot, that an earlier run left. */
  constructor(held: ReadonlyMap<string, string>, emit: (event: StopEvent) => void) {
    this.#stops = new Map([...held].map(([robot, id]) => [robot, { id, confirmed: false }]));
    this.#emit = emit;
  }

  get all(): ReadonlyMap<string, Stop> {
    return this.#stops;
  }

  /** Of the robot that connected last. */
  get current(): Stop | undefined {
    return this.#stops.get(this.#robot ?? ANY_ROBOT);
  }

  stop(robot: string, id: string): void {
    this.#set(robot, { id, confirmed: false });
    if (this.#stops.size > MAX_STOPS) this.#stops.delete([...this.#stops.keys()].find((name) => name !== this.#robot)!);
  }

  /** This run of the robot may know nothing of its stop. */
  handleNewRobot(robot: string): void {
    this.#robot = robot;
    this.#latchVersion = -1;
    const stop = this.#stops.get(ANY_ROBOT) ?? this.current;
    this.#stops.delete(ANY_ROBOT);
    if (stop) this.stop(robot, stop.id);
  }

  handleLatch({ version, id, holding }: RecordOf<"latch">): void {
    if (version <= this.#latchVersion) return;
    this.#latchVersion = version;
    const stop = this.current;
    if (stop && stop.id !== id) {
      if (stop.confirmed) this.stop(this.#robot!, stop.id);
    } else if (!holding) {
      this.handleRelease(id);
    } else if (!stop?.confirmed) {
      this.#set(this.#robot!, { id, confirmed: true });
    }
  }

  handleRelease(id: string): void {
    if (this.current?.id !== id) return;
    this.#stops.delete(this.#robot!);
    this.#emit({ type: "release", robot: this.#robot!, id });
  }

  #set(robot: string, stop: Stop): void {
    this.#stops.set(robot, stop);
    this.#emit({ type: "stop", robot, ...stop });
  }
}
