import { RecentValues } from "../recent-values.js";
import type { Arrival } from "./feedback.js";

/** Packets sent this close together meet the bottleneck as a pair. */
const BACK_TO_BACK_MS = 1;
/** A smaller packet's airtime drowns in jitter. */
export const MIN_PROBE_BYTES = 300;
/** Pairs sent within this span make one sample, so that samples come at a similar pace on any link. */
const SAMPLE_SPAN_MS = 200;
/** More would steady the figure but slow its response to a change. */
const SAMPLES = 7;
/** A pair that arrives together shows only that the link is fast. */
const MIN_GAP_MS = 0.05;

/** All in bytes a millisecond. */
export interface Capacity {
  readonly low: number;
  readonly typical: number;
  readonly high: number;
}

/**
 * Measures the bottleneck's rate without loading it: when two packets leave back to back, the second arrives later by
 * its own airtime. This is blind to policers and to other flows' shares, so it only guides the climb.
 */
export class CapacityMeter {
  readonly #samples = new RecentValues(SAMPLES);
  #previous: Arrival | undefined;
  #open: { readonly sinceMs: number; bytes: number; gapMs: number } | undefined;

  get capacity(): Capacity | undefined {
    if (this.#samples.count === 0) return undefined;
    const [low, typical, high] = [0.3, 0.49, 0.8].map((share) => this.#samples.quantile(share)!);
    return { low: low!, typical: typical!, high: high! };
  }

  observe(packets: readonly Arrival[]): void {
    for (const packet of packets) {
      if (this.#open && packet.sentAtMs - this.#open.sinceMs > SAMPLE_SPAN_MS) this.#closeSample();
      const previous = this.#previous;
      this.#previous = packet;
      if (previous?.number !== packet.number - 1 || packet.wireBytes < MIN_PROBE_BYTES) continue;
      if (packet.sentAtMs - previous.sentAtMs > BACK_TO_BACK_MS) continue;
      this.#open ??= { sinceMs: packet.sentAtMs, bytes: 0, gapMs: 0 };
      this.#open.bytes += packet.wireBytes;
      this.#open.gapMs += packet.arrivedAt - previous.arrivedAt;
    }
    // The first climb should not wait for a whole span.
    if (this.#samples.count === 0) this.#closeSample();
  }

  #closeSample(): void {
    if (this.#open) this.#samples.add(this.#open.bytes / Math.max(MIN_GAP_MS, this.#open.gapMs));
    this.#open = undefined;
  }
}
