import { ANY_ROBOT, MAX_ROBOTS } from "@emberlink/protocol";
import { describeAtSite, type SiteHappening } from "../exchange/describe.js";
import type { Entry } from "./journal.js";

/** Each robot's, and as many again for names that have no key. */
const KEPT_STOPS = 2 * MAX_ROBOTS;

type StopHappening = Extract<SiteHappening, { type: "stop" | "release" }>;

/** Each robot's last stop or release. A stop is a state, so a reader gets the newest and no history. */
export class StopLog {
  /** By robot. The oldest makes room. */
  readonly #stops = new Map<string, StopHappening>();
  #changes = 0;

  add(event: StopHappening): void {
    // A stop that had no name gets that of the first robot.
    if (event.type === "stop" && this.#stops.get(ANY_ROBOT)?.id === event.id) this.#stops.delete(ANY_ROBOT);
    this.#stops.delete(event.robot);
    this.#stops.set(event.robot, event);
    const [oldest] = this.#stops.keys();
    if (this.#stops.size > KEPT_STOPS) this.#stops.delete(oldest!);
    this.#changes += 1;
  }

  /** A new reader is told of the stops that hold, and not of those that are over. */
  reader(): Entry {
    const told = new WeakSet([...this.#stops.values()].filter(({ type }) => type === "release"));
    let changesRead = 0;
    return (nowMs) => {
      const event = changesRead < this.#changes ? [...this.#stops.values()].find((each) => !told.has(each)) : undefined;
      if (event) told.add(event);
      else changesRead = this.#changes;
      return event && describeAtSite(event, nowMs);
    };
  }
}
