import { expect, test } from "vitest";
import { describeTransfer } from "./transfer-view.js";

test("a transfer shows its time left, or what it waits for", () => {
  const progress = { offset: 5e6, size: 20e6, bytesPerS: 300e3, leftMs: 50_000 };
  expect(describeTransfer(progress, undefined)).toBe("25% of 20 MB, 300 kB/s, about 50 s to go");
  expect(describeTransfer(progress, "receiver")).toBe("25% of 20 MB, waiting for the receiver");
  expect(describeTransfer({ ...progress, offset: 0, size: 0 }, undefined)).toBe("100% of 0 B, checking");
  expect(describeTransfer(undefined, undefined)).toBe("waiting for the robot");
});
