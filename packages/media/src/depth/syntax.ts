// The payload of the depth codec. Each cell is skipped, or is a quadtree whose leaves are "no reading" or one distance.

import type { BitCoder } from "./arithmetic-coder.js";
import { MAX_CODE } from "./distance-codes.js";
import { cornerOf, type Grid } from "./grid.js";

/** Codes are rounded to multiples of 2^shift. The coarsest step is 3.2% of the distance. */
export const MAX_SHIFT = 4;
export const HEAD_BYTES = 3;

const MAX_MAGNITUDE_BITS = 12;
const SPREADS = 6;
/** The first context of each kind of bit. */
const [SKIP, SHIFT, SPLIT, HOLE, RESIDUAL] = [0, 2, 32, 64, 80];
/** A residual has a bit for zero, one for its sign, a unary length and the bits of its magnitude. */
const RESIDUAL_CONTEXTS = 2 + 2 * (MAX_MAGNITUDE_BITS + 1);
export const CONTEXTS = RESIDUAL + SPREADS * RESIDUAL_CONTEXTS;

/** A payload covers a run of cells, which goes on from the last cell to the first. */
export interface Head {
  readonly firstCell: number;
  readonly cellCount: number;
  readonly endsFrame: boolean;
}

export function writeHead({ firstCell, cellCount, endsFrame }: Head): Uint8Array {
  const bits = (Number(endsFrame) << 20) | (firstCell << 10) | cellCount;
  return Uint8Array.of(bits >> 16, bits >> 8, bits);
}

export function readHead(payload: Uint8Array, { count }: Grid): Head | undefined {
  if (payload.length <= HEAD_BYTES) return undefined;
  const bits = (payload[0]! << 16) | (payload[1]! << 8) | payload[2]!;
  const [flags, firstCell, cellCount] = [bits >> 20, (bits >> 10) & 0x3ff, bits & 0x3ff];
  const valid = flags <= 1 && firstCell < count && cellCount > 0 && cellCount <= count;
  return valid ? { firstCell, cellCount, endsFrame: flags === 1 } : undefined;
}

/** The blocks of a cell. An encoder gives `splits` and `codeOf`, and a decoder gives `paint`. */
export interface Blocks {
  splits?(x: number, y: number, rank: number): boolean;
  codeOf?(x: number, y: number, rank: number): number;
  paint?(x: number, y: number, rank: number, code: number): void;
}

/** Writes or reads the cells of one payload. It predicts only from earlier leaves of the same payload. */
export class CellSyntax {
  readonly #grid: Grid;
  readonly #coder: BitCoder;
  /** The last reading in each column, row and diagonal, or 0. */
  readonly #above: Uint16Array;
  readonly #left: Uint16Array;
  readonly #corner: Uint16Array;
  /** For the last leaf in each column and row: twice its rank, plus 1 if it has no reading. */
  readonly #leafAbove: Uint8Array;
  readonly #leafLeft: Uint8Array;
  #lastCode = MAX_CODE >> 1;
  #skipped = 0;
  #shift = MAX_SHIFT;

  constructor(grid: Grid, coder: BitCoder) {
    const [width, height] = [grid.columns * grid.side, grid.rows * grid.side];
    this.#grid = grid;
    this.#coder = coder;
    this.#above = new Uint16Array(width);
    this.#left = new Uint16Array(height);
    this.#corner = new Uint16Array(width + height);
    this.#leafAbove = new Uint8Array(width).fill(2 * grid.rank);
    this.#leafLeft = new Uint8Array(height).fill(2 * grid.rank);
  }

  /** An encoder gives no `shift` to skip the cell. Returns `false` if it is skipped. */
  cell(cell: number, blocks: Blocks, shift?: number): boolean {
    const coder = this.#coder;
    this.#skipped = coder.bit(SKIP + this.#skipped, shift === undefined ? 1 : 0);
    if (this.#skipped) return false;
    const context = SHIFT + MAX_SHIFT * this.#shift;
    let coded = MAX_SHIFT;
    while (coded > 0 && coder.bit(context + coded - 1, coded > (shift ?? 0) ? 1 : 0)) coded -= 1;
    this.#shift = coded;
    const { x, y } = cornerOf(this.#grid, cell);
    this.#block(blocks, x, y, this.#grid.rank);
    return true;
  }

  #block(blocks: Blocks, x: number, y: number, rank: number): void {
    if (x >= this.#grid.width || y >= this.#grid.height) return;
    const above = this.#leafAbove[x]!;
    const left = this.#leafLeft[y]!;
    if (rank > 0) {
      const finer = (above >> 1 < rank ? 1 : 0) + (left >> 1 < rank ? 1 : 0);
      if (this.#coder.bit(SPLIT + 3 * rank + finer, blocks.splits?.(x, y, rank) ? 1 : 0)) {
        const half = 1 << (rank - 1);
        for (let i = 0; i < 4; i++) this.#block(blocks, x + (i & 1) * half, y + (i >> 1) * half, rank - 1);
        return;
      }
    }
    const given = blocks.codeOf?.(x, y, rank) ?? 0;
    const hole = this.#coder.bit(HOLE + 4 * Math.min(rank, 3) + 2 * (above & 1) + (left & 1), given === 0 ? 1 : 0);
    const code = hole ? 0 : this.#reading(x, y, given);
    const diagonal = x - y + this.#left.length;
    for (let i = 0; i < 1 << rank; i++) {
      this.#leafAbove[x + i] = this.#leafLeft[y + i] = 2 * rank + hole;
      if (!hole)
        this.#above[x + i] = this.#left[y + i] = this.#corner[diagonal + i] = this.#corner[diagonal - i] = code;
    }
    blocks.paint?.(x, y, rank, code);
  }

  /** Predicts with the median edge detector of JPEG-LS. The prediction affects only the cost, and never the value. */
  #reading(x: number, y: number, given: number): number {
    const shift = this.#shift;
    const half = (1 << shift) >> 1;
    const left = this.#left[y]! || this.#above[x]! || this.#lastCode;
    const above = this.#above[x]! || left;
    const corner = this.#corner[x - y + this.#left.length]! || above;
    const low = Math.min(left, above);
    const high = Math.max(left, above);
    const predicted = (Math.max(low, Math.min(high, left + above - corner)) + half) >> shift;
    const spread = Math.min(SPREADS - 1, 32 - Math.clz32((high - low + Math.abs(above - corner)) >> shift));
    const residual = this.#residual(RESIDUAL + spread * RESIDUAL_CONTEXTS, ((given + half) >> shift) - predicted);
    this.#lastCode = Math.max(1, Math.min(MAX_CODE, (predicted + residual) << shift));
    return this.#lastCode;
  }

  #residual(context: number, given: number): number {
    const coder = this.#coder;
    if (coder.bit(context, given === 0 ? 1 : 0)) return 0;
    const negative = coder.bit(context + 1, given < 0 ? 1 : 0);
    const size = Math.abs(given);
    let bits = 0;
    while (bits < MAX_MAGNITUDE_BITS && coder.bit(context + 2 + bits, size >> (bits + 1) > 0 ? 1 : 0)) bits += 1;
    let magnitude = 1;
    for (let bit = bits - 1; bit >= 0; bit--)
      magnitude = 2 * magnitude + coder.bit(context + 3 + MAX_MAGNITUDE_BITS + bits, (size >> bit) & 1);
    return negative ? -magnitude : magnitude;
  }
}
