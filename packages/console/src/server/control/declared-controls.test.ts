import type { Control, DeclaredCommand, OutcomeEvent, RefusalEvent } from "@emberlink/link";
import { expect, test } from "vitest";
import type { BackendControls } from "../backend.js";
import type { ControlRow, ControlValue } from "../messages.js";
import { ControlLock, LEASE_MS } from "./control-lock.js";
import { ControlRows } from "./control-rows.js";
import { isOffered, nearestStep, type Slider } from "./control-values.js";
import { DeclaredControls, SETTLE_MS } from "./declared-controls.js";
import { SILENCE_MS } from "./gesture.js";

const [ANN, BOB] = ["ann", "bob"].map((user) => ({ id: user, user }));
const CONTROLS = {
  horn: { kind: "button", confirm: false },
  drop: { kind: "button", confirm: true },
  light: { kind: "switch", confirm: false },
  zoom: { kind: "slider", min: -0.3, max: 1.05, step: 0.1 },
  gear: { kind: "choice", options: [{ value: 1 }, { value: 2 }] },
  head: { kind: "pad" },
};
const ZEROS = ["head", { x: 0, y: 0 }];

/** Ann has control of a robot that has no `drive`. A command's id is its place among those sent, from 1. */
function start(rule: Partial<DeclaredCommand> = { deadmanMs: 1000 }) {
  let nowMs = 5000;
  const [sent, stops, audited] = [[] as unknown[][], [] as unknown[], [] as object[]];
  const commands = Object.entries(CONTROLS).map(([name, control]) => ({
    ...{ name, budgetMs: 400, deadmanMs: null, stream: null, control: control as Control },
    ...rule,
  }));
  const controls: Partial<BackendControls> = {
    commands: () => commands,
    command: (_robot, name, data) => `${sent.push([name, data])}`,
    stop: (robot) => `${stops.push(robot)}`,
  };
  const setup = { controls: controls as BackendControls, nowMs: () => nowMs, toMonotonicMs: (atMs: number) => atMs };
  const lock = new ControlLock(setup.controls, setup);
  const rows = new Map<string, ControlRow>();
  const controlRows = new ControlRows(rows);
  controlRows.declare(commands);
  const declared = new DeclaredControls({ ...setup, lock, rowsOf: () => controlRows, backendNowMs: () => nowMs });
  lock.take(ANN, "mast");
  const operator = (client = ANN) => ({ client, audit: (use: object) => audited.push(use) });
  const given = (name: string, ageMs = 0) => ({ robot: "mast", name, madeAtMs: nowMs - ageMs, pictureAgeMaxMs: null });
  return {
    ...{ sent, stops, audited, lock, rows, controlRows, commands },
    use: (name: string, value: ControlValue, { confirmed = false, client = ANN, ageMs = 0 } = {}) =>
      declared.use(operator(client), { type: "use", value, confirmed, ...given(name, ageMs) }),
    push: (gesture = 1, name = "head", client = ANN) =>
      declared.movePad(operator(client), { type: "pad", gesture, x: 1, y: 0, ...given(name) }),
    letGo: (client = ANN) => declared.haltPad(operator(client), { type: "halt_pad", robot: "mast", name: "head" }),
    outcome(id: number, outcome: string, reason?: string) {
      const event = { of: "command", robot: "mast", name: sent[id - 1]![0], id: `${id}`, outcome, reason };
      controlRows.handleOutcome(event as OutcomeEvent, nowMs);
      lock.motions.handleOutcome(event as OutcomeEvent);
    },
    refuse(name: string, id: string | null) {
      const event = { robot: "mast", name, id, reason: "too hot" } as RefusalEvent;
      controlRows.handleRefusal(event, nowMs);
      lock.motions.handleRefusal(event);
    },
    pass(ms: number) {
      for (const untilMs = nowMs + ms; nowMs < untilMs; declared.auditSliders()) {
        nowMs += 100;
        lock.tick();
      }
    },
  };
}

type Fixture = ReturnType<typeof start>;

test.each<[string, (fixture: Fixture) => void]>([
  ["take control", ({ use }) => use("light", true, { client: BOB })],
  ["take control", ({ push }) => push(1, "head", BOB)],
  ['no control "drive"', ({ use }) => use("drive", null)],
  ['no control "drive"', ({ push }) => push(1, "drive")],
  ['no control "Light"', ({ use }) => use("Light", true)],
  ["needs a confirmation", ({ use }) => use("drop", null)],
  ["does not offer true", ({ use }) => use("horn", true)],
  ["does not offer 1", ({ use }) => use("light", 1)],
  ["does not offer 1.1", ({ use }) => use("zoom", 1.1)],
  ["does not offer 0.25", ({ use }) => use("zoom", 0.25)],
  ['does not offer "1"', ({ use }) => use("gear", "1")],
  ["does not offer null", ({ use }) => use("head", null)],
  ["is no pad", ({ push }) => push(1, "zoom")],
])("what the declaration or the lock rules out is neither sent nor audited: %s", (message, attempt) => {
  const fixture = start();
  expect(() => attempt(fixture)).toThrow(message);
  expect([fixture.sent, fixture.audited]).toEqual([[], []]);
});

