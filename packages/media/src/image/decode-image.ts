import { EmberlinkError } from "@emberlink/protocol";
import { type Frame, formatSize, MAX_FRAME, withinFrameLimit } from "../frame/frame.js";
import { loadSharp } from "../webp/vp8.js";

/** The first bytes of each format. Checking them keeps other formats away from sharp, which would parse those too. */
const SIGNATURES = { jpeg: [0xff, 0xd8, 0xff], png: [0x89, 0x50, 0x4e, 0x47] } as const;

export type ImageFormat = keyof typeof SIGNATURES;

export function isImageFormat(format: unknown): format is ImageFormat {
  return typeof format === "string" && Object.hasOwn(SIGNATURES, format);
}

/**
 * Decodes a compressed frame on another thread, to `gray16le` if it is 16-bit gray, and otherwise to `gray` or `rgb24`.
 * Its size is checked from its header. Rejects with an `EmberlinkError`.
 */
export async function decodeImageFrame(format: ImageFormat, bytes: Uint8Array): Promise<Frame> {
  if (!SIGNATURES[format].every((byte, at) => bytes[at] === byte))
    throw new EmberlinkError("bad_input", `the frame's bytes do not start as a ${format} file does`);
  try {
    const sharp = await loadSharp();
    // Cameras pad their JPEGs, which causes warnings. A colour profile would alter a sensor's values.
    const image = sharp(bytes, { failOn: "error", ignoreIcc: true, limitInputPixels: false });
    const { width, height, channels, depth } = await image.metadata();
    if (!withinFrameLimit({ width, height }))
      throw new EmberlinkError("too_large", `a ${width}x${height} frame is past the limit of ${formatSize(MAX_FRAME)}`);
    const pixelFormat = channels > 2 ? "rgb24" : depth === "ushort" ? "gray16le" : "gray";
    const data = await image
      .removeAlpha()
      .toColourspace({ gray: "b-w", gray16le: "grey16", rgb24: "srgb" }[pixelFormat])
      .raw({ depth: pixelFormat === "gray16le" ? "ushort" : "uchar" })
      .toBuffer();
    return { width, height, pixelFormat, data };
  } catch (cause) {
    if (cause instanceof EmberlinkError) throw cause;
    const [reason] = (cause as Error).message.split("\n");
    throw new EmberlinkError("bad_input", `the ${format} frame cannot be decoded: ${reason}`, { cause });
  }
}
