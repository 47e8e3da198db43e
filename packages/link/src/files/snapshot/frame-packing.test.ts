import { deflateRawSync } from "node:zlib";
import { type Frame, frameBytes, PIXEL_FORMATS } from "@emberlink/media";
import { seededRandom } from "@emberlink/sim";
import { expect, test } from "vitest";
import { packFrame, unpackBlock } from "./frame-packing.js";

async function roundTrip(frame: Frame): Promise<number> {
  const copy = { ...frame, data: new Uint8Array(frame.data.length) };
  let [offset, packedBytes] = [0, 0];
  for await (const block of packFrame(frame)) {
    offset = await unpackBlock(copy, offset, block);
    packedBytes += block.length;
  }
  expect(Buffer.compare(copy.data, frame.data)).toBe(0);
  return packedBytes;
}

test.for(PIXEL_FORMATS)("%s comes back exactly at any size, and a smooth picture shrinks", async (pixelFormat) => {
  const random = seededRandom(1);
  const frameOf = (width: number, height: number, valueAt: (at: number) => number): Frame => {
    const shape = { width, height, pixelFormat };
    return { ...shape, data: new Uint8Array(frameBytes(shape)).map((_, at) => valueAt(at)) };
  };
  for (const [width, height] of [
    [1, 1],
    [1, 9],
    [9, 1],
    [333, 217],
  ] as const)
    await roundTrip(frameOf(width, height, () => 256 * random()));
  const smooth = frameOf(320, 240, (at) => at / 7 + 2 * random());
  expect(await roundTrip(smooth)).toBeLessThan(smooth.data.length / 3);
});

test("a block that is damaged, short or too long is refused", async () => {
  const frame = { width: 10, height: 10, pixelFormat: "gray", data: new Uint8Array(100) } as const;
  const random = seededRandom(2);
  const noise = Array.from({ length: 200 }, (_, length) => new Uint8Array(length % 20).map(() => 256 * random()));
  for (const block of [...noise, ...[99, 101, 1e7].map((length) => deflateRawSync(new Uint8Array(length)))])
    await expect(unpackBlock(frame, 0, block)).rejects.toMatchObject({ code: "bad_input" });
});
