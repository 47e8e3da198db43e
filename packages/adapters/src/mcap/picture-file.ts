// Converts pictures to and from image files.

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  convert,
  encodeJpeg,
  type Frame,
  type FrameShape,
  frameBytes,
  JPEG_SCALES,
  type JpegSettings,
  loadSharp,
  type ShownFrame,
  scaledSize,
} from "@emberlink/media";
import type { PictureFile } from "./format.js";

/** This is a little sharper than libjpeg's quality 75, and a little smaller. */
export const BEST_JPEG: JpegSettings = { scale: 1, step: 6 };
/** A thermal picture is small and is shown enlarged, where JPEG's blocks would stand out. */
const DISPLAY_JPEG: JpegSettings = { scale: 1, step: 4 };
/** Higher levels take several times as long for a few percent. */
const PNG_LEVEL = 3;

/** Gray values may be measurements, so they are lossless. Colour is not. PNG is compressed on another thread. */
export async function imageOf(frame: Frame): Promise<PictureFile> {
  const { width, height, pixelFormat, data } = frame;
  if (pixelFormat === "rgb24" || pixelFormat === "yuv420p") return jpegOf(frame, BEST_JPEG);
  const sharp = await loadSharp();
  const values = pixelFormat === "gray" ? data : new Uint16Array(new Uint8Array(data).buffer);
  const bytes = await sharp(values, { raw: { width, height, channels: 1 } })
    .toColourspace(pixelFormat === "gray" ? "b-w" : "grey16")
    .png({ compressionLevel: PNG_LEVEL, adaptiveFiltering: true })
    .toBuffer();
  return { format: "png", bytes };
}

/** Viewers map all 65,536 values of a 16-bit image onto 256 grays, and a thermal scene then spans two or three of them. */
export function displayImageOf(frame: ShownFrame): Promise<PictureFile> {
  return jpegOf(convert(frame, frame.depth ? "rgb24" : "gray"), DISPLAY_JPEG);
}

export async function encodePicture(frame: ShownFrame): Promise<PictureFile> {
  const image = await imageOf(frame);
  return frame.pixelFormat === "gray16le" ? { ...image, display: (await displayImageOf(frame)).bytes } : image;
}

/** The frame must have 8-bit samples. The work is done in turns, between which datagrams are served. */
export async function jpegOf(frame: Frame, settings: JpegSettings): Promise<PictureFile> {
  const encoding = encodeJpeg(frame, settings);
  for (;;) {
    await nextTurn();
    const { done, value } = encoding.next();
    if (done) return { format: "jpeg", bytes: value };
  }
}

/**
 * Returns a frame of this size, with colour as `rgb24`. Returns `undefined` unless the file is a picture of this size,
 * at one of the `JPEG_SCALES`.
 */
export async function decodePicture({ bytes }: PictureFile, shape: FrameShape): Promise<Frame | undefined> {
  const sharp = await loadSharp();
  const { width, height } = shape;
  const pixelFormat = shape.pixelFormat === "yuv420p" ? "rgb24" : shape.pixelFormat;
  try {
    const image = sharp(bytes, { limitInputPixels: width * height });
    const stored = await image.metadata();
    const sizes = JPEG_SCALES.map((scale) => scaledSize(shape, scale));
    if (!sizes.some((size) => size.width === stored.width && size.height === stored.height)) return undefined;
    const data = await image
      .resize({ width, height, fit: "fill" })
      .toColourspace({ gray: "b-w", gray16le: "grey16", rgb24: "srgb" }[pixelFormat])
      .raw({ depth: pixelFormat === "gray16le" ? "ushort" : "uchar" })
      .toBuffer();
    const frame = { width, height, pixelFormat, data };
    return data.length === frameBytes(frame) ? frame : undefined;
  } catch {
    return undefined;
  }
}
