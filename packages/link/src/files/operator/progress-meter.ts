import type { TransferProgress } from "./types.js";

const INTERVAL_MS = 100;
/** The rate is taken over this long. A longer time steadies the time left, and follows the link more slowly. */
const RATE_WINDOW_MS = 10_000;
const MIN_RATE_SPAN_MS = 500;

/** Reports the progress of one attempt. */
export class ProgressMeter {
  readonly #size: number;
  readonly #onProgress: ((progress: TransferProgress) => void) | undefined;
  /** The interval and the window bound this. */
  readonly #samples: { readonly offset: number; readonly atMs: number }[] = [];

  constructor(size: number, onProgress: ((progress: TransferProgress) => void) | undefined) {
    this.#size = size;
    this.#onProgress = onProgress;
  }

  note(offset: number, atMs: number = performance.now()): void {
    const [samples, size] = [this.#samples, this.#size];
    const last = samples.at(-1);
    if (last && (offset === last.offset || (offset < size && atMs - last.atMs < INTERVAL_MS))) return;
    // An outage says nothing of the rate after it.
    if (samples.length > 1 && atMs - last!.atMs > Math.max(RATE_WINDOW_MS, 3 * (last!.atMs - samples.at(-2)!.atMs)))
      samples.length = 0;
    samples.push({ offset, atMs });
    while (samples.length > 2 && atMs - samples[1]!.atMs >= RATE_WINDOW_MS) samples.shift();
    const spanMs = atMs - samples[0]!.atMs;
    const bytesPerMs = spanMs >= MIN_RATE_SPAN_MS ? (offset - samples[0]!.offset) / spanMs : 0;
    const known = bytesPerMs > 0;
    this.#onProgress?.({
      offset,
      size,
      bytesPerS: known ? Math.round(1000 * bytesPerMs) : null,
      leftMs: known ? Math.round((size - offset) / bytesPerMs) : null,
    });
  }
}
