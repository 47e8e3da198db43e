import { MAX_ROBOTS } from "@emberlink/protocol";
import { describeAtSite, type SiteHappening } from "../exchange/describe.js";
import type { Entry } from "./journal.js";

/** Beyond this many, releases make room. A stop that holds never does. */
const KEPT = 3 * MAX_ROBOTS;

type StopHappening = Extract<SiteHappening, { type: "stop" | "release" }>;

/** Each robot's last stop or release. A stop is a state, so a reader gets the newest and no history. */
export class StopLog {
  readonly #oneKey: boolean;
  /** By robot, oldest first. */
  readonly #stops = new Map<string, StopHappening>();
  #changes = 0;

  /** With one key there is one stop, whatever names it goes by. */
  constructor(oneKey: boolean) {
    this.#oneKey = oneKey;
  }

  add(event: StopHappening): void {
    if (this.#oneKey) this.#stops.clear();
    this.#stops.delete(event.robot);
    this.#stops.set(event.robot, event);
    const over = this.#stops.size > KEPT && [...this.#stops.values()].find(({ type }) => type === "release");
    if (over) this.#stops.delete(over.robot);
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
