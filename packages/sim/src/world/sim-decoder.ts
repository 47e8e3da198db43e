import { type Composite, cellCount, codecNamed, type Decoder, type Frame, type Layout } from "@emberlink/media";
import type { ReceivedSlice, ReceivedStrip } from "@emberlink/protocol";

/**
 * Holds the ages that the operator would see for one layout, beside the true ones. Slices are decoded, since only the
 * codec knows which cells they cover. Strips are only dated, since a model of a codec may have made them.
 */
export class SimDecoder {
  readonly ages: Composite["ages"];
  /** How often a cell went back to an older frame. */
  regressions = 0;
  refusedSlices = 0;
  readonly #trueMs: Float64Array;
  readonly #decoder: Decoder;

  constructor(layout: Layout) {
    this.#decoder = codecNamed(layout.codec).createDecoder(layout);
    this.ages = this.#decoder.composite.ages;
    this.#trueMs = new Float64Array(cellCount(layout)).fill(Number.NEGATIVE_INFINITY);
  }

  /** The true capture time of the oldest cell. */
  get oldestMs(): number {
    return Math.min(...this.#trueMs);
  }

  /** The true capture time of the newest cell. */
  get newestMs(): number {
    return Math.max(...this.#trueMs);
  }

  /** The true capture time of a cell, or `-Infinity` until it has arrived. */
  capturedAtMs(cell: number): number {
    return this.#trueMs[cell]!;
  }

  snapshot(): Frame {
    return this.#decoder.composite.snapshot();
  }

  forgetReferences(): void {
    this.#decoder.forgetReferences?.();
  }

  addStrip(strip: ReceivedStrip, trueMs: number): void {
    this.#date(this.ages.claim(strip), trueMs);
  }

  addSlice(slice: ReceivedSlice, trueMs: number): void {
    const updates = this.#decoder.decodeSlice?.(slice);
    slice.settle(updates !== undefined);
    if (!updates) this.refusedSlices += 1;
    for (const { cells, endsFrame } of updates ?? []) {
      if (endsFrame) slice.reportSoon();
      this.#date(cells, trueMs);
    }
  }

  #date(cells: readonly number[], trueMs: number): void {
    for (const cell of cells) {
      if (trueMs < this.#trueMs[cell]!) this.regressions += 1;
      this.#trueMs[cell] = trueMs;
    }
  }
}
