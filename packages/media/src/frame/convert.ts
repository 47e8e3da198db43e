import { depthRgb, depthTones } from "./depth-scale.js";
import type { Frame, PixelFormat, ShownFrame, Size } from "./frame.js";
import { bytes16 } from "./levels.js";
import { toneMap } from "./tone-map.js";
import { rgbToGray, rgbToYuv, yuvToRgb } from "./yuv.js";

/** 16 bits become 8 for display, by tone mapping or by the depth scale. 8 bits become 16 with their values unchanged. */
export function convert(frame: ShownFrame, pixelFormat: PixelFormat): Frame {
  if (frame.pixelFormat === pixelFormat) return frame;
  const size = { width: frame.width, height: frame.height };
  switch (pixelFormat) {
    case "gray":
      return { ...size, pixelFormat, data: toGray(frame) };
    case "gray16le":
      return { ...size, pixelFormat, data: bytes16(toGray(frame)) };
    case "rgb24":
      return { ...size, pixelFormat, data: toRgb(frame) };
    case "yuv420p":
      return { ...size, pixelFormat, data: rgbToYuv(size, toRgb(frame)) };
  }
}

/** Uses the nearest neighbour, so that every value is one that the camera measured. */
export function resize(frame: Frame, size: Size): Frame {
  const { width, height } = size;
  if (width === frame.width && height === frame.height) return frame;
  if (frame.pixelFormat === "yuv420p") return convert(resize(convert(frame, "rgb24"), size), "yuv420p");
  const depth = frame.data.length / (frame.width * frame.height);
  const data = new Uint8Array(width * height * depth);
  for (let y = 0, at = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * frame.height) / height) * frame.width;
    for (let x = 0; x < width; x++) {
      const from = (row + Math.floor(((x + 0.5) * frame.width) / width)) * depth;
      for (let byte = 0; byte < depth; byte++) data[at++] = frame.data[from + byte]!;
    }
  }
  return { width, height, pixelFormat: frame.pixelFormat, data };
}

/** Resizes a frame to `inner`, and centres it on a black one of `outer`. */
export function letterbox(frame: Frame, inner: Size, { width, height }: Size): Frame {
  if (inner.width === width && inner.height === height) return resize(frame, inner);
  if (frame.pixelFormat === "yuv420p")
    return convert(letterbox(convert(frame, "rgb24"), inner, { width, height }), "yuv420p");
  const rows = resize(frame, inner).data;
  const depth = rows.length / (inner.width * inner.height);
  const data = new Uint8Array(width * height * depth);
  const start = ((height - inner.height) >> 1) * width + ((width - inner.width) >> 1);
  for (let y = 0; y < inner.height; y++)
    data.set(rows.subarray(y * inner.width * depth, (y + 1) * inner.width * depth), (start + y * width) * depth);
  return { width, height, pixelFormat: frame.pixelFormat, data };
}

function toGray(frame: ShownFrame): Uint8Array {
  if (frame.pixelFormat === "gray") return frame.data;
  if (frame.pixelFormat !== "gray16le") return rgbToGray(toRgb(frame));
  return frame.depth ? depthTones(frame.data) : toneMap(frame.data);
}

function toRgb(frame: ShownFrame): Uint8Array {
  if (frame.pixelFormat === "rgb24") return frame.data;
  if (frame.pixelFormat === "yuv420p") return yuvToRgb(frame, frame.data);
  if (frame.depth && frame.pixelFormat === "gray16le") return depthRgb(frame.data);
  const gray = toGray(frame);
  const rgb = new Uint8Array(3 * gray.length);
  for (let i = 0; i < rgb.length; i++) rgb[i] = gray[(i / 3) | 0]!;
  return rgb;
}
