import { EmberlinkError } from "@emberlink/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isReplySubject, readBody, readRobot } from "./read-request.js";
import { Stamps } from "./stamps.js";

const subject = { type: "message", robot: "ant" };

test("a body may repeat its subject, and may not contradict it", () => {
  expect(readBody("", subject)).toEqual(subject);
  expect(readBody('{"type":"message","robot":"ant","tag":"a"}', subject)).toEqual({ ...subject, tag: "a" });
  expect(() => readBody('{"robot":"bee"}', subject)).toThrow(/"robot" is given by the subject/);
  expect(() => readBody('{"type":"command"}', subject)).toThrow(/"type" is given by the subject/);
  expect(() => readBody('{"madeAtMs":5}', subject)).toThrow(/"stamp"/);
  expect(() => readBody("[]", subject)).toThrow(/JSON object/);
});

test("a robot has one spelling, so that no other passes a permission that denies it", () => {
  expect([readRobot("a%2Eb"), readRobot("~")]).toEqual(["a.b", null]);
  for (const token of ["%61nt", "a%2eb", "*", "é", "a".repeat(65)]) expect(() => readRobot(token)).toThrow(/%XX/);
});

test("a reply cannot be steered to a subject that acts or is stored", () => {
  const steered = [
    "$KV.emberlink-stops.ant",
    "$JS.API.STREAM.PURGE.X",
    "emberlink.ant.alert",
    "emberlink-request.~.stop",
  ];
  expect([...steered, "emberlink-peer.stop", "", undefined].filter(isReplySubject)).toEqual([]);
  expect(isReplySubject("_INBOX.abc")).toBe(true);
});

test("any input is read or refused", () => {
  const stamps = new Stamps();
  const property = fc.property(fc.oneof(fc.json(), fc.string({ unit: "binary" })), fc.jsonValue(), (text, value) => {
    const reads = [
      () => readBody(text, subject),
      () => readRobot(text),
      () => stamps.earliestMs(stamps.issue(), value),
    ];
    for (const read of reads) {
      try {
        read();
      } catch (error) {
        expect(error).toBeInstanceOf(EmberlinkError);
      }
    }
    expect(() => stamps.earliestMs(value)).toThrow(EmberlinkError);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
