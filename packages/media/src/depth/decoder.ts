import type { Composite, Decoded, Decoder, Slice } from "../codec/codec.js";
import type { Layout } from "../codec/layout.js";
import { PictureAges } from "../codec/picture-ages.js";
import { type Frame, frameBytes } from "../frame/frame.js";
import { ArithmeticDecoder } from "./arithmetic-coder.js";
import { MM_OF_CODE } from "./distance-codes.js";
import { cornerOf, type Grid, gridOf } from "./grid.js";
import { type Blocks, CellSyntax, CONTEXTS, HEAD_BYTES, readHead } from "./syntax.js";

/** Decodes depth into its picture. Nothing is filtered or interpolated, and a part that has never arrived is 0. */
export class DepthDecoder implements Decoder, Composite {
  readonly composite = this;
  readonly layout: Layout;
  readonly ages: PictureAges;
  painted = false;
  readonly #grid: Grid;
  readonly #shown: Uint16Array;
  /** A payload is decoded here first, so that a malformed one changes nothing. */
  readonly #scratch: Uint16Array;
  /** The order of the slice whose pixels each cell shows. A later slice may have skipped it, and renewed its date. */
  readonly #orders: Float64Array;
  readonly #blocks: Blocks = {
    paint: (x, y, rank, code) => {
      const { width, height } = this.#grid;
      const scratch = this.#scratch;
      const mm = MM_OF_CODE[code]!;
      const right = Math.min(width, x + (1 << rank));
      const bottom = Math.min(height, y + (1 << rank));
      for (let row = y; row < bottom; row++) {
        for (let at = row * width + x, end = row * width + right; at < end; at++) scratch[at] = mm;
      }
    },
  };

  constructor(layout: Layout) {
    this.layout = layout;
    this.ages = new PictureAges(layout);
    this.#grid = gridOf(layout);
    this.#shown = new Uint16Array(layout.width * layout.height);
    this.#scratch = new Uint16Array(this.#shown.length);
    this.#orders = new Float64Array(this.#grid.count).fill(-1);
  }

  decodeSlice({ payload, captured, order, header }: Slice): Decoded {
    const head = readHead(payload, this.#grid);
    if (!head) return undefined;
    const body = payload.subarray(HEAD_BYTES);
    const coder = new ArithmeticDecoder(CONTEXTS, body);
    const syntax = new CellSyntax(this.#grid, coder);
    const cells = Array.from({ length: head.cellCount }, (_, i) => (head.firstCell + i) % this.#grid.count);
    const coded: number[] = [];
    for (const cell of cells) {
      if (syntax.cell(cell, this.#blocks)) coded.push(cell);
      else if (!this.ages.has(cell)) return undefined;
      if (coder.bytes > body.length) return undefined;
    }
    if (coder.bytes < body.length) return undefined;
    for (const cell of coded) this.#show(cell, order);
    const date = { captured, order, header };
    return [{ cells: cells.filter((cell) => this.ages.claimCell(cell, date)), endsFrame: head.endsFrame }];
  }

  snapshot(data: Uint8Array = new Uint8Array(frameBytes(this.layout))): Frame {
    const { width, height, pixelFormat } = this.layout;
    data.set(new Uint8Array(this.#shown.buffer));
    return { width, height, pixelFormat, data };
  }

  #show(cell: number, order: number): void {
    if (order < this.#orders[cell]!) return;
    this.#orders[cell] = order;
    this.painted = true;
    const { width, height, side } = this.#grid;
    const { x, y } = cornerOf(this.#grid, cell);
    const [shown, scratch, length] = [this.#shown, this.#scratch, Math.min(side, width - x)];
    for (let row = y; row < Math.min(height, y + side); row++) {
      for (let at = row * width + x, end = at + length; at < end; at++) shown[at] = scratch[at]!;
    }
  }
}
