import { expect, test } from "vitest";
import type { DeclaredCommand } from "../receiver/types.js";
import { AT_REST } from "./halt.js";
import { Helm, LEASE_MS, SILENCE_MS } from "./helm.js";

const [ANN, BOB] = [{ id: "ann" }, { id: "bob" }];
const AHEAD = { forward: 1, turn: 0 };

/** Ann has control of the rover. */
function start(rule: Partial<DeclaredCommand> = { deadmanMs: 800 }) {
  let nowMs = 5000;
  const sent: { data: unknown; options: object }[] = [];
  const stops: unknown[] = [];
  const helm = new Helm(
    {
      commands: (robot) =>
        robot === "rover" ? [{ name: "drive", budgetMs: 400, deadmanMs: null, stream: null, ...rule }] : [],
      command: (_robot, _name, data, options) => `${sent.push({ data, options })}`,
      stop: (robot) => `${stops.push(robot)}`,
      release: () => "",
      setStream: async () => {},
    },
    { nowMs: () => nowMs, toMonotonicMs: (atMs) => atMs - 1000 },
  );
  helm.take(ANN, "rover");
  return {
    ...{ helm, sent, stops },
    drive: (hand = ANN, ageMs = 0) =>
      helm.drive(hand, { type: "drive", robot: "rover", ...AHEAD, madeAtMs: nowMs - ageMs, pictureAgeMaxMs: 250 }),
    deliver: (id: number) =>
      helm.handleOutcome({
        type: "outcome",
        of: "command",
        robot: "rover",
        name: "drive",
        id: `${id}`,
        outcome: "delivered",
      }),
    pass(ms: number) {
      for (const untilMs = nowMs + ms; nowMs < untilMs; helm.tick()) nowMs += 100;
    },
  };
}

test("a command bears the page's date and the page's picture age", () => {
  const { drive, sent } = start();
  drive(ANN, 30);
  expect(sent).toEqual([{ data: AHEAD, options: { madeAtMs: 3970, pictureAgeMaxMs: 250 } }]);
});

test.each([SILENCE_MS + 1, -50])("a command that is %d ms old is dropped", (ageMs) => {
  const { drive, sent, helm } = start();
  drive(ANN, ageMs);
  expect(sent).toEqual([]);
  expect(helm.seatsFor(ANN)[0]!.trouble).toContain("held up");
});

test("only the holder drives, and only a robot that declares the command", () => {
  const { helm, drive } = start();
  expect(() => helm.take(BOB, "rover")).toThrow("another viewer has control");
  expect(() => drive(BOB)).toThrow("take control");
  expect(() => helm.take(BOB, "mast")).toThrow('declares no "drive"');
  helm.leave(BOB, "rover");
  expect(helm.seatsFor(BOB)).toMatchObject([{ holder: "other" }]);
});

test("control passes to the holder's newest connection, and the robot halts", () => {
  const { helm, drive, sent } = start();
  drive();
  const reloaded = { ...ANN };
  helm.arrive(reloaded);
  expect(sent.at(-1)!.data).toEqual(AT_REST);
  expect([ANN, reloaded].map((hand) => helm.seatsFor(hand)[0]!.holder)).toEqual(["other", "you"]);
});

test("control lasts while its holder is present, and lapses after that", () => {
  const { helm, pass } = start();
  pass(LEASE_MS);
  helm.notePresent(ANN, "rover");
  helm.depart(ANN);
  pass(LEASE_MS);
  expect(() => helm.take(BOB, "rover")).toThrow();
  helm.notePresent(ANN, "mast");
  pass(100);
  helm.take(BOB, "rover");
  expect(helm.seatsFor(BOB)).toMatchObject([{ holder: "you" }]);
});

test("a page that falls silent halts its robot, and that is repeated until one halt is delivered", () => {
  const { drive, pass, sent, deliver, stops } = start({});
  drive();
  pass(SILENCE_MS + 200);
  deliver(1);
  pass(100);
  deliver(2);
  pass(5000);
  expect(sent.map(({ data }) => data)).toEqual([AHEAD, AT_REST, AT_REST, AT_REST]);
  expect(stops).toEqual([]);
});

test.each([
  [800, []],
  [null, ["rover"]],
])("with a deadman of %s, a halt that is never delivered latches the stops %j", (deadmanMs, expected) => {
  const { helm, drive, pass, stops } = start({ deadmanMs });
  drive();
  helm.depart(ANN);
  pass(1000);
  expect(stops).toEqual(expected);
  expect(helm.busy).toBe(deadmanMs === null);
  helm.handleConfirmedStop("rover");
  expect(helm.busy).toBe(false);
});

test("driving on ends a halt", () => {
  const { helm, drive, pass, sent } = start();
  drive();
  helm.halt(ANN, "rover");
  drive();
  pass(SILENCE_MS);
  expect(sent.map(({ data }) => data)).toEqual([AHEAD, AT_REST, AHEAD]);
});
