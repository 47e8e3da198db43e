// The depth codec. A block shows its nearest reading, or "no reading" if any of its pixels has none. No value is ever a
// mix of two, so no surface appears between a near one and a far one.

import type { Codec, SlicesSpec } from "../codec/codec.js";
import { values16 } from "../frame/levels.js";
import { DepthDecoder } from "./decoder.js";
import { DepthEncoder } from "./encoder.js";
import { gridOf } from "./grid.js";

export const depth: Codec = {
  cellSize: (shape) => ({ cellWidth: gridOf(shape).side, cellHeight: gridOf(shape).side }),
  accepts: (layout) =>
    layout.pixelFormat === "gray16le" &&
    [layout.cellWidth, layout.cellHeight].every((side) => side === gridOf(layout).side),
  createEncoder() {
    let current: { readonly epoch: number; readonly encoder: DepthEncoder } | undefined;
    return {
      encode({ layout, data }, { slices }: SlicesSpec) {
        if (current?.epoch !== slices.epoch) current = { epoch: slices.epoch, encoder: new DepthEncoder(layout) };
        return current.encoder.encode(values16(data), slices);
      },
    };
  },
  createDecoder: (layout) => new DepthDecoder(layout),
};
