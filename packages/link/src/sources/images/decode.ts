import { readFile } from "node:fs/promises";
import type { Frame, Size } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import type { Sharp, SharpOptions } from "sharp";
import { adviseScaling, requireUnscaled, requireWithinLimit, type SourceOptions } from "../options.js";
import { unreadable } from "../unreadable.js";
import { parsePgm } from "./pgm.js";

/** Reads an image as `gray16le` with its exact values if it is 16-bit gray, and otherwise as `gray` or `rgb24`. */
export async function decodeImage(path: string, options: SourceOptions): Promise<Frame> {
  const file = await readFile(path).catch((cause) => {
    throw unreadable(path, cause);
  });
  const frame = await (/\.pgm$/i.test(path) ? decodePgm : decodeCompressed)(path, file, options);
  return frame.pixelFormat === "gray" && options.pixelFormat === "gray16le" ? widen(frame) : frame;
}

async function decodePgm(path: string, file: Uint8Array, { size }: SourceOptions): Promise<Frame> {
  const frame = parsePgm(path, file);
  if (frame.pixelFormat === "gray16le") {
    requireUnscaled(path, frame, size);
    return frame;
  }
  if (!size) {
    requireWithinLimit(path, frame, adviseScaling(frame));
    return frame;
  }
  const image = await openImage(frame.data, { raw: { width: frame.width, height: frame.height, channels: 1 } });
  return toEightBits(image, size, "gray");
}

async function decodeCompressed(path: string, file: Uint8Array, { size, pixelFormat }: SourceOptions): Promise<Frame> {
  try {
    // Cameras write private TIFF tags and padded JPEGs, which draw warnings and decode well.
    const settings: SharpOptions = { autoOrient: true, failOn: "error" };
    const image = await openImage(file, settings);
    const { autoOrient: upright, depth, channels } = await image.metadata();
    if (depth !== "uchar" && depth !== "ushort") {
      throw new EmberlinkError(
        "source_failed",
        `Cannot use ${path}: its samples are of type ${depth}. Convert it to unsigned values of 8 or 16 bits.`,
      );
    }
    const gray = channels <= 2;
    if (gray && depth === "ushort") {
      requireUnscaled(path, upright, size);
      // A colour profile would bend the sensor's values.
      const exact = (await openImage(file, { ...settings, ignoreIcc: true })).removeAlpha().toColourspace("grey16");
      return { ...upright, pixelFormat: "gray16le", data: await exact.raw({ depth: "ushort" }).toBuffer() };
    }
    if (!size) requireWithinLimit(path, upright, adviseScaling(upright));
    return await toEightBits(image, size ?? upright, gray || pixelFormat === "gray" ? "gray" : "rgb24");
  } catch (cause) {
    if (cause instanceof EmberlinkError) throw cause;
    const reason = (cause as Error).message.split("\n")[0]!.replace(/[:.\s]+$/, "");
    throw new EmberlinkError("source_failed", `Cannot read ${path} as an image: ${reason}. Replace or remove it.`, {
      cause,
    });
  }
}

/** sharp is slow to load and large, and most robots never need it for a source. */
async function openImage(input: Uint8Array, settings: SharpOptions): Promise<Sharp> {
  const { default: sharp } = await import("sharp");
  return sharp(input, settings);
}

async function toEightBits(image: Sharp, { width, height }: Size, pixelFormat: "gray" | "rgb24"): Promise<Frame> {
  const data = await image
    .flatten({ background: "black" })
    .resize(width, height, { fit: "fill" })
    .toColourspace(pixelFormat === "gray" ? "b-w" : "srgb")
    .raw()
    .toBuffer();
  return { width, height, pixelFormat, data };
}

/** The Lepton's own tool sets maxval to each frame's range, so a dull frame of a 16-bit series looks 8-bit. */
function widen(frame: Frame): Frame {
  const data = new Uint8Array(2 * frame.data.length);
  for (let pixel = 0; pixel < frame.data.length; pixel++) data[2 * pixel] = frame.data[pixel]!;
  return { ...frame, pixelFormat: "gray16le", data };
}
