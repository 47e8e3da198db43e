import { expect, it } from "vitest";
import { StampReader } from "./stamp-reader.js";

it("never gives pixels the stamp of a later frame from the same millisecond, or of another stream", () => {
  const reader = new StampReader();
  const stamp = { sec: 2, nanosec: 0 };
  reader.handlers.stamp({ type: "stamp", serial: 0, stamp }, { number: 11 });
  expect(reader.headerOf(0, 500, 11)).toEqual({ stamp });
  expect(reader.headerOf(0, 500, 12)).toEqual({ stamp });
  expect(reader.headerOf(0, 500, 10)).toBeUndefined();
  expect(reader.headerOf(0, 501, 13)).toBeUndefined();
  expect(reader.headerOf(1, 500, 14)).toBeUndefined();
});
