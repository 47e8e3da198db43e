import { KEPT_ALERTS, type LinkEvent } from "@emberlink/link";
import { describe, expect, test } from "vitest";
import { pathOf } from "../../../../adapters/src/paths/testing/path-status.js";
import { flatFrame } from "../../../../link/src/testing/frames.js";
import { pictureOf, statusOf } from "../../testing/scripted-console.js";
import type { AlertEntry, AlertRow } from "../messages.js";
import { MAX_ENTRIES } from "../viewer-message.js";
import { MAX_ALERT_NAMES } from "./alert-groups.js";
import { ConsoleState } from "./console-state.js";
import { HISTORY_MS, POINTS_PER_UPDATE } from "./plots.js";
import { Revisions } from "./revisioned-map.js";
import { newDetailCursor } from "./robot-history.js";

function start() {
  const state = new ConsoleState({ revisions: new Revisions(), nowMs: () => 0, commandsOf: () => [] });
  const whole = () => state.since(0, newDetailCursor("rover"));
  return {
    state,
    /** It happened at `atMs`, and is reported half a second later. */
    emit: (atMs: number, event: object) =>
      state.addEvent({
        robot: "rover",
        atMs,
        monotonicMs: atMs + 500,
        ageMs: 500,
        ageMaxMs: 520,
        ...event,
      } as LinkEvent),
    alerts: () => whole().alerts.rows.map(([key, row]) => ({ key, ...row })),
    snapshots: () => whole().snapshots.rows.map(([, row]) => row),
    timeline: () =>
      whole()
        .detail!.timeline.rows.map(([, row]) => row)
        .sort((a, b) => a.atMs - b.atMs),
    values: () => whole().detail!.values.rows.map(([, row]) => row),
    points: (name: string | null) => whole().detail!.points.filter((point) => point.name === name),
  };
}

describe("alerts", () => {
  const alert = (name: string, n: number, data: unknown = n) => ({ type: "alert", id: `${name}-${n}`, name, data });
  const lastsOf = ({ entries }: AlertRow) => entries.map(({ last }) => last);

  test("alerts of one name are one group with an entry for each one's data, newest first, in whatever order they come", () => {
    const { emit, alerts } = start();
    for (const n of [2, 1, 4, 3]) emit(n, alert("gas", n));
    emit(5, alert("gas", 5, 1));
    const entries = [{ data: 1, count: 2, atMs: 5, firstAtMs: 1 }, { data: 4 }, { data: 3 }, { data: 2 }];
    expect(alerts()).toMatchObject([{ name: "gas", count: 5, entries }]);
  });

  test("an acknowledgement clears only the entries that its viewer had on show, however late it comes", () => {
    const { state, emit, alerts } = start();
    for (const [n, room] of ["hall", "attic", "hall"].entries()) emit(n, alert("fire", n, room));
    const { key, entries } = alerts()[0]!;
    const acknowledgeHall = () => state.alerts.acknowledge(key, [entries[0]!.last]).map(({ id }) => id);
    emit(3, alert("fire", 3, "hall"));
    expect(acknowledgeHall()).toEqual(["fire-0", "fire-2"]);
    expect(acknowledgeHall()).toEqual([]);
    expect(alerts()).toMatchObject([{ count: 2, entries: [{ data: "hall", firstAtMs: 3 }, { data: "attic" }] }]);
    state.alerts.acknowledge(key, lastsOf(alerts()[0]!));
    expect(alerts()).toEqual([]);
  });

  test("an acknowledgement from a program clears just that alert", () => {
    const { emit, alerts } = start();
    for (const n of [1, 2]) emit(n, alert("gas", n));
    emit(3, { type: "acknowledged", id: "gas-2" });
    expect(alerts()).toMatchObject([{ count: 1, entries: [{ data: 1 }] }]);
    emit(4, { type: "acknowledged", id: "gas-1" });
    expect(alerts()).toEqual([]);
  });

  test("a flood keeps its count, and can be read back to the last alert that the receiver still holds open", () => {
    const { state, emit, alerts } = start();
    emit(0, alert("fire", 0));
    for (let n = 1; n <= 2 * KEPT_ALERTS; n++) emit(n, alert("gas", n));
    const gas = () => alerts().find(({ name }) => name === "gas");
    expect([gas()!.count, gas()!.entries.length]).toEqual([2 * KEPT_ALERTS, MAX_ENTRIES]);
    const [read, ids] = [[] as AlertEntry[], [] as string[]];
    for (let line = gas(); line; line = gas()) {
      read.push(...line.entries);
      ids.push(...state.alerts.acknowledge(line.key, lastsOf(line)).map(({ id }) => id));
    }
    const kept = Array.from({ length: KEPT_ALERTS }, (_, n) => 2 * KEPT_ALERTS - n);
    expect(read.pop()).toMatchObject({ data: expect.stringMatching(/no longer kept/), count: KEPT_ALERTS });
    expect(read.map(({ data }) => data)).toEqual(kept);
    expect(new Set(ids)).toEqual(new Set(kept.map((n) => `gas-${n}`)));
    expect(alerts()).toMatchObject([{ name: "fire" }]);
  });

  test("a flood of names loses none from the count, pushes none out, and outlasts its robot", () => {
    const { emit, alerts } = start();
    for (let n = 0; n < 1000; n++) emit(n, alert(`name ${n}`, n));
    emit(1000, { type: "revoked" });
    expect(alerts()).toHaveLength(MAX_ALERT_NAMES + 1);
    expect([alerts()[0], alerts().at(-1)]).toMatchObject([
      { name: "name 0" },
      { name: null, count: 1000 - MAX_ALERT_NAMES },
    ]);
  });

  test("past the limit of names, each alert still has an entry of its own", () => {
    const { emit, alerts } = start();
    for (let n = 0; n < MAX_ALERT_NAMES; n++) emit(n, alert(`name ${n}`, n));
    for (const degrees of [350, 150]) emit(100, alert("hot-spot", degrees));
    emit(101, alert("door", 1));
    expect(
      alerts()
        .at(-1)!
        .entries.map(({ data }) => data),
    ).toEqual([
      { name: "door", data: 1 },
      { name: "hot-spot", data: 150 },
      { name: "hot-spot", data: 350 },
    ]);
  });

  test("a snapshot belongs to its own alert, and a malformed one is ignored", () => {
    const { emit, snapshots, alerts } = start();
    for (const n of [1, 2]) emit(n, alert("fire", n));
    const snapshot = { alert: "fire-1", width: 2, height: 1, pixelFormat: "gray", pixels: "AP8=" };
    for (const data of [null, { ...snapshot, width: 3 }, { ...snapshot, width: 1e9 }, { ...snapshot, alert: "x" }])
      emit(9, { type: "message", data });
    expect(snapshots()).toEqual([]);
    emit(9, { type: "message", data: snapshot });
    expect(snapshots()).toMatchObject([{ atMs: 1, tones: "AP8=" }]);
    expect(alerts()[0]!.entries).toMatchObject([{ snapshot: null }, { data: 1, snapshot: expect.any(String) }]);
    emit(10, { type: "acknowledged", id: "fire-1" });
    expect(snapshots()).toEqual([]);
  });
});

