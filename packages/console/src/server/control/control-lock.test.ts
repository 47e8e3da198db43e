import type { DeclaredCommand, OutcomeEvent } from "@emberlink/link";
import { expect, test } from "vitest";
import { ControlLock, LEASE_MS, REQUEST_MS } from "./control-lock.js";
import { SILENCE_MS, UNCONFIRMED_MS } from "./gesture.js";

const [ANN, BOB] = [
  { id: "ann", user: "ann" },
  { id: "bob", user: "bob" },
];
const ZERO_SPEED = { forward: 0, turn: 0 };
const AHEAD = { forward: 1, turn: 0 };

/** Ann has control of the rover. */
function start(rule: Partial<DeclaredCommand> = { deadmanMs: 800 }) {
  let nowMs = 5000;
  let gesture = 1;
  const sent: { data: unknown; options: object }[] = [];
  const stops: unknown[] = [];
  const controlLock = new ControlLock(
    {
      commands: (robot) =>
        robot === "rover" ? [{ name: "drive", budgetMs: 400, deadmanMs: null, stream: null, ...rule }] : [],
      command: (_robot, _name, data, options) => `${sent.push({ data, options })}`,
      stop: (robot) => `${stops.push(robot)}`,
      release: () => "",
      acknowledge: () => true,
      setStream: async () => {},
    },
    { nowMs: () => nowMs, toMonotonicMs: (atMs) => atMs - 1000 },
  );
  controlLock.take(ANN, "rover");
  return {
    ...{ controlLock, sent, stops },
    drive: (client = ANN, ageMs = 0) =>
      controlLock.drive(client, {
        type: "drive",
        robot: "rover",
        gesture,
        ...AHEAD,
        madeAtMs: nowMs - ageMs,
        pictureAgeMaxMs: 250,
      }),
    startGesture: () => ++gesture,
    deliver: (id: number, outcome: object = { outcome: "delivered" }) =>
      controlLock.motions.handleOutcome({
        type: "outcome",
        of: "command",
        robot: "rover",
        name: "drive",
        id: `${id}`,
        ...outcome,
      } as OutcomeEvent),
    pass(ms: number) {
      for (const untilMs = nowMs + ms; nowMs < untilMs; controlLock.tick()) nowMs += 100;
    },
  };
}

test("a command bears the page's date, the page's picture age, and how long its control has been held", () => {
  const { drive, pass, sent } = start();
  drive(ANN, 30);
  pass(100);
  drive();
  expect(sent).toEqual([
    { data: AHEAD, options: { madeAtMs: 3970, pictureAgeMaxMs: 250, heldMs: 0 } },
    { data: AHEAD, options: { madeAtMs: 4100, pictureAgeMaxMs: 250, heldMs: 130 } },
  ]);
});

test.each([SILENCE_MS + 1, -50])("a command that is %d ms old is dropped", (ageMs) => {
  const { drive, sent, controlLock } = start();
  drive(ANN, ageMs);
  expect(sent).toEqual([]);
  expect(controlLock.leasesFor(ANN)[0]!.faults[0]?.text).toContain("held up");
});

test("only the holder drives, and only a robot that declares the command", () => {
  const { controlLock, drive } = start();
  expect(() => controlLock.take(BOB, "rover")).toThrow("another viewer has control");
  expect(() => drive(BOB)).toThrow("take control");
  expect(() => controlLock.take(BOB, "mast")).toThrow('declares no "drive"');
  controlLock.leave(BOB, "rover");
  expect(controlLock.leasesFor(BOB)).toMatchObject([{ holder: "other" }]);
});

test("control passes to the holder's newest connection, and the robot halts", () => {
  const { controlLock, drive, sent } = start();
  drive();
  const reloaded = { ...ANN };
  controlLock.handleConnect(reloaded);
  expect(sent.at(-1)!.data).toEqual(ZERO_SPEED);
  expect([ANN, reloaded].map((client) => controlLock.leasesFor(client)[0]!.holder)).toEqual(["other", "you"]);
});

test("control lasts while its holder is present, and lapses after that", () => {
  const { controlLock, pass } = start();
  pass(LEASE_MS);
  controlLock.renewLease(ANN, "rover");
  controlLock.handleDisconnect(ANN);
  pass(LEASE_MS);
  expect(() => controlLock.take(BOB, "rover")).toThrow();
  controlLock.renewLease(ANN, "mast");
  pass(100);
  controlLock.take(BOB, "rover");
  expect(controlLock.leasesFor(BOB)).toMatchObject([{ holder: "you" }]);
});

