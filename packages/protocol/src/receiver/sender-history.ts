import { RecentMap } from "../recent-map.js";
import { MAX_TELEMETRY_NAMES } from "../wire/constants.js";
import { SeenNumbers } from "./seen-numbers.js";

/** What one run of a sender has already delivered. It outlives connections, so that nothing is handed over twice. */
export class SenderHistory {
  readonly instance: string;
  readonly #newestSamples = new RecentMap<string, number>(MAX_TELEMETRY_NAMES);
  /** Only of the names that have retention. */
  readonly #seenSamples = new RecentMap<string, SeenNumbers>(MAX_TELEMETRY_NAMES);

  constructor(instance: string) {
    this.instance = instance;
  }

  /** Tells what to hand a sample over as, if at all. `record` is the type of the record that it came in. */
  admitSample(
    record: "sample" | "retained" | "backfill",
    name: string,
    number: number,
  ): "sample" | "backfill" | undefined {
    if (record !== "sample") {
      const seen = this.#seenSamples.get(name) ?? this.#seenSamples.set(name, new SeenNumbers());
      if (!seen.admit(number)) return undefined;
    }
    if (record !== "backfill" && number > (this.#newestSamples.get(name) ?? -1)) {
      this.#newestSamples.set(name, number);
      return "sample";
    }
    // One that was overtaken on the way is acknowledged, so the robot will not fill it in.
    return record === "sample" ? undefined : "backfill";
  }
}
