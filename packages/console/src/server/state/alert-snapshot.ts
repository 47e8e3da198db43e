import { convert, frameBytes } from "@emberlink/media";
import * as z from "zod/mini";
import type { Dated, SnapshotRow } from "../messages.js";

const MAX_SIDE = 256;

const side = z.int().check(z.gte(1), z.lte(MAX_SIDE));
const snapshot = z.object({
  alert: z.string(),
  width: side,
  height: side,
  pixelFormat: z.enum(["gray", "gray16le"]),
  pixels: z.string(),
});

export function isSnapshot(data: unknown): boolean {
  return snapshot.safeParse(data).success;
}

/** Returns `undefined` if a message's data is not the picture of an alert. */
export function readSnapshot(
  data: unknown,
): (Omit<SnapshotRow, keyof Dated | "robot"> & { readonly alert: string }) | undefined {
  const given = snapshot.safeParse(data).data;
  if (!given) return undefined;
  const { alert, width, height, pixelFormat } = given;
  const frame = { width, height, pixelFormat, data: Uint8Array.from(Buffer.from(given.pixels, "base64")) };
  if (frame.data.length !== frameBytes(frame)) return undefined;
  return { alert, width, height, tones: Buffer.from(convert(frame, "gray").data).toString("base64") };
}
