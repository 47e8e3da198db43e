import { expect, test } from "vitest";
import { capacityKbps, scaleLink } from "./capacity.js";
import { parseLinkPreset } from "./parse-preset.js";

const stepped = parseLinkPreset({
  rate_kbps: 400,
  steps: [
    { at_s: 1, delay_ms: 5 },
    { at_s: 2, rate_kbps: 100 },
  ],
});
const traced = { ...stepped, up: { ...stepped.up, steps: [], traceMs: [10, 20, 30, 1000], rateKbps: 48 } };

test("capacity is the mean over the span, of steps or of a trace that repeats", () => {
  expect(capacityKbps(stepped.up, { atMs: 1000, forMs: 4000 })).toBe(175);
  expect(capacityKbps(traced.up, { atMs: 2000, forMs: 100 })).toBe(360);
  expect(capacityKbps(traced.up, { atMs: 2100, forMs: 100 })).toBe(0);
});

test("a policer caps it", () => {
  const { up } = parseLinkPreset({ rate_kbps: 400, policer: { rate_kbps: 50, burst_bytes: 3000 } });
  expect(capacityKbps(up, { atMs: 0, forMs: 1000 })).toBe(50);
});

test("a scaled link keeps its queue's time, and its trace's period and gaps", () => {
  const { down, up } = scaleLink(traced, 2);
  expect(down).toMatchObject({ rateKbps: 800, queueBytes: 70_000, steps: [{ delayMs: 5 }, { rateKbps: 200 }] });
  expect(up).toMatchObject({ rateKbps: 96, traceMs: [10, 10, 20, 20, 30, 30, 1000, 1000] });
  expect(scaleLink(traced, 0.5).up).toMatchObject({ rateKbps: 24, traceMs: [20, 1000] });
});
