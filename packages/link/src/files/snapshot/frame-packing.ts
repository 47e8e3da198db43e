// Lossless coding of a frame, in blocks small enough that neither end holds up its link for one.

import { promisify } from "node:util";
import { constants, deflateRaw, inflateRaw } from "node:zlib";
import { type Frame, type FrameShape, planesOf } from "@emberlink/media";
import { EmberlinkError } from "@emberlink/protocol";

const BLOCK_BYTES = 32 << 10;

export async function* packFrame(frame: Frame): AsyncGenerator<Uint8Array> {
  const { data } = frame;
  for (let start = 0; start < data.length; start += BLOCK_BYTES) {
    const residuals = new Uint8Array(Math.min(BLOCK_BYTES, data.length - start));
    predict(frame, data, start, start + residuals.length, (at, predicted) => {
      residuals[at - start] = data[at]! - predicted;
    });
    // On the residuals of a photograph, longer matches gain nothing.
    yield await promisify(deflateRaw)(residuals, { strategy: constants.Z_RLE });
  }
}

/** Decodes the block that begins at `start` into the frame's data, and returns where the next one begins. */
export async function unpackBlock(frame: Frame, start: number, block: Uint8Array): Promise<number> {
  const { data } = frame;
  const end = Math.min(data.length, start + BLOCK_BYTES);
  const residuals = await promisify(inflateRaw)(block, { maxOutputLength: BLOCK_BYTES }).catch(() => undefined);
  if (residuals?.length !== end - start) throw new EmberlinkError("bad_input", "the robot's snapshot is malformed");
  predict(frame, data, start, end, (at, predicted) => {
    data[at] = residuals[at - start]! + predicted;
  });
  return end;
}

/** Predicts each byte from those to its left and above, with the median edge detector of JPEG-LS (ITU-T T.87, A.4.1). */
function predict(
  { width, height, pixelFormat }: FrameShape,
  data: Uint8Array,
  from: number,
  to: number,
  use: (at: number, predicted: number) => void,
): void {
  const planes = planesOf({ width, height, pixelFormat });
  const step = planes[0]!.stride / width;
  for (const { start, stride, rows } of planes) {
    for (let at = Math.max(from, start), end = Math.min(to, start + stride * rows); at < end; at++) {
      const left = at - step >= start ? data[at - step]! : 0;
      const hasAbove = at - stride - step >= start;
      const above = hasAbove ? data[at - stride]! : left;
      const gradient = hasAbove ? left + above - data[at - stride - step]! : left;
      use(at, Math.max(Math.min(left, above), Math.min(Math.max(left, above), gradient)));
    }
  }
}
