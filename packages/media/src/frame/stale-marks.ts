// Draws a picture's age into its pixels, for a player that knows nothing of ages.

import { convert } from "./convert.js";
import type { Frame, ShownFrame } from "./frame.js";
import { isLit, textSize } from "./glyphs.js";

/** A strip is stale once it may be older than this, as in the console and the terminal. */
export const STALE_MS = 2000;
const DIMMED = 0.45;
/** The marks are drawn on a grid of about this many cells a side, so that they look the same at any size. */
const GRID_CELLS = 100;
/** The period is in cells. One cell is light and the next is black, so that a stripe shows on any scene. */
const STRIPE_PERIOD = 10;

/** Rows of the frame. `ageMaxMs` is `null` if they have never arrived. */
export interface AgedRows {
  readonly top: number;
  readonly height: number;
  readonly ageMaxMs: number | null;
}

export function isStale({ ageMaxMs }: AgedRows): boolean {
  return ageMaxMs === null || ageMaxMs > STALE_MS;
}

/** Returns the strips of a frame that `resize` has made `scale` times as high, and that lies `offset` rows down. */
export function scaleStrips(strips: readonly AgedRows[], scale: number, offset = 0): AgedRows[] {
  // The first row that `resize` takes from this row of the source, or from one below it.
  const rowAt = (row: number): number => offset + Math.max(0, Math.ceil(row * scale - 0.5));
  return strips.map(({ top, height, ageMaxMs }) => ({
    top: rowAt(top),
    height: rowAt(top + height) - rowAt(top),
    ageMaxMs,
  }));
}

/**
 * Dims and hatches the stale rows, and writes the age of the oldest on them. A frame with none is returned unchanged.
 */
export function markStale(frame: ShownFrame, strips: readonly AgedRows[]): Frame {
  const stale = strips.filter(isStale);
  if (stale.length === 0) return frame;
  if (frame.pixelFormat === "yuv420p") return convert(markStale(convert(frame, "rgb24"), strips), "yuv420p");
  const canvas = new Canvas(frame);
  for (const rows of stale) canvas.hatch(rows);
  // Each run of stale strips gets one label, so that none covers a fresh row.
  let run = { top: 0, height: 0, ageMaxMs: 0 };
  const runs: (typeof run)[] = [];
  for (const { top, height, ageMaxMs } of stale) {
    if (ageMaxMs === null) continue;
    if (runs.length === 0 || top !== run.top + run.height) {
      run = { top, height: 0, ageMaxMs };
      runs.push(run);
    }
    run.height += height;
    run.ageMaxMs = Math.max(run.ageMaxMs, ageMaxMs);
  }
  for (const rows of runs) canvas.write(`STALE ${Math.floor(rows.ageMaxMs / 1000)} SEC`, rows);
  return { ...frame, data: new Uint8Array(canvas.samples.buffer) };
}

/** Draws on a copy of a frame, which must not be planar. */
class Canvas {
  readonly samples: Uint8Array | Uint16Array;
  readonly #width: number;
  readonly #channels: number;
  readonly #cell: number;
  readonly #light: number;
  readonly #dimmed: number;

  constructor({ width, height, pixelFormat, data, depth }: ShownFrame) {
    const copy = new Uint8Array(data);
    const deep = pixelFormat === "gray16le" ? new Uint16Array(copy.buffer) : undefined;
    this.samples = deep ?? copy;
    [this.#width, this.#channels] = [width, pixelFormat === "rgb24" ? 3 : 1];
    this.#cell = Math.max(1, Math.round(Math.min(width, height) / GRID_CELLS));
    // 16-bit values are temperatures. So marks use only the frame's greatest, and the zero that stands for no data.
    // In depth any value but zero would be a surface.
    this.#light = !deep ? 255 : depth ? 0 : deep.reduce((most, value) => Math.max(most, value), 0);
    this.#dimmed = deep ? 1 : DIMMED;
  }

  hatch({ top, height }: AgedRows): void {
    const { samples } = this;
    for (let y = top; y < top + height; y++) {
      for (let x = 0, at = y * this.#width * this.#channels; x < this.#width; x++) {
        const phase = Math.floor((x + y) / this.#cell) % STRIPE_PERIOD;
        for (const end = at + this.#channels; at < end; at++)
          samples[at] = phase === 0 ? this.#light : phase === 1 ? 0 : samples[at]! * this.#dimmed;
      }
    }
  }

  /** Draws the text on a black box at the left edge, if that fits within the rows. */
  write(text: string, rows: AgedRows): void {
    const [cell, cells] = [this.#cell, textSize(text)];
    const [width, height] = [cells.width * cell, cells.height * cell];
    if (width > this.#width || height > rows.height) return;
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        const lit = isLit(text, Math.floor(x / cell), Math.floor(y / cell));
        const at = ((rows.top + y) * this.#width + x) * this.#channels;
        this.samples.fill(lit ? this.#light : 0, at, at + this.#channels);
      }
    }
  }
}
