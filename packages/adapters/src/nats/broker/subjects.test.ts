import fc from "fast-check";
import { expect, test } from "vitest";
import { eventSubject, keyOf, nameOf, robotOf, tokenOf } from "./subjects.js";

const odd = fc.constantFrom(..."a.*>~%= \t\r\n\0_-2E\ufffd\ufeffé😀", "\ud800", "\udbff", "\udc00", "e\u0301");
const names = fc.string({
  unit: fc.oneof(odd, fc.string({ unit: "binary", minLength: 1, maxLength: 1 })),
  minLength: 1,
});
const runs = { seed: 1, numRuns: 1000 };

test("a name is one token or key, never a wildcard, and comes back whole, so no two names share one", () => {
  const property = fc.property(names, (name) => {
    expect(eventSubject(name, "alert")).toMatch(/^emberlink\.[\w%-]+\.alert$/);
    expect(keyOf(name)).toMatch(/^[\w=-]+$/);
    expect([robotOf(tokenOf(name)), nameOf(keyOf(name))]).toEqual([name, name]);
  });
  fc.assert(property, runs);
});

test("a name has only one spelling", () => {
  const pieces = fc.constantFrom(
    ..."a%=~*.",
    "%61",
    "%2E",
    "%2e",
    "=2E",
    "%C3",
    "%A9",
    "%ED%A0%BD",
    "%ED%B8%80",
    "%C0%AE",
  );
  const property = fc.property(fc.string({ unit: pieces, maxLength: 3 }), (text) => {
    if (robotOf(text) !== undefined) expect(tokenOf(robotOf(text))).toBe(text);
    if (nameOf(text) !== undefined) expect(keyOf(nameOf(text))).toBe(text);
  });
  fc.assert(property, runs);
});

test("tokens are percent-encoded UTF-8, and ~ is no one robot", () => {
  expect(["rover_1-a", "a.b ü", "~", null].map(tokenOf)).toEqual(["rover_1-a", "a%2Eb%20%C3%BC", "%7E", "~"]);
  expect([robotOf("~"), nameOf("~"), robotOf("")]).toEqual([null, undefined, undefined]);
});
