import fc from "fast-check";
import { expect, test } from "vitest";
import { clock } from "../inspect/clock-text.js";
import { parseRange, withinRun } from "./time-range.js";

const START = new Date("2030-01-02T03:04:05Z");

test.each([
  ["90", 90_000],
  ["0.25", 250],
  ["1:30", 90_000],
  ["75:00", 4_500_000],
  ["1:01:30.5", 3_690_500],
  ["2030-01-02T03:05:35.250Z", 90_250],
  ["2030-01-02T05:05:35+02:00", 90_000],
  ["2030-01-02 03:05:35.2 UTC", 90_200],
])("%s is %i ms into the run", (from, fromMs) => {
  expect(parseRange({ from }, START)).toEqual({ fromMs, toMs: Number.POSITIVE_INFINITY });
});

test.each(["", "-5", "1:60", "1:5", "1,5", "1e3", "1:00:00:00", "2030-01-02T03:05:35", "2030-02-30T03:05:35Z"])(
  "%j is refused, with the forms that are taken",
  (to) => {
    expect(() => parseRange({ to }, START)).toThrow(/^--to must be .*1:30.*2030-01-02T03:04:05.000Z/);
  },
);

test("a range must run forwards and begin within the run, and ends with it at the latest", () => {
  expect(() => parseRange({ from: "1:30", to: "90" }, START)).toThrow("--to 90 must be later than --from 1:30");
  expect(() => parseRange({ to: "0" }, START)).toThrow("later than the run's start");
  expect(() => parseRange({ from: "2030-01-02T03:04:04Z" }, START)).toThrow("is before the run");
  expect(() => withinRun({ fromMs: 9000, toMs: 9500 }, START, 9000)).toThrow("which lasts 0:00:09.0");
  expect(withinRun({ fromMs: 1000, toMs: 9500 }, START, 9000)).toEqual({ fromMs: 1000, toMs: 9000 });
});

test("it reads back every time that inspect prints, and any other text is a time or a usage error", () => {
  const tenths = fc.nat(1e7);
  fc.assert(
    fc.property(tenths, (count) => parseRange({ from: clock(100 * count) }, START).fromMs === 100 * count),
    { seed: 1 },
  );
  const text = fc.string({ unit: fc.constantFrom(..."0159:.-+TZ ", "2030-01-02", "03:04:05"), maxLength: 8 });
  const isSound = (from: string): boolean => {
    try {
      return Number.isSafeInteger(parseRange({ from }, START).fromMs);
    } catch (error) {
      return (error as { code?: string }).code === "bad_option";
    }
  };
  fc.assert(fc.property(text, isSound), { seed: 1, numRuns: 2000 });
});
