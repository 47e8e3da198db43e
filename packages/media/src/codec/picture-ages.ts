import type { FrameHeader, Moment } from "@emberlink/protocol";
import { cellCount, columnCount, type Layout, type Region } from "./layout.js";

/** Ages are reported in at most this many bands if the cells are narrower than the picture. */
const BANDS_OF_TILES = 16;

export interface StripDate {
  readonly captured: Moment;
  /** A strip never covers one of a higher order. */
  readonly order: number;
  readonly header?: FrameHeader | undefined;
}

export interface DatedRegion extends Region, StripDate {}

export interface Band {
  readonly top: number;
  readonly height: number;
  /** The capture time of its oldest part, or `undefined` until every part has arrived. */
  readonly captured: Moment | undefined;
}

/** Records which strip each cell of the picture shows, and so when that cell was captured. */
export class PictureAges {
  readonly #layout: Layout;
  readonly #cells: (StripDate | undefined)[];
  #newest: StripDate | undefined;

  constructor(layout: Layout) {
    this.#layout = layout;
    this.#cells = Array.from({ length: cellCount(layout) });
  }

  has(cell: number): boolean {
    return this.#cells[cell] !== undefined;
  }

  /** Dates those of the strip's cells that show nothing newer, and returns them. */
  claim({ firstCell, cellCount, captured, order, header }: DatedRegion): number[] {
    const date = { captured, order, header };
    const claimed: number[] = [];
    for (let cell = firstCell; cell < firstCell + cellCount; cell++) if (this.claimCell(cell, date)) claimed.push(cell);
    return claimed;
  }

  /** Dates the cell unless it shows something newer, and returns whether it did. */
  claimCell(cell: number, date: StripDate): boolean {
    if ((this.#cells[cell]?.order ?? -1) > date.order) return false;
    this.#cells[cell] = date;
    if (date.order >= (this.#newest?.order ?? -1)) this.#newest = date;
    return true;
  }

  /** Returns the header of the newest frame that any cell shows. */
  header(): FrameHeader | undefined {
    return this.#newest?.header;
  }

  /** Returns the capture time of that frame. */
  newest(): Moment | undefined {
    return this.#newest?.captured;
  }

  /** Returns the capture time of the oldest part, or `undefined` until every part has arrived. */
  oldest(): Moment | undefined {
    return this.#oldestOf(0, this.#cells.length);
  }

  /** Returns bands from top to bottom: one for each strip in the picture, or for each run of rows without one. */
  bands(): Band[] {
    const { height, cellHeight } = this.#layout;
    const columns = columnCount(this.#layout);
    const rows = this.#cells.length / columns;
    const startsBand = (row: number): boolean =>
      columns === 1 ? this.#cells[row] !== this.#cells[row - 1] : row % Math.ceil(rows / BANDS_OF_TILES) === 0;

    const bands: Band[] = [];
    for (let start = 0, end = 1; end <= rows; end++) {
      if (end < rows && !startsBand(end)) continue;
      const top = start * cellHeight;
      bands.push({
        top,
        height: Math.min(height, end * cellHeight) - top,
        captured: this.#oldestOf(start * columns, end * columns),
      });
      start = end;
    }
    return bands;
  }

  #oldestOf(start: number, end: number): Moment | undefined {
    let [atMs, earliestMs] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
    for (let cell = start; cell < end; cell++) {
      const captured = this.#cells[cell]?.captured;
      if (!captured) return undefined;
      atMs = Math.min(atMs, captured.atMs);
      earliestMs = Math.min(earliestMs, captured.earliestMs);
    }
    return { atMs, earliestMs };
  }
}
