import { RecentValues } from "../recent-values.js";

/** More would steady the median, but follow a change of rate more slowly. */
const KEPT_INTERVALS = 15;
const MIN_INTERVALS = 8;
/** Samples this close together came as one batch, and say nothing of the period. */
const BATCH_MS = 2;
/** A period is settled when nine in ten intervals are within this many medians. */
const MAX_SPREAD = 3;

/** Learns how often a topic updates. Once it has a period it keeps it, until another has settled. */
export class Cadence {
  readonly #intervals = new RecentValues(KEPT_INTERVALS);
  #countedAtMs: number | undefined;
  #periodMs: number | undefined;

  get periodMs(): number | undefined {
    return this.#periodMs;
  }

  note(atMs: number): void {
    const intervalMs = atMs - (this.#countedAtMs ?? Number.NEGATIVE_INFINITY);
    if (intervalMs < BATCH_MS) return;
    if (this.#countedAtMs !== undefined) this.#intervals.add(intervalMs);
    this.#countedAtMs = atMs;
    if (this.#intervals.count < MIN_INTERVALS) return;
    const medianMs = this.#intervals.quantile(0.5)!;
    if (this.#intervals.quantile(0.9)! <= MAX_SPREAD * medianMs) this.#periodMs = Math.round(medianMs);
  }
}