describe("telemetry", () => {
  const stall = { type: "stall", kind: "telemetry", name: "pose", medianPeriodMs: 100, thresholdMs: 500 };

  test("backfill fills a plot's gaps, and neither becomes the value nor pushes out what is newer", () => {
    const { emit, values, points } = start();
    const nowMs = 2 * HISTORY_MS;
    emit(nowMs, { type: "telemetry", name: "pose", value: { at: [1, 2], fix: true, mode: "AUTO" } });
    for (const agoMs of [0, 1000, HISTORY_MS]) emit(nowMs - agoMs, { type: "backfill", name: "pose", value: 7 });
    expect(values()).toMatchObject([{ value: { mode: "AUTO" }, atMs: nowMs }]);
    expect(
      points("pose").map(({ second, backfill, numbers }) => [second, backfill, Object.fromEntries(numbers)]),
    ).toEqual([
      [600, false, { "at.0": 1, "at.1": 2, fix: 1 }],
      [599, true, { "": 7 }],
    ]);
  });

  test("a plot keeps five minutes, and the link's the highest of each second", () => {
    const { state, points } = start();
    for (let atMs = 0; atMs < 2 * HISTORY_MS; atMs += 500)
      state.addEvent(statusOf("rover", atMs, { loss: atMs % 1000 ? 0 : 0.5 }));
    expect(points(null).map(({ numbers }) => new Map(numbers).get("loss"))).toEqual(Array(300).fill(0.5));
  });

  test("a value from the robot's last run is stalled once the new run says that it never came", () => {
    const { emit, values } = start();
    emit(1000, { type: "telemetry", name: "pose", value: 1 });
    emit(9000, { type: "never_seen", kind: "telemetry", name: "pose", waitedMs: 5000 });
    expect(values()).toMatchObject([{ stalled: true }]);
  });

  test.each([
    ["one sample", [0], 2000],
    ["one long gap, which may be an outage", [0, 50_000], 2000],
    ["10 Hz with an outage", [0, 100, 200, 50_000], 2000],
    ["a sample each 5 s", [0, 5000, 10_000], 15_000],
    ["a sample each minute", [0, 60_000, 120_000], 30_000],
  ])("after %s, a value goes stale with no word of a stall", (_, timesMs, staleAfterMs) => {
    const { emit, values } = start();
    for (const atMs of timesMs) emit(atMs, { type: "telemetry", name: "pose", value: 1 });
    expect(values()).toMatchObject([{ staleAfterMs }]);
  });

  test("a stall holds until a later sample, even with no word of its end", () => {
    const { emit, values, timeline } = start();
    emit(900, { type: "telemetry", name: "pose", value: 1 });
    emit(1000, stall);
    emit(1000, { type: "telemetry", name: "pose", value: 2 });
    expect([values(), timeline()]).toMatchObject([[{ stalled: true }], [{ untilMs: null }]]);
    emit(4000, { type: "telemetry", name: "pose", value: 3 });
    expect([values(), timeline()]).toMatchObject([[{ stalled: false }], [{ atMs: 1000, untilMs: 4000 }]]);
  });
});

