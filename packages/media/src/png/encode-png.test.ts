import sharp from "sharp";
import { expect, test } from "vitest";
import { frameBytes } from "../frame/frame.js";
import { encodePng } from "./encode-png.js";

test.for([
  ["gray", "b-w", "uchar"],
  ["gray16le", "grey16", "ushort"],
  ["rgb24", "srgb", "uchar"],
] as const)("%s keeps every value", async ([pixelFormat, space, depth]) => {
  const shape = { width: 31, height: 17, pixelFormat };
  const data = new Uint8Array(frameBytes(shape)).map((_, at) => at * at + 37 * at);
  const decoded = await sharp(await encodePng({ ...shape, data }))
    .toColourspace(space)
    .raw({ depth })
    .toBuffer();
  expect(new Uint8Array(decoded)).toEqual(data);
});
