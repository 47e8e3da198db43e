import { expect, test } from "vitest";
import { csvRows } from "./telemetry-csv.js";

test.each([
  ["9007199254740993", '"9007199254740993"'],
  ["-9007199254740993", '"-9007199254740993"'],
  ["-9007199254740993+A1", `"'-9007199254740993+A1"`],
  ["a\ud83d", '"a\\ud83d"'],
])("the cell of %j keeps every character, and is no formula", (value, cell) => {
  const event = { type: "telemetry", robot: "rover", name: "t", value, ageMs: 0 };
  expect(csvRows({ atMs: 0, value: event }, new Date(0)).split(",")[5]).toBe(cell);
});
