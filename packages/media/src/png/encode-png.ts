import { convert } from "../frame/convert.js";
import type { Frame } from "../frame/frame.js";
import { values16 } from "../frame/levels.js";
import { loadSharp } from "../webp/vp8.js";

/** Keeps every value, 16-bit ones too. PNG has no YUV, so `yuv420p` becomes RGB. */
export async function encodePng(frame: Frame): Promise<Uint8Array> {
  const sharp = await loadSharp();
  const { width, height, pixelFormat, data } = frame.pixelFormat === "yuv420p" ? convert(frame, "rgb24") : frame;
  const space = pixelFormat === "rgb24" ? "srgb" : pixelFormat === "gray" ? "b-w" : "grey16";
  const raw = { width, height, channels: pixelFormat === "rgb24" ? 3 : 1 } as const;
  return sharp(pixelFormat === "gray16le" ? values16(data) : data, { raw })
    .toColourspace(space)
    .png({ adaptiveFiltering: true })
    .toBuffer();
}
