import { expect, test } from "vitest";
import { msPerByte } from "./dispersion.js";

const train = (...arrivalsMs) =>
  arrivalsMs.map((ms) => ({ bytes: 972, echo: ms === undefined ? undefined : { arrivedAtUs: 1000 * ms } }));

test.for([
  ["an even train", train(0, 9, 21, 30, 40), 0.01],
  ["one whose head a shaper let through at once", train(0, 0, 1, 11, 21), 0.01],
  ["one with a gap", train(0, 10, undefined, 20, 30), 0.01],
  ["one with no two neighbours", train(0, undefined, 20), undefined],
])("%s", ([, probes, expected]) => {
  expect(msPerByte(probes)).toBe(expected);
});
