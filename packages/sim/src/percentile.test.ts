import { expect, test } from "vitest";
import { percentile } from "./percentile.js";

test("gives the nearest rank, in numeric order, and leaves its input alone", () => {
  const values = [100, 9, 20, Infinity];
  expect([0, 0.25, 0.26, 0.5, 0.75, 1].map((share) => percentile(values, share))).toEqual([
    9,
    9,
    20,
    20,
    100,
    Infinity,
  ]);
  expect(values).toEqual([100, 9, 20, Infinity]);
});

test("is not thrown off a rank by binary fractions", () => {
  const hundred = Array.from({ length: 100 }, (_, index) => index + 1);
  expect(hundred.map((rank) => percentile(hundred, rank / 100))).toEqual(hundred);
});

test("has no answer for no values, and refuses a percentage", () => {
  expect(percentile([], 0.5)).toBeNaN();
  expect(() => percentile([1], 95)).toThrow("from 0 to 1");
});
