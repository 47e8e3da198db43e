import { ArithmeticEncoder } from "./arithmetic-coder.js";
import type { Grid } from "./grid.js";
import type { Pyramid } from "./pyramid.js";
import { type Blocks, CellSyntax, CONTEXTS, HEAD_BYTES, MAX_SHIFT, writeHead } from "./syntax.js";

/** A level sets how coarse a cell is. At 0 every code is exact, and at this level no block of any cell is split. */
export const COARSEST_LEVEL = 104;
/** The error at which a block is split doubles every so many levels. */
const LEVELS_AN_OCTAVE = 4;
/** The quantiser's step doubles at each of these, so that it adds about as much error as the blocks do. */
const SHIFT_LEVELS = [14, 20, 26, 32] as const;
/** A datagram with less room than this would be mostly headers. */
const MIN_PAYLOAD_BYTES = 24;

export interface SliceLimits {
  readonly wireBytes: number;
  readonly maxPayloadBytes: number;
  readonly overheadBytes: number;
}

export interface WrittenSlice {
  readonly firstCell: number;
  readonly cellCount: number;
  readonly body: Uint8Array;
}

export interface Written {
  readonly slices: readonly WrittenSlice[];
  /** How many cells the slices cover. It is less than all if the limit was reached. */
  readonly cellCount: number;
  readonly wireBytes: number;
}

export function payloadOf({ body, ...run }: WrittenSlice, endsFrame: boolean): Uint8Array {
  const payload = new Uint8Array(HEAD_BYTES + body.length);
  payload.set(writeHead({ ...run, endsFrame }));
  payload.set(body, HEAD_BYTES);
  return payload;
}

/** Codes the cells of a pyramid into slices that each fill a datagram. */
export class SliceWriter implements Blocks {
  readonly #grid: Grid;
  readonly #pyramid: Pyramid;
  #maxError = 0;
  #flatCodes = 0;

  constructor(grid: Grid, pyramid: Pyramid) {
    this.#grid = grid;
    this.#pyramid = pyramid;
  }

  splits(x: number, y: number, rank: number): boolean {
    return this.#pyramid.errorOf(x, y, rank, this.#flatCodes) > this.#maxError;
  }

  codeOf(x: number, y: number, rank: number): number {
    return this.#pyramid.codeOf(x, y, rank);
  }

  /** Returns the bytes that a cell takes in a slice of its own. */
  measure(cell: number, level: number): number {
    const coder = new ArithmeticEncoder(CONTEXTS, 0);
    this.#writeCell(new CellSyntax(this.#grid, coder), cell, level);
    return coder.mark().bytes;
  }

  /** Writes cells from `firstCell` on, until all are written or the limit is reached. One without a level is skipped. */
  write(firstCell: number, levels: readonly (number | undefined)[], limits: SliceLimits): Written {
    const { count } = this.#grid;
    const slices: WrittenSlice[] = [];
    let [cellCount, wireBytes] = [0, 0];
    while (cellCount < count) {
      const roomBytes = Math.floor(
        Math.min(limits.maxPayloadBytes, limits.wireBytes - wireBytes - limits.overheadBytes),
      );
      if (roomBytes < MIN_PAYLOAD_BYTES && slices.length > 0) break;
      const start = (firstCell + cellCount) % count;
      const bodyBytes = Math.max(MIN_PAYLOAD_BYTES, roomBytes) - HEAD_BYTES;
      let slice = this.#fill(start, count - cellCount, bodyBytes, (cell) => levels[cell]);
      if (!slice && slices.length > 0 && roomBytes < limits.maxPayloadBytes) break;
      // A cell that is too large for any datagram is made coarser.
      for (let level = levels[start]! + 2; !slice; level += 2) slice = this.#fill(start, 1, bodyBytes, () => level);
      slices.push(slice);
      cellCount += slice.cellCount;
      wireBytes += limits.overheadBytes + HEAD_BYTES + slice.body.length;
    }
    return { slices, cellCount, wireBytes };
  }

  /** Returns `undefined` if not even the first cell fits. */
  #fill(
    firstCell: number,
    maxCells: number,
    maxBytes: number,
    levelOf: (cell: number) => number | undefined,
  ): WrittenSlice | undefined {
    const coder = new ArithmeticEncoder(CONTEXTS, maxBytes);
    const syntax = new CellSyntax(this.#grid, coder);
    let [end, cellCount] = [coder.mark(), 0];
    for (; cellCount < maxCells; cellCount++) {
      const cell = (firstCell + cellCount) % this.#grid.count;
      this.#writeCell(syntax, cell, levelOf(cell));
      const mark = coder.mark();
      if (mark.bytes > maxBytes) break;
      end = mark;
    }
    return cellCount === 0 ? undefined : { firstCell, cellCount, body: coder.finish(end) };
  }

  #writeCell(syntax: CellSyntax, cell: number, level: number | undefined): void {
    if (level === undefined) {
      syntax.cell(cell, this);
      return;
    }
    const shift = Math.min(MAX_SHIFT, SHIFT_LEVELS.filter((from) => level >= from).length);
    this.#maxError = Math.floor(2 ** (level / LEVELS_AN_OCTAVE)) - 1;
    this.#flatCodes = (1 << shift) >> 1;
    syntax.cell(cell, this, shift);
  }
}
