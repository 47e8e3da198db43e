// The depth codec. A block shows its nearest reading, or "no reading" if any of its pixels has none. No value is ever a
// mix of two, so no surface appears between a near one and a far one.

import type { Encoded } from "@emberlink/protocol";
import type { Codec, Encoder, HeldFrame, SlicesSpec } from "../codec/codec.js";
import { values16 } from "../frame/levels.js";
import { DepthDecoder } from "./decoder.js";
import { DepthEncoder } from "./encoder.js";
import { gridOf } from "./grid.js";

/** Starts afresh in each epoch, because the decoder may then be new and the layout may have changed. */
export class EpochDepthEncoder implements Encoder {
  #current: { readonly epoch: number; readonly encoder: DepthEncoder } | undefined;

  encode({ layout, data }: HeldFrame, { slices }: SlicesSpec): Encoded {
    if (this.#current?.epoch !== slices.epoch)
      this.#current = { epoch: slices.epoch, encoder: new DepthEncoder(layout) };
    return this.#current.encoder.encode(values16(data), slices);
  }
}

export const depth: Codec = {
  cellSize: (shape) => ({ cellWidth: gridOf(shape).side, cellHeight: gridOf(shape).side }),
  accepts: (layout) =>
    layout.pixelFormat === "gray16le" &&
    [layout.cellWidth, layout.cellHeight].every((side) => side === gridOf(layout).side),
  createEncoder: () => new EpochDepthEncoder(),
  createDecoder: (layout) => new DepthDecoder(layout),
};
