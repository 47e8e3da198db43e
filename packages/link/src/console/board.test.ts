import { describe, expect, test } from "vitest";
import type { LinkEvent } from "../receiver/types.js";
import { flatFrame } from "../testing/frames.js";
import { MAX_ALERT_NAMES } from "./alert-lines.js";
import { Board } from "./board.js";
import { HISTORY_MS, POINTS_PER_UPDATE } from "./plots.js";
import { startOfDetail } from "./robot-history.js";
import { Revisions } from "./table.js";
import { pictureOf, statusOf } from "./testing/scripted-feed.js";

function start() {
  const board = new Board({ revisions: new Revisions(), nowMs: () => 0, driveOf: () => undefined });
  const whole = () => board.since(0, startOfDetail("rover"));
  return {
    board,
    /** It happened at `atMs`, and is told half a second later. */
    tell: (atMs: number, event: object) =>
      board.addEvent({
        robot: "rover",
        atMs,
        monotonicMs: atMs + 500,
        ageMs: 500,
        ageMaxMs: 520,
        ...event,
      } as LinkEvent),
    alerts: () => whole().alerts.rows.map(([key, row]) => ({ key, ...row })),
    stills: () => whole().stills.rows.map(([, row]) => row),
    timeline: () =>
      whole()
        .detail!.timeline.rows.map(([, row]) => row)
        .sort((a, b) => a.atMs - b.atMs),
    values: () => whole().detail!.values.rows.map(([, row]) => row),
    points: (name: string | null) => whole().detail!.points.filter((point) => point.name === name),
  };
}

describe("alerts", () => {
  const alert = (name: string, n: number) => ({ type: "alert", id: `${name}-${n}`, name, data: n });

  test("a flood of one name is one line with the newest one's data, in whatever order they come", () => {
    const { tell, alerts } = start();
    for (const n of [2, 1, 4, 3]) tell(n, alert("gas", n));
    expect(alerts()).toMatchObject([{ name: "gas", count: 4, data: 4, atMs: 4, firstAtMs: 1 }]);
  });

  test("an acknowledgement clears only what its viewer had seen, however late it comes", () => {
    const { board, tell, alerts } = start();
    for (const n of [1, 2, 3]) tell(n, alert("gas", n));
    const { key } = alerts()[0]!;
    for (const through of [2, 1]) board.alerts.acknowledge(key, through);
    expect(alerts()).toMatchObject([{ count: 1, firstAtMs: 3 }]);
    board.alerts.acknowledge(key, 3);
    expect(alerts()).toEqual([]);
    tell(4, alert("gas", 4));
    board.alerts.acknowledge(key, 3);
    expect(alerts()).toMatchObject([{ count: 1, data: 4 }]);
  });

  test("a flood of names loses none from the count, pushes none out, and outlasts its robot", () => {
    const { tell, alerts } = start();
    for (let n = 0; n < 1000; n++) tell(n, alert(`name ${n}`, n));
    tell(1000, { type: "revoked" });
    expect(alerts()).toHaveLength(MAX_ALERT_NAMES + 1);
    expect([alerts()[0], alerts().at(-1)]).toMatchObject([
      { name: "name 0" },
      { name: null, count: 1000 - MAX_ALERT_NAMES },
    ]);
  });

  test("a still is dated by its own alert, and a malformed one is passed over", () => {
    const { tell, stills } = start();
    for (const n of [1, 2]) tell(n, alert("fire", n));
    const still = { alert: "fire-1", width: 2, height: 1, pixelFormat: "gray", pixels: "AP8=" };
    for (const data of [null, { ...still, width: 3 }, { ...still, width: 1e9 }, { ...still, alert: "x" }])
      tell(9, { type: "message", data });
    expect(stills()).toEqual([]);
    tell(9, { type: "message", data: still });
    expect(stills()).toMatchObject([{ atMs: 1, tones: "AP8=" }]);
  });
});

