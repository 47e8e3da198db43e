import fc from "fast-check";
import { expect, test } from "vitest";
import { brief, duration, printable } from "./text.js";

test("nothing that a terminal obeys gets through, and the rest is unchanged", () => {
  const unit = fc
    .oneof(fc.nat(0xa0), fc.integer({ min: 0x2028, max: 0x202e }))
    .map((code) => String.fromCharCode(code));
  fc.assert(
    fc.property(fc.string({ unit }), (text) => /^[ -~\u00a0]*$/.test(printable(text))),
    { seed: 1 },
  );
  expect(printable("café 火 50 °C")).toBe("café 火 50 °C");
});

test("ages and values are short", () => {
  expect([0.4, 9999, 61_000, 3_600_000].map(duration)).toEqual(["0 ms", "9999 ms", "61 s", "60 min"]);
  expect([{ max: 50, unit: "C" }, [1], null].map(brief)).toEqual(['max=50 unit="C"', "[1]", "null"]);
});
