import { expect, test } from "vitest";
import { chooseStream } from "./choose-stream.js";

const STREAMS = [
  { robot: "ant", stream: "front" },
  { robot: "ant", stream: "rear" },
  { robot: "bee", stream: "front" },
];

test("a flag is needed only where there is a choice", () => {
  expect(chooseStream(STREAMS.slice(2), {})).toBe(STREAMS[2]);
  expect(chooseStream(STREAMS, { robot: "bee" })).toBe(STREAMS[2]);
  expect(chooseStream(STREAMS, { stream: "rear" })).toBe(STREAMS[1]);
  expect(chooseStream(STREAMS, { robot: "ant", stream: "front" })).toBe(STREAMS[0]);
  expect(() => chooseStream([], {})).toThrow("the recording has no pictures");
});

test.each([
  [{}, 'several robots have pictures; give --robot one of "ant", "bee"'],
  [{ stream: "front" }, 'several robots have pictures; give --robot one of "ant", "bee"'],
  [{ robot: "ant" }, 'several streams have pictures; give --stream one of "front", "rear"'],
  [{ robot: "cat" }, 'no pictures of the robot "cat"; give --robot one of "ant", "bee"'],
  [{ robot: "bee", stream: "rear" }, 'no pictures of the stream "rear"; give --stream one of "front"'],
])("%j is refused with the choices", (flags, message) => {
  expect(() => chooseStream(STREAMS, flags)).toThrow(message);
});
