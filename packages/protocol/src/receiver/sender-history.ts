import { RecentMap } from "../recent-map.js";
import { ReplayWindow } from "../secure/replay-window.js";
import { MAX_TELEMETRY_NAMES } from "../wire/constants.js";

/** What one run of a sender has already delivered. It outlives connections, so that nothing is handed over twice. */
export class SenderHistory {
  readonly instance: string;
  readonly #alerts = new ReplayWindow();
  readonly #newestSamples = new RecentMap<string, number>(MAX_TELEMETRY_NAMES);

  constructor(instance: string) {
    this.instance = instance;
  }

  admitAlert(number: number): boolean {
    return this.#alerts.admit(number);
  }

  admitSample(name: string, number: number): boolean {
    if (number <= (this.#newestSamples.get(name) ?? -1)) return false;
    this.#newestSamples.set(name, number);
    return true;
  }
}
