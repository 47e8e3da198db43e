import { convert } from "../frame/convert.js";
import type { Frame } from "../frame/frame.js";
import { values16 } from "../frame/levels.js";
import { loadSharp } from "../webp/vp8.js";

/**
 * Keeps every value, 16-bit ones too. PNG has no YUV, so `yuv420p` becomes RGB. `capturedAt` is ISO 8601 in UTC, with
 * milliseconds, and is stored as Exif.
 */
export async function encodePng(frame: Frame, capturedAt?: string): Promise<Uint8Array> {
  const sharp = await loadSharp();
  const { width, height, pixelFormat, data } = frame.pixelFormat === "yuv420p" ? convert(frame, "rgb24") : frame;
  const space = pixelFormat === "rgb24" ? "srgb" : pixelFormat === "gray" ? "b-w" : "grey16";
  const raw = { width, height, channels: pixelFormat === "rgb24" ? 3 : 1 } as const;
  const image = sharp(pixelFormat === "gray16le" ? values16(data) : data, { raw }).toColourspace(space);
  if (capturedAt) image.withExif({ IFD2: exifTime(capturedAt) });
  return image.png({ adaptiveFiltering: true }).toBuffer();
}

function exifTime(at: string): Record<string, string> {
  const [date = "", time = "", milliseconds = ""] = at.split(/[T.Z]/);
  const DateTimeOriginal = `${date.replaceAll("-", ":")} ${time}`;
  return { DateTimeOriginal, SubSecTimeOriginal: milliseconds, OffsetTimeOriginal: "+00:00" };
}
