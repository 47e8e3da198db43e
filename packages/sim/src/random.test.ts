import { expect, test } from "vitest";
import { seededRandom } from "./random.js";

const draw = (seed: number, count: number): number[] => Array.from({ length: count }, seededRandom(seed));

test("a seed always gives the same numbers, and other seeds give others", () => {
  expect(draw(7, 50)).toEqual(draw(7, 50));
  const drawn = [0, 1, 2, -1, 2 ** 32, 2 ** 40 + 1].flatMap((seed) => draw(seed, 50));
  expect(new Set(drawn).size).toBe(drawn.length);
});

test.each([
  ["one stream", draw(1, 20_000)],
  ["the first draws of neighbouring seeds", Array.from({ length: 20_000 }, (_, seed) => seededRandom(seed)())],
])("pairs from %s fall evenly over the unit square", (_, numbers) => {
  const cells = new Array<number>(25).fill(0);
  for (let at = 0; at < numbers.length; at += 2) {
    cells[5 * Math.floor(5 * numbers[at]!) + Math.floor(5 * numbers[at + 1]!)]!++;
  }
  const chiSquared = cells.reduce((sum, count) => sum + (count - 400) ** 2 / 400, 0);
  expect(chiSquared).toBeLessThan(51.2); // p = 0.001 at 24 degrees of freedom
});
