// The work on a picture's pixels that comes before it is encoded.

import { convert, type Frame, resize, type ShownFrame, type Size } from "@emberlink/media";
import { codedFormat, type Readings } from "./picture-message.js";
import { type GrayPicture, takeReadings } from "./readings.js";

const STILL_WIDTH = 320;

export interface PrepareJob {
  /** "tones" is only for a gray picture. */
  readonly wanted: "tones" | "still";
  readonly picture: GrayPicture & ShownFrame;
}

export interface Prepared {
  /** Tones are `gray` and of full size, and depth stays as it is. A still is `gray` or `rgb24`. */
  readonly frame: ShownFrame;
  readonly readings?: Readings | undefined;
}

export function prepare({ wanted, picture }: PrepareJob): Prepared {
  const { width, height, pixelFormat, data } = picture;
  const whole = { width, height, pixelFormat, data };
  if (wanted === "still")
    return {
      frame: convert({ ...shrink(whole), depth: picture.depth }, codedFormat(whole) === "gray" ? "gray" : "rgb24"),
    };
  const frame = convert(whole, "gray");
  return { frame, readings: takeReadings(picture, frame.data) };
}

function shrink(frame: Frame): Frame {
  if (frame.width <= STILL_WIDTH) return frame;
  const size = { width: STILL_WIDTH, height: Math.ceil((frame.height * STILL_WIDTH) / frame.width) };
  if (frame.pixelFormat !== "yuv420p") return resize(frame, size);
  // Each plane is resized by itself, because `resize` would first turn every pixel into RGB.
  const halved = ({ width, height }: Size): Size => ({ width: Math.ceil(width / 2), height: Math.ceil(height / 2) });
  let start = 0;
  const planes = [false, true, true].map((isChroma) => {
    const { width, height } = isChroma ? halved(frame) : frame;
    const data = frame.data.subarray(start, start + width * height);
    start += data.length;
    return resize({ width, height, pixelFormat: "gray", data }, isChroma ? halved(size) : size).data;
  });
  return { ...size, pixelFormat: "yuv420p", data: Buffer.concat(planes) };
}
