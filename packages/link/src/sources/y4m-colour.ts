import { type Frame, frameBytes, planesOf, type Size } from "@emberlink/codec";
import type { Subsampling, Y4mHeader } from "./y4m-header.js";

const LIMITED_LUMA = Uint8Array.from({ length: 256 }, (_, value) => 16.5 + (value * 219) / 255);
const LIMITED_CHROMA = Uint8Array.from({ length: 256 }, (_, value) => 128.5 + ((value - 128) * 224) / 255);

/** The length of a frame's pixels in the stream. */
export function y4mFrameBytes({ shape, chroma }: Y4mHeader): number {
  if (!chroma) return frameBytes(shape);
  const { width, height } = chromaSize(shape, chroma);
  return shape.width * shape.height + 2 * width * height;
}

/** Brings colour to `yuv420p` with limited range, within the frame's own bytes. Gray stays exact. */
export function toPlainColour(frame: Frame, { chroma, fullRange }: Y4mHeader): Frame {
  if (!chroma) return frame;
  if (chroma.down === 1) resampleChroma(frame, chroma);
  const data = frame.data.subarray(0, frameBytes(frame));
  if (fullRange) {
    const lumaBytes = frame.width * frame.height;
    for (let at = 0; at < lumaBytes; at++) data[at] = LIMITED_LUMA[data[at]!]!;
    for (let at = lumaBytes; at < data.length; at++) data[at] = LIMITED_CHROMA[data[at]!]!;
  }
  return { ...frame, data };
}

function chromaSize({ width, height }: Size, { across, down }: Subsampling): Size {
  return { width: Math.ceil(width / across), height: Math.ceil(height / down) };
}

/**
 * Each new sample is the mean of those of its four pixels, and is written no later in the bytes than the first of them.
 * At an odd edge the last row or column counts twice.
 */
function resampleChroma(frame: Frame, chroma: Subsampling): void {
  const { width, height } = chromaSize(frame, chroma);
  const [, ...planes] = planesOf(frame);
  const shift = Math.log2(chroma.across);
  const { data } = frame;
  for (const [index, { start, rowBytes, rows }] of planes.entries()) {
    for (let row = 0, to = start; row < rows; row++) {
      const upper = planes[0]!.start + (index * height + 2 * row) * width;
      const lower = 2 * row + 1 < height ? upper + width : upper;
      for (let column = 0; column < rowBytes; column++) {
        const left = (2 * column) >> shift;
        const right = Math.min(width - 1, (2 * column + 1) >> shift);
        const sum = data[upper + left]! + data[upper + right]! + data[lower + left]! + data[lower + right]!;
        data[to++] = (sum + 2) >> 2;
      }
    }
  }
}
