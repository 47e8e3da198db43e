import { stripVTControlCharacters } from "node:util";
import { PIXEL_FORMATS } from "@emberlink/media";
import fc from "fast-check";
import { expect, test } from "vitest";
import { flatFrame, noiseFrame } from "../../../link/src/testing/frames.js";
import { drawPicture } from "./picture-art.js";

test("each strip has its age beside it, and one that is stale or missing is dimmed", () => {
  const strips = [120, 1500, 61_000, null].map((ageMs, i) => ({ top: 15 * i, height: 15, ageMs, ageMaxMs: ageMs }));
  expect(drawPicture({ ...flatFrame(255), strips }, 80, 4, 1)).toEqual([
    "@@@@@@@@@@ ┬ 120 ms",
    "@@@@@@@@@@ ┬ 1500 ms",
    "---------- ┬ 61 s stale",
    "           ┬ missing",
  ]);
});

test("any picture fits any terminal", () => {
  const side = fc.integer({ min: 1, max: 150 });
  const shape = fc.record({ width: side, height: side, pixelFormat: fc.constantFrom(...PIXEL_FORMATS) });
  fc.assert(
    fc.property(
      shape,
      side,
      fc.integer({ min: -5, max: 50 }),
      fc.constantFrom(1, 8, 24),
      (shape, columns, rows, depth) => {
        const strips = [{ top: 0, height: shape.height, ageMs: 9999, ageMaxMs: 9999 }];
        const lines = drawPicture({ ...noiseFrame(shape), strips }, columns, rows, depth);
        expect(lines.length).toBeLessThanOrEqual(Math.max(0, rows));
        expect(
          lines.filter((line) => stripVTControlCharacters(line).length > columns || /NaN|undefined/.test(line)),
        ).toEqual([]);
      },
    ),
    { seed: 1 },
  );
});

test("depth is drawn on a scale of distance, with a legend, and only a pixel with no reading is blank", () => {
  const data = new Uint8Array(Uint16Array.of(0, 250, 60_000, 0, 250, 60_000).buffer);
  const strips = [{ top: 0, height: 2, ageMs: 90, ageMaxMs: 90 }];
  const picture = { width: 3, height: 2, pixelFormat: "gray16le", depth: true, data, strips };
  expect(drawPicture(picture, 80, 2, 1)).toEqual([
    " @- ┬ 90 ms",
    expect.stringMatching(/^@@ 0.25 m .* -- 16 m \[ {2}\] no reading$/),
  ]);
});