test("the timeline has outages, stalls, folded misses and low-bandwidth mode, each with its span", () => {
  const { state, emit, timeline } = start();
  state.addEvent(statusOf("rover", 1000, { link: "lost", lowBandwidth: null }));
  state.addEvent(statusOf("rover", 2000, { lowBandwidth: true }));
  emit(1900, { type: "low_bandwidth", active: true, reason: "lag" });
  emit(3000, { type: "stall", kind: "camera", name: "camera", medianPeriodMs: 111 });
  state.addEvent(statusOf("rover", 3700));
  for (const atMs of [5000, 6000, 60_000]) emit(atMs, { type: "miss", name: "detect", budgetMs: 250, stage: "work" });
  expect(timeline().map(({ title, atMs, untilMs }) => [title, atMs, untilMs])).toEqual([
    ["Link lost", 1000, 2000],
    ["Low-bandwidth mode", 1900, 3700],
    ["Stream camera stalled", 3000, null],
    ["detect missed 250 ms ×2", 5000, 6000],
    ["detect missed 250 ms", 60_000, 60_000],
  ]);
});

test("a camera's stall is one entry, whether the status or the finding reports it first", () => {
  const { state, emit, timeline } = start();
  const stalled = { ...statusOf("", 0).streams[0]!, camera: "stalled", pictureAgeMaxMs: 1200 } as const;
  state.addEvent(statusOf("rover", 5000, { streams: [stalled] }));
  expect(timeline()).toMatchObject([{ title: "Stream camera stalled", atMs: 3800, untilMs: null }]);
  emit(3900, { type: "stall", kind: "camera", name: "camera", medianPeriodMs: 111 });
  emit(8000, { type: "resumed", kind: "camera", name: "camera" });
  state.addEvent(statusOf("rover", 8100, { streams: [{ ...stalled, pictureAgeMaxMs: 4300 }] }));
  state.addEvent(statusOf("rover", 8350));
  expect(timeline()).toMatchObject([{ atMs: 3900, untilMs: 8000, detail: "it came every 111 ms" }]);
});

test("a picture that the receiver has taken down is taken down", () => {
  const { state } = start();
  state.addPicture(pictureOf(flatFrame(1), 0));
  const status = statusOf("rover", 0);
  state.addEvent(status);
  expect(state.picture("rover", "camera")).toBeDefined();
  state.addEvent({ ...status, streams: [{ ...status.streams[0]!, picture: null }] });
  expect(state.picture("rover", "camera")).toBeUndefined();
});

test("a long history reaches a viewer in small updates, each point once, while new ones come", () => {
  const { state, emit } = start();
  const broadcastRefusal = (second: number): void => {
    for (let n = 0; n < 20; n++) emit(1000 * second, { type: "telemetry", name: `joint ${n}`, value: second });
  };
  for (let second = 0; second < 250; second++) broadcastRefusal(second);
  const place = newDetailCursor("rover");
  const updates = [250, 251, 252, 253, 254].map((second) => {
    broadcastRefusal(second);
    return state.since(0, place).detail!.points.map((point) => `${point.name} ${point.second}`);
  });
  expect(Math.max(...updates.map(({ length }) => length))).toBeLessThan(POINTS_PER_UPDATE + HISTORY_MS / 1000);
  expect([updates.flat().length, new Set(updates.flat()).size]).toEqual([20 * 255, 20 * 255]);
});

test("a path's time down is in the timeline, until it returns or the robot no longer has it", () => {
  const { state, timeline } = start();
  for (const [second, wifi] of (["active", "down", "down", "idle", "active", "down", undefined] as const).entries()) {
    const paths = [pathOf("lte", "active"), ...(wifi ? [pathOf("wifi", wifi)] : [])];
    state.addEvent(statusOf("rover", 1000 * second, { paths }));
  }
  expect(timeline()).toMatchObject([
    { lane: "path", title: "Path wifi down", atMs: 1000, untilMs: 3000 },
    { lane: "path", title: "Path wifi down", atMs: 5000, untilMs: 6000 },
  ]);
});
