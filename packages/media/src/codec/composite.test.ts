import { expect, it } from "vitest";
import { layoutFor } from "../codecs.js";
import { StripComposite } from "./composite.js";

function column(height) {
  const composite = new StripComposite(layoutFor({ width: 1, height, pixelFormat: "gray" }, "raw", "counts"));
  /** A strip whose pixels, order and capture time are all `frame`. */
  const paint = (firstCell, cellCount, frame) =>
    composite.paint(
      { firstCell, cellCount, order: frame, captured: { atMs: frame, earliestMs: frame - 1 } },
      new Uint8Array(cellCount).fill(frame),
    );
  return { composite, paint };
}

it("has no age until every part has arrived, and then that of the oldest", () => {
  const { composite, paint } = column(4);
  paint(0, 2, 20);
  expect(composite.ages.oldest()).toBeUndefined();
  expect(composite.ages.bands()).toEqual([
    { top: 0, height: 2, captured: { atMs: 20, earliestMs: 19 } },
    { top: 2, height: 2, captured: undefined },
  ]);
  paint(2, 2, 30);
  expect(composite.ages.oldest()).toEqual({ atMs: 20, earliestMs: 19 });
  expect(composite.ages.newest()).toEqual({ atMs: 30, earliestMs: 29 });
});

it("shows a late strip only where there is nothing newer, pixels and ages alike", () => {
  const { composite, paint } = column(4);
  paint(1, 2, 20);
  expect(paint(0, 4, 10)[0].cells).toEqual([0, 3]);
  expect(paint(1, 1, 15)[0].cells).toEqual([]);
  expect([...composite.snapshot().data]).toEqual([10, 20, 20, 10]);
  expect(composite.ages.bands().map(({ height, captured }) => [height, captured.atMs])).toEqual([
    [1, 10],
    [2, 20],
    [1, 10],
  ]);
});

it("reports a tiled picture in a few bands that cover it", () => {
  const bands = new StripComposite(
    layoutFor({ width: 1920, height: 1080, pixelFormat: "rgb24" }, "raw", "counts"),
  ).ages.bands();
  expect(bands).toHaveLength(16);
  expect(bands.reduce((rows, band) => rows + band.height, 0)).toBe(1080);
});
