import type { Picture } from "@emberlink/link";
import type { Pointer } from "../viewer-message.js";
import type { Ages, PictureHeader } from "./picture-message.js";

/** Past this, neighbouring strips are joined, or their ages could outweigh the pixels. */
const MAX_STRIPS = 64;

/** Returns the part of a header that does not depend on how the picture is coded. */
export function describePicture(
  picture: Picture,
  pointer: Pointer | undefined,
): Omit<PictureHeader, "id" | "epoch" | "coding" | "readings"> {
  const { width, height, pixelFormat, thermalUnits, monotonicMs, pictureAgeMs, pictureAgeMaxMs } = picture;
  return {
    ...{ shownAtMs: monotonicMs, width, height, pixelFormat, thermalUnits },
    depth: picture.depth || undefined,
    ages: oldest([{ ageMs: pictureAgeMs, ageMaxMs: pictureAgeMaxMs }]),
    strips: joinedStrips(picture),
    pointer: pointer && pointer.x < width && pointer.y < height ? readPixel(picture, pointer) : undefined,
  };
}

function joinedStrips({ strips }: Picture): PictureHeader["strips"] {
  const size = Math.ceil(strips.length / MAX_STRIPS);
  return Array.from({ length: Math.ceil(strips.length / size) }, (_, i) => {
    const run = strips.slice(i * size, (i + 1) * size);
    return [run.reduce((rows, { height }) => rows + height, 0), oldest(run)];
  });
}

function oldest(parts: readonly { readonly ageMs: number | null; readonly ageMaxMs: number | null }[]): Ages {
  const most = (key: "ageMs" | "ageMaxMs"): number =>
    Math.ceil(Math.max(...parts.map((part) => part[key] ?? Number.POSITIVE_INFINITY)));
  const ages = [most("ageMs"), most("ageMaxMs")] as const;
  return ages.every(Number.isFinite) ? ages : null;
}

function readPixel({ data, width, pixelFormat, strips }: Picture, { x, y }: Pointer): PictureHeader["pointer"] {
  const arrived = strips.some(({ top, height, ageMs }) => ageMs !== null && y >= top && y < top + height);
  const at = y * width + x;
  if (pixelFormat === "gray") return { x, y, value: arrived ? data[at]! : null };
  if (pixelFormat === "gray16le") return { x, y, value: arrived ? data[2 * at]! | (data[2 * at + 1]! << 8) : null };
  return undefined;
}
