import { expect, test } from "vitest";
import { DownloadPacer } from "./download-pacer.js";

/** A download with no end through a queue that drops nothing. Returns the share of the path used, and the queue's delays. */
function simulate(kbpsAt: (nowMs: number) => number, roundTripMs: number, jitterMs = 0) {
  const pacer = new DownloadPacer();
  const delaysMs: number[] = [];
  let [queuedBytes, sentBytes, capacityBytes, wakeAtMs, seed] = [0, 0, 0, 0, 1];
  const probes: [sentAtMs: number, answeredAtMs: number][] = [];
  for (let nowMs = 0; nowMs < 90_000; nowMs++) {
    const bytesPerMs = kbpsAt(nowMs) / 8;
    queuedBytes = Math.max(0, queuedBytes - bytesPerMs);
    capacityBytes += bytesPerMs;
    delaysMs.push(queuedBytes / bytesPerMs);
    while (probes[0] && nowMs >= probes[0][1]) pacer.noteAnswer(probes.shift()![0], nowMs);
    while (nowMs >= wakeAtMs) {
      seed = (seed * 48_271) % 0x7fff_ffff;
      const jitter = (jitterMs * seed) / 0x7fff_ffff;
      if (pacer.takeProbe(nowMs)) probes.push([nowMs, nowMs + roundTripMs + queuedBytes / bytesPerMs + jitter]);
      const bytes = pacer.takeBytes(16_384, nowMs);
      queuedBytes += bytes;
      sentBytes += bytes;
      if (bytes === 0) wakeAtMs = nowMs + pacer.waitMs(nowMs);
    }
  }
  const sorted = delaysMs.toSorted((a, b) => a - b);
  return { used: sentBytes / capacityBytes, p95Ms: sorted[Math.floor(0.95 * sorted.length)]!, worstMs: sorted.at(-1)! };
}

test.each([
  [300, 40, 0],
  [2000, 5, 0],
  [10_000, 40, 40],
  [10_000, 200, 0],
  [100_000, 2, 0],
])("at %i kbps, %i ms and %i ms of jitter, a download uses the path and keeps its queue short", (kbps, ...timing) => {
  const { used, p95Ms, worstMs } = simulate(() => kbps, ...timing);
  expect(used).toBeGreaterThan(0.7);
  expect(p95Ms).toBeLessThan(80);
  expect(worstMs).toBeLessThan(160);
});

test("when the path slows to a quarter, the queue stays under half a second and then drains", () => {
  const { p95Ms, worstMs } = simulate((nowMs) => (nowMs < 20_000 ? 8000 : 2000), 20);
  expect(p95Ms).toBeLessThan(80);
  expect(worstMs).toBeLessThan(500);
});