describe("telemetry", () => {
  const stall = { type: "stall", kind: "telemetry", name: "pose", medianPeriodMs: 100, thresholdMs: 500 };

  test("backfill fills a plot's gaps, and neither becomes the value nor pushes out what is newer", () => {
    const { tell, values, points } = start();
    const nowMs = 2 * HISTORY_MS;
    tell(nowMs, { type: "telemetry", name: "pose", value: { at: [1, 2], fix: true, mode: "AUTO" } });
    for (const agoMs of [0, 1000, HISTORY_MS]) tell(nowMs - agoMs, { type: "backfill", name: "pose", value: 7 });
    expect(values()).toMatchObject([{ value: { mode: "AUTO" }, atMs: nowMs }]);
    expect(
      points("pose").map(({ second, backfill, numbers }) => [second, backfill, Object.fromEntries(numbers)]),
    ).toEqual([
      [600, false, { "at.0": 1, "at.1": 2, fix: 1 }],
      [599, true, { "": 7 }],
    ]);
  });

  test("a plot keeps five minutes, and the link's the highest of each second", () => {
    const { board, points } = start();
    for (let atMs = 0; atMs < 2 * HISTORY_MS; atMs += 500)
      board.addEvent(statusOf("rover", atMs, { loss: atMs % 1000 ? 0 : 0.5 }));
    expect(points(null).map(({ numbers }) => new Map(numbers).get("loss"))).toEqual(Array(300).fill(0.5));
  });

  test("a stall holds until a later sample, even with no word of its end", () => {
    const { tell, values, timeline } = start();
    tell(900, { type: "telemetry", name: "pose", value: 1 });
    tell(1000, stall);
    tell(1000, { type: "telemetry", name: "pose", value: 2 });
    expect([values(), timeline()]).toMatchObject([[{ stalled: true }], [{ untilMs: null }]]);
    tell(4000, { type: "telemetry", name: "pose", value: 3 });
    expect([values(), timeline()]).toMatchObject([[{ stalled: false }], [{ atMs: 1000, untilMs: 4000 }]]);
  });
});

test("the timeline has outages, stalls, folded misses and low-bandwidth mode, each with its span", () => {
  const { board, tell, timeline } = start();
  board.addEvent(statusOf("rover", 1000, { link: "lost", lowBandwidth: null }));
  board.addEvent(statusOf("rover", 2000, { lowBandwidth: true }));
  tell(1900, { type: "low_bandwidth", active: true, reason: "lag" });
  tell(3000, { type: "stall", kind: "camera", name: "camera", medianPeriodMs: 111 });
  board.addEvent(statusOf("rover", 3700));
  for (const atMs of [5000, 6000, 60_000]) tell(atMs, { type: "miss", name: "detect", budgetMs: 250, stage: "work" });
  expect(timeline().map(({ title, atMs, untilMs }) => [title, atMs, untilMs])).toEqual([
    ["Link lost", 1000, 2000],
    ["Low-bandwidth mode", 1900, 3700],
    ["Stream camera stalled", 3000, null],
    ["detect missed 250 ms ×2", 5000, 6000],
    ["detect missed 250 ms", 60_000, 60_000],
  ]);
});

test("a picture that the receiver has taken down is taken down", () => {
  const { board } = start();
  board.addPicture(pictureOf(flatFrame(1), 0));
  const status = statusOf("rover", 0);
  board.addEvent(status);
  expect(board.picture("rover", "camera")).toBeDefined();
  board.addEvent({ ...status, streams: [{ ...status.streams[0]!, picture: null }] });
  expect(board.picture("rover", "camera")).toBeUndefined();
});

test("a long history reaches a viewer in small updates, each point once, while new ones come", () => {
  const { board, tell } = start();
  const tellAll = (second: number): void => {
    for (let n = 0; n < 20; n++) tell(1000 * second, { type: "telemetry", name: `joint ${n}`, value: second });
  };
  for (let second = 0; second < 250; second++) tellAll(second);
  const place = startOfDetail("rover");
  const updates = [250, 251, 252, 253, 254].map((second) => {
    tellAll(second);
    return board.since(0, place).detail!.points.map((point) => `${point.name} ${point.second}`);
  });
  expect(Math.max(...updates.map(({ length }) => length))).toBeLessThan(POINTS_PER_UPDATE + HISTORY_MS / 1000);
  expect([updates.flat().length, new Set(updates.flat()).size]).toEqual([20 * 255, 20 * 255]);
});

test("a stop is not shown as confirmed while the link is lost after its release was sent", () => {
  const { board } = start();
  const confirmedWhile = (link: "up" | "lost"): boolean => {
    board.addEvent(statusOf("rover", 0, { link, stop: { id: "a", confirmed: true } }));
    return board.since(0, undefined).robots.rows[0]![1].stop!.confirmed;
  };
  expect(confirmedWhile("lost")).toBe(true);
  board.noteRelease("rover", "a");
  expect([confirmedWhile("lost"), confirmedWhile("up")]).toEqual([false, true]);
});
