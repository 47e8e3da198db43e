import { convert, type Frame, isLit } from "@emberlink/media";
import { expect, test } from "vitest";
import { thermalFrame } from "../../../adapters/src/mcap/testing/sample.js";
import { pictureOf, STARTED_AT } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { FrameRenderer } from "./frame-renderer.js";

const SIZE = { width: 640, height: 480 };

/** The picture is 50 ms old at 0. */
function renderer(frame: Frame | undefined, settings = {}, changes = {}): (shown?: object) => Frame {
  const frames = new FrameRenderer({ size: SIZE, showTime: false, showAge: false, ...settings }, STARTED_AT);
  const picture = frame && { ...pictureOf(frame), monotonicMs: 0, ...changes };
  return (shown) => frames.render({ atMs: 0, picture, thermal: false, ...shown });
}

const lumasOf = ({ width, data }: Frame, top: number, bottom: number): Set<number> =>
  new Set(data.subarray(top * width, bottom * width));
const rgbAt = (frame: Frame, x: number, y: number): number[] => [
  ...convert(frame, "rgb24")
    .data.subarray(3 * (y * frame.width + x))
    .subarray(0, 3),
];
const differ = (a: Frame, b: Frame): boolean => Buffer.compare(a.data, b.data) !== 0;

test("only the stale rows are marked, as soon as they may be 2 s old, and their label counts on", () => {
  const strips = [
    { top: 0, height: 30, ageMs: 50, ageMaxMs: 70 },
    { top: 30, height: 30, ageMs: 980, ageMaxMs: 1000 },
  ];
  const render = renderer(flatFrame(128, 80, 60), {}, { strips });
  expect(lumasOf(render({ atMs: 1000 }), 0, 480).size).toBe(1);
  const half = render({ atMs: 1001 });
  expect([lumasOf(half, 0, 240).size, lumasOf(half, 240, 241).size]).toEqual([1, 3]);
  expect(differ(render({ atMs: 5000 }), render({ atMs: 6000 }))).toBe(true);
});

test("captions are drawn only when there is one, and leave no trace on later frames", () => {
  const plain = renderer(flatFrame(128, 80, 60));
  for (const shown of [{ fault: "Link lost" }, { caution: "Fallback picture" }])
    expect(lumasOf(plain(shown), 0, 240)).toEqual(new Set([16, 126, 235]));
  expect(lumasOf(plain(), 0, 480)).toEqual(new Set([126]));
  for (const settings of [{ showTime: true }, { showAge: true }]) {
    const render = renderer(flatFrame(128, 80, 60), settings);
    expect([lumasOf(render(), 0, 450).size, differ(render(), render({ atMs: 100 }))]).toEqual([1, true]);
  }
});

test("the card names the fault", () => {
  const render = renderer(undefined);
  expect(lumasOf(render({ fault: "No camera" }), 0, 480)).toEqual(new Set([16, 235]));
  expect(differ(render({ fault: "No camera" }), render({ fault: "Link lost" }))).toBe(true);
});

test("thermal runs from dark blue to white, and depth has its fixed colours", () => {
  const thermal = renderer(thermalFrame(0), { size: { width: 640, height: 640 } })({ thermal: true });
  expect(Math.max(...rgbAt(thermal, 0, 0))).toBeLessThan(40);
  expect(rgbAt(thermal, 0, 160)).toSatisfy(([red, green, blue]) => blue > red && red > green + 50);
  expect(Math.min(...rgbAt(thermal, 639, 639))).toBeGreaterThan(220);
  const far = { ...thermalFrame(0), data: new Uint8Array(new Uint16Array(64).fill(16_000).buffer) };
  const depth = renderer(far, {}, { depth: true })();
  expect(rgbAt(depth, 320, 240)).toEqual([0x3b, 0x3f, 0xb0].map((value) => expect.closeTo(value, -0.7)));
});

test.each([
  [60, 80, 360 * 480],
  [639, 479, 639 * 479],
  [1280, 720, 640 * 360],
])("a picture of %ix%i keeps its proportions between black bars", (width, height, lit) => {
  for (const format of ["gray", "yuv420p"] as const) {
    const { data } = renderer(convert(flatFrame(200, width, height), format))();
    expect([data.length, data.subarray(0, 640 * 480).filter((luma) => luma > 100).length]).toEqual([460_800, lit]);
  }
});

test("the font tells apart every character of a caption", () => {
  const characters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.: "];
  const cellsOf = (text: string): string =>
    Array.from({ length: 15 }, (_, at) => isLit(text, 1 + (at % 3), 1 + Math.floor(at / 3))).join();
  expect(new Set(characters.map(cellsOf)).size).toBe(characters.length);
});