test.each([
  [-0.3, 1.05, 0.1],
  [0.1, 0.3, 0.2],
  [1 / 3, 2, 1 / 7],
  [999_999_999.99, 1e9, 0.0001],
  [-1e9, 1e9, 1e-6],
])(
  "each position that the page finds on a slider from %d to %d by %d is one that the server takes",
  (min, max, step) => {
    const slider = { kind: "slider", min, max, step } as Slider;
    const positions = Array.from({ length: 121 }, (_, i) => nearestStep(slider, min + ((i - 10) * (max - min)) / 100));
    expect(positions.filter((value) => value < min || value > max || !isOffered(slider, value))).toEqual([]);
    expect(max - positions.at(-1)!).toBeLessThan(2 * step);
  },
);

test("a press is sent once, and one that was held up is not sent at all", () => {
  const { use, outcome, pass, sent, audited, rows } = start();
  use("drop", null, { confirmed: true });
  outcome(1, "expired");
  expect(rows.get("drop")).toMatchObject({ use: { state: "failed" }, problem: { text: "Did not arrive in time" } });
  use("horn", null, { ageMs: SILENCE_MS + 1 });
  expect(rows.get("horn")!.problem!.text).toContain("held up");
  pass(3000);
  expect(sent).toEqual([["drop", null]]);
  expect(audited).toEqual([{ action: "command", robot: "mast", name: "drop", data: null, id: "1" }]);
});

test("a press that a second one replaced is reported, and a slider's earlier values are not", () => {
  const { use, outcome, refuse, rows } = start();
  for (const value of [null, null]) use("horn", value);
  for (const value of [0.5, 0.6, 0.7]) use("zoom", value);
  for (const id of [1, 3]) outcome(id, "replaced");
  for (const id of [2, 4, 5]) outcome(id, "delivered");
  refuse("zoom", "4");
  expect(rows.get("horn")).toMatchObject({ use: { state: "delivered" }, problem: { earlier: true } });
  expect(rows.get("zoom")).toMatchObject({ use: { value: 0.7, state: "delivered" }, problem: null });
});

test.each(["1", null])("a program's refusal with the id %s outlasts the outcome, until the next use", (id) => {
  const { use, outcome, refuse, rows, controlRows, commands } = start();
  use("light", true);
  refuse("light", id);
  outcome(1, "delivered");
  controlRows.declare(commands);
  expect(rows.get("light")).toMatchObject({ use: { state: "failed" }, problem: { text: "Refused: too hot" } });
  use("light", true);
  expect(rows.get("light")).toMatchObject({ use: { state: "sent" }, problem: null });
  controlRows.declare(commands.slice(0, 1));
  expect([...rows.keys()]).toEqual(["horn"]);
});

test("a drag is audited once with its last value, and a hold of a pad once", () => {
  const { use, push, pass, audited } = start();
  for (const value of [-0.3, 0, 1]) {
    use("zoom", value);
    push();
    pass(200);
  }
  pass(SETTLE_MS);
  expect(audited).toMatchObject([
    { name: "head", data: { x: 1, y: 0 }, id: "2" },
    { name: "zoom", data: 1, id: "5" },
  ]);
});

test.each<[string, (fixture: Fixture) => void]>([
  ["a release", ({ letGo }) => letGo()],
  ["silence", ({ pass }) => pass(SILENCE_MS + 100)],
  ["a disconnection", ({ lock }) => lock.handleDisconnect(ANN)],
  ["an expired command", ({ outcome }) => outcome(1, "expired")],
  ["the program's refusal", ({ refuse }) => refuse("head", "1")],
])("after %s a pad is halted until that is delivered, and only a new gesture moves it", (_, happen) => {
  const fixture = start();
  const { push, pass, outcome, sent } = fixture;
  push();
  happen(fixture);
  push();
  pass(100);
  outcome(3, "delivered");
  pass(2000);
  push(2);
  expect(sent.slice(1)).toEqual([ZEROS, ZEROS, ["head", { x: 1, y: 0 }]]);
});

test("a pad halts when control passes to another, and not on the word of someone who lacks it", () => {
  const { push, letGo, lock, sent } = start();
  push();
  letGo(BOB);
  expect(sent).toHaveLength(1);
  lock.seize(BOB, "mast");
  expect(sent.at(-1)).toEqual(ZEROS);
});

test.each<[Partial<DeclaredCommand>, string[], string[]]>([
  [{ deadmanMs: 1000 }, [], []],
  [{ deadmanMs: null }, ["mast"], []],
  [{ deadmanMs: null, duringStop: true }, [], ["head"]],
])("with %j, a pad's halt that is not delivered latches the stops %j and warns of %j", (rule, stopped, unhalted) => {
  const { push, letGo, pass, outcome, stops, sent, lock } = start(rule);
  push();
  letGo();
  pass(LEASE_MS / 2);
  expect([stops, lock.leasesFor(ANN)[0]!.unhalted]).toEqual([stopped, unhalted]);
  outcome(sent.length, "delivered");
  expect(lock.leasesFor(ANN)[0]!.unhalted).toEqual([]);
});
