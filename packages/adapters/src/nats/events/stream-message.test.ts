import { expect, test } from "vitest";
import { readStreamMessage } from "./stream-message.js";

const TIME = "2026-05-04T09:30:00.000Z";
const ALERT = {
  ...{ type: "alert", robot: "a.b", id: "0123456789abcdef-0", name: "gas", data: { ppm: 1 }, raisedAt: TIME },
  ...{ ageMs: 60, ageMaxMs: 70, receiver: "north" },
};
const LINE = JSON.stringify({ ...ALERT, time: TIME, monotonicMs: 5, restored: true });
const lineWith = (fields) => JSON.stringify({ ...JSON.parse(LINE), ...fields });

function read(text, sinceMs = 0, subject = "emberlink.a%2Eb.alert") {
  return readStreamMessage(
    { subject, data: Buffer.from(text), json: () => JSON.parse(text) },
    Date.parse(TIME) + sinceMs,
  );
}

test("an alert ages by the wall clock, and a clock that is behind takes nothing off", () => {
  expect([read(LINE, 1000), read(LINE, -1000)]).toEqual([{ ...ALERT, ageMs: 1060, ageMaxMs: 1070 }, ALERT]);
});

test("the deepest and the longest data that a robot can send are read", () => {
  for (const json of ["[".repeat(500) + "]".repeat(500), `"${"\x7f".repeat(998)}"`])
    expect(read(lineWith({ data: JSON.parse(json) }).replaceAll("\x7f", "\\u007f")).data).toEqual(JSON.parse(json));
});

test.each([
  { robot: "other" },
  { type: "acknowledged" },
  { id: "1 a" },
  { name: "" },
  { name: "é".repeat(33) },
  { ageMs: -1 },
  { time: "yesterday" },
  { receiver: "n".repeat(300) },
  { data: undefined },
  { data: "x".repeat(9000) },
  { data: JSON.parse("[".repeat(600) + "]".repeat(600)) },
])("fault %# is refused", (fields) => {
  expect(read(lineWith(fields))).toBeUndefined();
});

test("with any one character changed, a line is refused or is a sound alert", () => {
  const lines = [...LINE].flatMap((_, at) =>
    ["", ...'"-9e{,\0'].map((char) => LINE.slice(0, at) + char + LINE.slice(at + 1)),
  );
  const alerts = lines.flatMap((line) => read(line) ?? []);
  expect(alerts.length).toBeGreaterThan(100);
  expect(alerts.filter(({ robot, ageMs, ageMaxMs }) => !(robot === "a.b" && ageMs >= 0 && ageMaxMs >= ageMs))).toEqual(
    [],
  );
});
