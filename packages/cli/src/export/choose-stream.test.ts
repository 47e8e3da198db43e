import { expect, test } from "vitest";
import { chooseStreams } from "./choose-stream.js";

const STREAMS = [
  { robot: "ant", stream: "front" },
  { robot: "ant", stream: "rear" },
  { robot: "bee", stream: "front" },
];

const STATUSES = [
  { type: "status", robot: "bee", streams: [{ name: "front" }] },
  { type: "status", robot: "ant", streams: [] },
  { type: "status", robot: "ant", streams: [{ name: "dead" }, { name: "rear" }, { name: "front" }] },
];
const choose = (flags, streams = STREAMS) =>
  chooseStreams({ streams, events: () => STATUSES.map((value) => ({ atMs: 0, value })) }, flags);

test("only a choice of robots needs a flag, and streams come in the robot's order", () => {
  expect(choose({}, STREAMS.slice(0, 2))).toEqual([STREAMS[1], STREAMS[0]]);
  expect(choose({ robot: "bee" })).toEqual([STREAMS[2]]);
  expect(choose({ stream: "rear" })).toEqual([STREAMS[1]]);
  expect(choose({ robot: "ant", stream: "front" })).toEqual([STREAMS[0]]);
  expect(() => choose({}, [])).toThrow("the recording has no pictures");
});

test.each([
  [{}, 'several robots have pictures; give --robot one of "ant", "bee"'],
  [{ stream: "front" }, 'several robots have pictures; give --robot one of "ant", "bee"'],
  [{ robot: "cat" }, 'no pictures of the robot "cat"; give --robot one of "ant", "bee"'],
  [{ robot: "bee", stream: "rear" }, 'no pictures of the stream "rear"; give --stream one of "front"'],
])("%j is refused with the choices", (flags, message) => {
  expect(() => choose(flags)).toThrow(message);
});
