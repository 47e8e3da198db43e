import { codeTable } from "./distance-codes.js";
import { cornerOf, type Grid } from "./grid.js";

/** A reading that is shown as "no reading" counts as an error of this many codes, since it may be an obstacle. */
const LOST_READING_CODES = 512;

/** The blocks of one rank. */
interface Layer {
  readonly stride: number;
  /** The least code, which is 0 if any pixel has no reading. */
  readonly min: Uint16Array;
  readonly max: Uint16Array;
  readonly sum: Int32Array;
  readonly readings: Uint16Array;
}

/** The scene that the encoder holds, as codes, with a summary of every block. Edge cells repeat their last pixels. */
export class Pyramid {
  readonly #grid: Grid;
  readonly #stride: number;
  readonly #codes: Uint16Array;
  /** From rank 1 up. */
  readonly #layers: Layer[];

  constructor(grid: Grid) {
    this.#grid = grid;
    this.#stride = grid.columns * grid.side;
    this.#codes = new Uint16Array(grid.count * grid.side ** 2);
    this.#layers = Array.from({ length: grid.rank }, (_, i) => {
      const length = this.#codes.length >> (2 * i + 2);
      const [min, max, readings] = [new Uint16Array(length), new Uint16Array(length), new Uint16Array(length)];
      return { stride: this.#stride >> (i + 1), min, max, sum: new Int32Array(length), readings };
    });
  }

  /** The code of a block that is not split: its nearest reading, or 0 if any of its pixels has none. */
  codeOf(x: number, y: number, rank: number): number {
    if (rank === 0) return this.#codes[y * this.#stride + x]!;
    const { stride, min } = this.#layers[rank - 1]!;
    return min[(y >> rank) * stride + (x >> rank)]!;
  }

  /** The sum of the errors of a block that is not split, in codes. It is 0 if no two differ by over `flatCodes`. */
  errorOf(x: number, y: number, rank: number, flatCodes: number): number {
    const { stride, min, max, sum, readings } = this.#layers[rank - 1]!;
    const at = (y >> rank) * stride + (x >> rank);
    const least = min[at]!;
    if (least === 0) return LOST_READING_CODES * readings[at]!;
    return max[at]! - least <= flatCodes ? 0 : sum[at]! - (least << (2 * rank));
  }

  /**
   * Returns whether a cell of the frame is as it is held: the same pixels have readings, none differs by over
   * `toleranceCodes`, and their mean differs by under one code.
   */
  matches(mm: Uint16Array, cell: number, toleranceCodes: number): boolean {
    const { width, height, side } = this.#grid;
    const { x, y } = cornerOf(this.#grid, cell);
    const [table, codes] = [codeTable(), this.#codes];
    const [columns, rows] = [Math.min(side, width - x), Math.min(side, height - y)];
    let drift = 0;
    for (let row = y; row < y + rows; row++) {
      for (let from = row * width + x, at = row * this.#stride + x, end = at + columns; at < end; from++, at++) {
        const code = table[mm[from]!]!;
        const held = codes[at]!;
        if (Math.abs(code - held) > toleranceCodes || (code === 0) !== (held === 0)) return false;
        drift += code - held;
      }
    }
    return Math.abs(drift) < columns * rows;
  }

  /** Replaces a cell with that of the frame. */
  take(mm: Uint16Array, cell: number): void {
    const { width, height, side, rank } = this.#grid;
    const { x, y } = cornerOf(this.#grid, cell);
    const [table, codes, columns] = [codeTable(), this.#codes, Math.min(side, width - x)];
    for (let row = y; row < y + side; row++) {
      let at = row * this.#stride + x;
      for (let from = Math.min(row, height - 1) * width + x, end = at + columns; at < end; )
        codes[at++] = table[mm[from++]!]!;
      if (columns < side) codes.fill(codes[at - 1]!, at, at + side - columns);
    }
    this.#summarisePixels(x >> 1, y >> 1, side >> 1);
    for (let k = 2; k <= rank; k++) summarise(this.#layers[k - 2]!, this.#layers[k - 1]!, x >> k, y >> k, side >> k);
  }

  #summarisePixels(x: number, y: number, side: number): void {
    const { stride, min, max, sum, readings } = this.#layers[0]!;
    const [codes, down] = [this.#codes, this.#stride];
    for (let row = y; row < y + side; row++) {
      for (let at = row * stride + x, from = 2 * (row * down + x), end = at + side; at < end; at++, from += 2) {
        const a = codes[from]!;
        const b = codes[from + 1]!;
        const c = codes[from + down]!;
        const d = codes[from + down + 1]!;
        min[at] = lesser(lesser(a, b), lesser(c, d));
        max[at] = greater(greater(a, b), greater(c, d));
        sum[at] = a + b + c + d;
        readings[at] = (-a >>> 31) + (-b >>> 31) + (-c >>> 31) + (-d >>> 31);
      }
    }
  }
}

function summarise(fine: Layer, coarse: Layer, x: number, y: number, side: number): void {
  const { min, max, sum, readings, stride: down } = fine;
  for (let row = y; row < y + side; row++) {
    for (let at = row * coarse.stride + x, a = 2 * (row * down + x), end = at + side; at < end; at++, a += 2) {
      const c = a + down;
      coarse.min[at] = lesser(lesser(min[a]!, min[a + 1]!), lesser(min[c]!, min[c + 1]!));
      coarse.max[at] = greater(greater(max[a]!, max[a + 1]!), greater(max[c]!, max[c + 1]!));
      coarse.sum[at] = sum[a]! + sum[a + 1]! + sum[c]! + sum[c + 1]!;
      coarse.readings[at] = readings[a]! + readings[a + 1]! + readings[c]! + readings[c + 1]!;
    }
  }
}

// These have no branches, which a sensor's noise would make unpredictable.
function lesser(a: number, b: number): number {
  return b + ((a - b) & ((a - b) >> 31));
}

function greater(a: number, b: number): number {
  return a - ((a - b) & ((a - b) >> 31));
}
