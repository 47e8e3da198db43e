import { expect, it } from "vitest";
import { convert } from "./convert.js";
import { values16 } from "./levels.js";
import { markStale } from "./stale-marks.js";

const depthOf = (width, mm) => ({
  ...{ width, height: mm.length / width, pixelFormat: "gray16le", depth: true },
  data: new Uint8Array(mm.buffer),
});

it("shows no reading as black, and every distance as far from black, with the nearer never darker", () => {
  const frame = depthOf(
    256,
    new Uint16Array(0x10000).map((_, mm) => mm),
  );
  const [gray, rgb] = ["gray", "rgb24"].map((pixelFormat) => convert(frame, pixelFormat).data);
  expect([gray[0], ...rgb.subarray(0, 3)]).toEqual([0, 0, 0, 0]);
  expect([250, 2000, 16_000, 65_535].map((mm) => gray[mm])).toEqual([255, 152, 48, 48]);
  expect(gray.every((tone, mm) => mm < 2 || tone <= gray[mm - 1])).toBe(true);
  expect(gray.every((_, mm) => mm === 0 || Math.max(...rgb.subarray(3 * mm, 3 * mm + 3)) > 150)).toBe(true);
});

it("marks stale depth with no reading, and never with a distance", () => {
  const mm = new Uint16Array(80 * 60).fill(1000).fill(4000, 0, 1);
  const marked = values16(markStale(depthOf(80, mm), [{ top: 0, height: 60, ageMaxMs: 5000 }]).data);
  expect(marked.every((value, i) => value === 0 || value === mm[i])).toBe(true);
  expect(marked.filter((value) => value === 0).length).toBeGreaterThan(mm.length / 10);
});
