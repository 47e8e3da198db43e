import { expect, test } from "vitest";
import { ProgressMeter } from "./progress-meter.js";
import type { TransferProgress } from "./types.js";

test("the time left follows the recent rate, and leaves out what was resumed and any outage", () => {
  const seen: TransferProgress[] = [];
  const meter = new ProgressMeter(1e6, (progress) => seen.push(progress));
  for (let second = 0; second <= 20; second++) meter.note(500_000 + 1000 * second, 1000 * second);
  expect(seen[0]).toEqual({ offset: 500_000, size: 1e6, bytesPerS: null, leftMs: null });
  expect(seen.at(-1)).toMatchObject({ bytesPerS: 1000, leftMs: 480_000 });
  meter.note(521_000, 80_000);
  meter.note(600_000, 81_000);
  expect(seen.at(-1)).toMatchObject({ bytesPerS: 79_000 });
});