test("a page that falls silent halts its robot, and that is repeated until one halt is delivered", () => {
  const { drive, pass, sent, deliver, stops } = start({});
  drive();
  pass(SILENCE_MS + 200);
  deliver(1);
  pass(100);
  deliver(2);
  pass(5000);
  expect(sent.map(({ data }) => data)).toEqual([AHEAD, ZERO_SPEED, ZERO_SPEED, ZERO_SPEED]);
  expect(stops).toEqual([]);
});

test.each([
  [800, []],
  [null, ["rover"]],
])("with a deadman of %s, a halt that is never delivered latches the stops %j", (deadmanMs, expected) => {
  const { controlLock, drive, pass, stops } = start({ deadmanMs });
  drive();
  controlLock.handleDisconnect(ANN);
  pass(1000);
  expect(stops).toEqual(expected);
  expect(controlLock.motions.busy).toBe(deadmanMs === null);
  controlLock.motions.handleConfirmedStop("rover");
  expect(controlLock.motions.busy).toBe(false);
});

test("a new gesture ends a halt", () => {
  const { controlLock, drive, startGesture, pass, sent } = start();
  drive();
  controlLock.halt(ANN, "rover");
  startGesture();
  drive();
  pass(SILENCE_MS);
  expect(sent.map(({ data }) => data)).toEqual([AHEAD, ZERO_SPEED, AHEAD]);
});

type Fixture = ReturnType<typeof start>;

test.each<[string, RegExp, (fixture: Fixture) => void]>([
  ["silence", /held up/, ({ pass }) => pass(SILENCE_MS + 100)],
  ["a command that was held up", /held up/, ({ drive }) => drive(ANN, SILENCE_MS + 1)],
  ["an expired command", /in time/, ({ deliver }) => deliver(1, { outcome: "expired" })],
  ["a restart of the robot", /confirm/, ({ deliver }) => deliver(1, { outcome: "unknown" })],
  ["a failsafe", /failsafe/, ({ deliver }) => deliver(1, { outcome: "refused", reason: "failsafe" })],
  ["an old picture", /too old/, ({ deliver }) => deliver(1, { outcome: "refused", reason: "old_picture" })],
  ["a robot with no program", /listens/, ({ deliver }) => deliver(1, { outcome: "refused", reason: "no_listener" })],
  [
    "commands that nothing confirms",
    /confirm/,
    ({ drive, pass }) => {
      for (let ms = 0; ms <= UNCONFIRMED_MS; ms += 100, pass(100)) drive();
    },
  ],
])("after %s the robot is halted, the page is told why, and only a new gesture drives", (_, why, happen) => {
  const fixture = start();
  const { controlLock, drive, startGesture, sent } = fixture;
  drive();
  happen(fixture);
  drive();
  expect(sent.at(-1)).toEqual({ data: ZERO_SPEED, options: {} });
  expect(controlLock.leasesFor(ANN)[0]!.faults).toEqual([
    { name: "drive", gesture: 1, text: expect.stringMatching(why) },
  ]);
  startGesture();
  drive();
  expect([sent.at(-1)!.data, controlLock.leasesFor(ANN)[0]!.faults]).toEqual([AHEAD, []]);
});

test("a command that failed ends nothing once a newer one has run, or if it was of an earlier gesture", () => {
  const { controlLock, drive, startGesture, deliver } = start();
  drive();
  startGesture();
  drive();
  drive();
  deliver(1, { outcome: "expired" });
  deliver(3);
  deliver(2, { outcome: "expired" });
  expect(controlLock.leasesFor(ANN)[0]!.faults).toEqual([]);
});

test("another user cannot inherit control by using the holder's id", () => {
  const { controlLock } = start();
  const impostor = { id: ANN.id, user: "bob" };
  controlLock.handleConnect(impostor);
  expect([controlLock.holds(impostor, "rover"), controlLock.holds(ANN, "rover")]).toEqual([false, true]);
});

test("a request for control lapses, or goes with its page, and cannot be granted afterwards", () => {
  const { controlLock, pass } = start();
  const wait = () => {
    for (let ms = 0; ms <= REQUEST_MS; ms += 1000) {
      controlLock.renewLease(ANN, "rover");
      pass(1000);
    }
  };
  for (const end of [wait, () => controlLock.handleDisconnect(BOB)]) {
    controlLock.ask(BOB, "rover");
    const [{ request }] = controlLock.leasesFor(ANN);
    end();
    expect(() => controlLock.answer(ANN, { robot: "rover", request: request.number, granted: true })).toThrow(
      "no longer",
    );
    expect(controlLock.leasesFor(BOB)).toMatchObject([{ holder: "other", user: "ann", request: null }]);
  }
});
