import { EmberlinkError } from "@emberlink/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { looksLikeTrace, meanTraceKbps, parseTrace } from "./trace.js";

test("any trace is recognised and read back, however its lines end", () => {
  const times = fc.array(fc.integer({ min: 1, max: 1e9 }), { minLength: 1 }).map((ms) => ms.sort((a, b) => a - b));
  const between = fc.constantFrom("\n", "\r\n", "\r", " \n\n\t", "\n# a note\n");
  const property = fc.property(times, between, (slotsMs, gap) => {
    const text = gap + slotsMs.join(gap);
    expect(looksLikeTrace(text)).toBe(true);
    expect(parseTrace(text, "a.up")).toEqual(slotsMs);
  });
  fc.assert(property, { seed: 1 });
});

test("any text gives a refusal or a trace with a finite rate", () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."0019\n\n\r -.e#") }), (text) => {
    let slotsMs: number[];
    try {
      slotsMs = parseTrace(text, "a.up");
    } catch (error) {
      expect(error).toBeInstanceOf(EmberlinkError);
      return;
    }
    expect(Number.isFinite(meanTraceKbps(slotsMs))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each([
  ["1\n2.5\n", 'a.up, line 2: a trace has one whole millisecond a line, not "2.5"'],
  ["7\n\n3\n", "a.up, line 3: times must not fall, but 3 follows 7"],
  ["0\n0\n", "needs a time above 0"],
  ["", "needs a time above 0"],
])("refuses %j", (text, message) => {
  expect(() => parseTrace(text, "a.up")).toThrow(message);
});
