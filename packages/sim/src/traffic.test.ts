import { describe, expect, test } from "vitest";
import { emissionsOf } from "./traffic/emissions.js";
import { generateTraffic } from "./traffic.js";

function until(endMs, model, seed = 1) {
  const made = [];
  for (const emission of emissionsOf(model, seed, [])) {
    if (emission.atMs >= endMs) break;
    made.push(emission);
  }
  return made;
}

const timesOf = (made) => made.map(({ atMs }) => atMs);
const gapsOf = (times) => times.slice(1).map((atMs, place) => atMs - times[place]);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const variance = (values) => mean(values.map((value) => value ** 2)) - mean(values) ** 2;
const firstsOf = (model, seeds) =>
  Array.from({ length: seeds }, (_, seed) => emissionsOf(model, seed, []).next().value);

/** Kolmogorov and Smirnov's test, at the level of one in a thousand. */
function expectDistribution(values, cdf) {
  const sorted = values.toSorted((a, b) => a - b);
  const distance = sorted.reduce((most, value, rank) => Math.max(most, Math.abs(cdf(value) - rank / sorted.length)), 0);
  expect(distance).toBeLessThan(1.95 / Math.sqrt(values.length));
}

function countsIn(windowMs, endMs, made) {
  const counts = Array(endMs / windowMs).fill(0);
  for (const { atMs } of made) counts[Math.floor(atMs / windowMs)] += 1;
  return counts;
}

describe("periodic", () => {
  const model = { model: "periodic", sizeBytes: 200, periodMs: 100 };

  test("an aligned phase falls on every multiple of the period", () => {
    expect(until(300, { ...model, phase: "aligned" })).toEqual([0, 100, 200].map((atMs) => ({ atMs, sizeBytes: 200 })));
  });

  test("a random phase is uniform over the period, and then holds", () => {
    expectDistribution(timesOf(firstsOf(model, 500)), (ms) => ms / 100);
    expect(gapsOf(timesOf(until(400, model)))).toEqual(Array(3).fill(expect.closeTo(100, 9)));
  });

  test("jitter is uniform, never early and never adds up", () => {
    const lateMs = until(1e6, { ...model, phase: "aligned", jitterMs: 30 }).map(
      ({ atMs }, count) => atMs - 100 * count,
    );
    expect(lateMs).toHaveLength(10_000);
    expect(lateMs.filter((ms) => ms < 0 || ms > 30)).toEqual([]);
    expectDistribution(lateMs, (ms) => ms / 30);
  });
});

describe("bursty", () => {
  const model = { model: "bursty", sizeBytes: 50, rateHz: 20 };
  const onAndOff = { ...model, meanOnMs: 500, meanOffMs: 1500 };

  test("with no off period it is a Poisson process", () => {
    const made = until(1e6, { ...model, meanOnMs: 100, meanOffMs: 0 });
    expectDistribution(gapsOf(timesOf(made)), (ms) => 1 - Math.exp(-ms / 50));
    const counts = countsIn(200, 1e6, made);
    expect(variance(counts) / mean(counts)).toBeCloseTo(1, 1);
  });

  test("a burst is that many messages at one moment, and the rate is that of bursts", () => {
    const single = timesOf(until(10_000, model));
    expect(timesOf(until(10_000, { ...model, burstSize: 3 }))).toEqual(single.flatMap((atMs) => [atMs, atMs, atMs]));
  });

  test("counts have the mean and variance of an interrupted Poisson process", () => {
    const [rate, toOff, toOn, seconds] = [20, 1 / 0.5, 1 / 1.5, 2];
    const both = toOff + toOn;
    const dispersion = 1 + ((2 * rate * toOff) / both ** 2) * (1 - (1 - Math.exp(-both * seconds)) / (both * seconds));
    const counts = countsIn(1000 * seconds, 4e7, until(4e7, onAndOff));
    expect(mean(counts) / ((rate * seconds * toOn) / both)).toBeCloseTo(1, 1);
    expect(variance(counts) / mean(counts) / dispersion).toBeCloseTo(1, 1);
  });

  test("gaps are the mixture of two exponentials that exponential on and off periods give", () => {
    const [rate, toOff, toOn] = [20 / 1000, 1 / 500, 1 / 1500];
    const sum = rate + toOff + toOn;
    const [fast, slow] = [1, -1].map((sign) => (sum + sign * Math.sqrt(sum ** 2 - 4 * rate * toOn)) / 2);
    const share = (rate - slow) / (fast - slow);
    const cdf = (ms) => 1 - share * Math.exp(-fast * ms) - (1 - share) * Math.exp(-slow * ms);
    expectDistribution(gapsOf(timesOf(until(4e6, onAndOff))), cdf);
  });

  test("it begins in its steady state", () => {
    const counts = Array.from({ length: 1000 }, (_, seed) => until(500, onAndOff, seed).length);
    // A start that is always on would give over 6, and one that is always off about 1.
    expect(Math.abs(mean(counts) - 2.5)).toBeLessThan(0.4);
  });
});

describe("video", () => {
  const model = { model: "video", fps: 25, phase: "aligned" };
  const pattern = { gop: 4, iFrameBytes: 5000, pFrameBytes: 1000 };
  const sizesOf = (made) => made.map(({ sizeBytes }) => sizeBytes);

  test("frames of the mean size come every 1/fps", () => {
    expect(until(120, { ...model, sizeBytes: 900 })).toEqual([0, 40, 80].map((atMs) => ({ atMs, sizeBytes: 900 })));
    expect(until(3_600_000, { ...model, fps: 29.97, sizeBytes: 900 })).toHaveLength(107_892);
  });

  test("a pattern is an I frame and then P frames", () => {
    expect(sizesOf(until(240, { ...model, ...pattern }))).toEqual([5000, 1000, 1000, 1000, 5000, 1000]);
  });

  test("given both, the pattern is scaled to the mean", () => {
    expect(sizesOf(until(160, { ...model, ...pattern, sizeBytes: 3000 }))).toEqual([7500, 1500, 1500, 1500]);
  });

  test("a random phase spreads the robots' I frames evenly over the pattern", () => {
    const firstIFrameMs = Array.from(
      { length: 500 },
      (_, seed) =>
        until(160, { ...model, ...pattern, phase: "random" }, seed).find(({ sizeBytes }) => sizeBytes === 5000).atMs,
    );
    expectDistribution(firstIFrameMs, (ms) => ms / 160);
  });
});

test("an event model makes one message for each firing of its trigger, in order of time", () => {
  const triggers = [
    { name: "fire", atS: 9 },
    { name: "door", atS: 1 },
    { name: "fire", atS: 2, id: "hall" },
  ];
  expect([...generateTraffic({ model: "event", trigger: "fire", sizeBytes: 30 }, { triggers })]).toEqual([
    { atMs: 2000, sizeBytes: 30, eventId: "hall" },
    { atMs: 9000, sizeBytes: 30 },
  ]);
});

test("the library gives the same stream for a seed, and another for the next", () => {
  const model = { model: "bursty", sizeBytes: 50, rateHz: 20 };
  const [first, second] = generateTraffic(model, { seed: 7 });
  expect([first, second]).toEqual(until(1000, model, 7).slice(0, 2));
  expect(generateTraffic(model, { seed: 8 }).next().value).not.toEqual(first);
});

test("a bad model is refused at once, in the library's keys", () => {
  expect(() => generateTraffic({ model: "periodic", sizeBytes: 10, period: 5 })).toThrow(
    "generateTraffic: period is not a known key; did you mean periodMs?",
  );
});
