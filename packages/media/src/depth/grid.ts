import type { Size } from "../frame/frame.js";

/** Fewer and larger cells cost a thin link less. Smaller ones let more of a partly still scene be skipped. */
const MAX_CELLS = 320;
/** No smaller cell is worth its flags. */
const MIN_RANK = 3;

/** A frame's square cells. A block of rank k has a side of 2^k pixels. */
export interface Grid extends Size {
  readonly rank: number;
  readonly side: number;
  readonly columns: number;
  readonly rows: number;
  readonly count: number;
}

export function gridOf({ width, height }: Size): Grid {
  for (let rank = MIN_RANK; ; rank++) {
    const side = 1 << rank;
    const [columns, rows] = [Math.ceil(width / side), Math.ceil(height / side)];
    if (columns * rows <= MAX_CELLS) return { width, height, rank, side, columns, rows, count: columns * rows };
  }
}

export function cornerOf({ columns, side }: Grid, cell: number): { readonly x: number; readonly y: number } {
  return { x: (cell % columns) * side, y: Math.floor(cell / columns) * side };
}
