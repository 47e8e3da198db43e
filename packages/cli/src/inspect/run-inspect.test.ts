import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { FORMAT_1 } from "../../../adapters/src/mcap/testing/sample.js";
import {
  aged,
  STARTED_AT,
  scriptedRun,
  statusOf,
  topicValueOf,
} from "../../../adapters/src/mcap/testing/scripted-run.js";
import { HOSTILE_NAME, teamRun } from "../../../adapters/src/mcap/testing/team-run.js";
import { pathOf } from "../../../adapters/src/paths/testing/path-status.js";
import { scratchFile, scratchFolder } from "../../../sources/src/testing/files.js";
import * as signals from "../lifecycle/signals.js";
import { AuditList } from "./audit-list.js";
import { runInspect } from "./run-inspect.js";
import { csvRows } from "./telemetry-csv.js";

async function inspect(path, flags = {}) {
  let text = "";
  const spy = vi.spyOn(process.stdout, "write").mockImplementation((part, done) => {
    text += part;
    done();
  });
  onTestFinished(() => spy.mockRestore());
  await runInspect(path, flags);
  return text;
}
const summaryOf = async (path) => JSON.parse(await inspect(path, { json: true }));
const recorded = (seconds, play) => scratchFile("run.mcap", Buffer.concat([...scriptedRun(seconds, play)]));

test("it summarizes the stored recording by robot and name", async () => {
  const summary = await summaryOf(FORMAT_1);
  expect(summary).toMatchObject({
    formatVersion: 1,
    durationMs: 5900,
    closed: true,
    skipped: { pictures: 4, topics: 0, events: 0 },
  });
  expect(summary.robots).toMatchObject([
    {
      robot: "ant",
      streams: [{ name: "thermal", pictures: 6, pictureAgeMs: { p50: 100, p95: 600, max: 600 } }],
      outages: { count: 0 },
      alerts: [{ name: "gas", count: 2, firstAtMs: 1100, lastAtMs: 1300, ageMs: { max: 100 } }],
      stalls: [{ kind: "telemetry", name: "pose", count: 1, totalMs: 2000 }],
      misses: [
        { of: "command", name: "drive", count: 1 },
        { of: "request", name: "plan", count: 1, stages: { work: 1 } },
      ],
      commands: [{ name: "drive", count: 1, outcomes: { expired: 1 } }],
      telemetry: [{ name: "battery", samples: 1, backfill: 1 }, { name: "gps" }],
    },
    {
      robot: "bee",
      streams: [{ pictureAgeMs: { max: 2600 } }],
      outages: { count: 1, list: [{ atMs: 1000, durationMs: 3000, ended: true }] },
    },
  ]);
  const text = await inspect(FORMAT_1);
  expect(text).toMatch(/^ant +thermal +6 +100 +600 +600 +600$/m);
  expect(text).toMatch(/^0:00:01.1 +ant +alert gas {"ppm":410}, and 1 more$/m);
});

test("it says who had control and who drove, and lists what each did, as text", async () => {
  const path = scratchFile("run.mcap", teamRun());
  const { control, audit } = await summaryOf(path);
  expect(control).toEqual([
    { robot: "ant", user: "ana", fromMs: 2000, toMs: 10_000, endReason: "taken", drove: true, drivingMs: 2000 },
    { robot: "ant", user: HOSTILE_NAME, fromMs: 10_000, toMs: 19_750, endReason: null, drove: false, drivingMs: 0 },
    { robot: "ant", user: null, fromMs: 14_000, toMs: 15_000, endReason: null, drove: true, drivingMs: 1000 },
  ]);
  expect(audit[2]).toMatchObject({ atMs: 6000, time: "2030-01-02T03:04:11.000Z", user: "ana", action: "command" });
  const text = await inspect(path);
  expect(text).toMatch(/^ant +ana +0:00:02.0 +0:00:10.0 +for 2.0 s +had control taken away$/m);
  expect(text).toMatch(/^0:00:06.0 +2030-01-02 03:04:11 +ant +ana set Lamp to true \(refused: too hot\)$/m);
  expect(text).toContain("<b>bo\\u001b[2J asked to release the stop (expired)");
  for (const json of [false, true]) expect(await inspect(path, { json })).toMatch(/^[ -~\n]*$/);
  expect(await inspect(FORMAT_1)).not.toMatch(/Audit|Who had/);
});

test("driving after damage that hides a hand-over is not put down to the earlier user", async () => {
  const by = (user, action, reason) => ({
    type: "audit",
    time: "",
    robot: "ant",
    user,
    action,
    reason,
    monotonicMs: 0,
  });
  const drive = { type: "command", robot: "ant", id: "1", name: "drive", data: { forward: 1 }, pictureAgeMaxMs: 9 };
  const script = {
    500: [by("ana", "control_taken")],
    2500: [by("ana", "control_ended", "handed_over"), by("ben", "control_taken")],
    4000: [{ ...drive, ...aged(4000, 0) }],
    5500: [by("ben", "control_ended", "left")],
  };
  const run = scriptedRun(7, (recorder, atMs) => {
    if (atMs % 250 === 0) recorder.event(statusOf("ant", "up", [], atMs));
    for (const event of script[atMs] ?? []) recorder.event(event);
  });
  const bytes = Buffer.concat([...run]);
  bytes[bytes.indexOf("handed_over")] ^= 1;
  expect((await summaryOf(scratchFile("run.mcap", bytes))).control).toMatchObject([
    { user: "ana", fromMs: 500, toMs: 1750, endReason: "damaged", drove: false },
    { user: "ben", fromMs: 3000, toMs: 5500, endReason: "left", drivingMs: 1000 },
  ]);
});

test("a viewer's flood does not hide what others did, and lost audit events are named", async () => {
  const by = (user, action) => ({ type: "audit", time: "", robot: "ant", user, action, monotonicMs: 0 });
  const path = recorded(2, (recorder, atMs) => {
    if (atMs === 0) for (let i = 0; i < 200; i++) recorder.event(by("eve", "stop"));
    if (atMs !== 1000) return;
    for (const action of ["control_taken", "stop"]) recorder.event(by("ana", action));
    recorder.event({ type: "skipped", pictures: 0, topics: 0, events: 9, audit: 2 });
  });
  expect(await inspect(path)).toMatch(/log lacks 2 events.*ana took control\n.*ana gave a stop\n195 more/s);
  const list = new AuditList();
  for (let i = 0; i < 100_000; i++) list.add(by("eve", "sign_in"), 0);
  list.add(by("ana", "control_taken"), 0);
  expect([list.rows.at(-1).user, list.omitted]).toEqual(["ana", 50_000]);
});

test("an outage or stall that never ends counts to the end, and a robot's words stay text", async () => {
  const [robot, name] = ["r\x1b[2J", "\x9b31m\u202e"];
  const path = recorded(10, (recorder, atMs) => {
    if (atMs % 1000 === 0) recorder.event(statusOf(robot, atMs < 5000 ? "up" : "lost", [], atMs));
    if (atMs === 2000) recorder.event({ type: "stall", robot, kind: "camera", name, ...aged(atMs, 500) });
  });
  expect((await summaryOf(path)).robots).toMatchObject([
    { robot, outages: { list: [{ atMs: 3500, durationMs: 5500, ended: false }] }, stalls: [{ name, totalMs: 7500 }] },
  ]);
  for (const json of [false, true]) expect(await inspect(path, { json })).toMatch(/^[ -~\n]*$/);
});

test("it counts restored alerts apart from new ones, and reports failsafes, refusals and the vehicle's response to a stop", async () => {
  const robot = "rover";
  const path = recorded(10, (recorder, atMs) => {
    if (atMs % 1000 === 0) recorder.event(statusOf("dead", atMs < 5000 ? "waiting" : "lost", [], atMs));
    const events = {
      0: [{ type: "alert", robot, name: "gas", id: "a-0", restored: true, ...aged(atMs, 3_600_000) }],
      1000: [
        { type: "alert", robot, name: "gas", id: "a-1", ...aged(atMs, 100) },
        { type: "acknowledged", robot, id: "a-0" },
        { type: "outcome", of: "command", robot, name: "drive", id: "c", outcome: "refused", reason: "no_listener" },
        { type: "outcome", of: "message", robot, tag: "map", id: "m", outcome: "unread" },
        ...Array(2).fill({ type: "failsafe", robot, name: "drive", reason: "refused" }),
        { type: "stop", robot, id: "s", confirmed: true, vehicle: "refused" },
      ],
    };
    events[atMs]?.forEach(recorder.event);
  });
  const { robots, timeline } = await summaryOf(path);
  expect(robots).toMatchObject([
    { robot: "dead", connected: false, outages: { list: [{ atMs: 0, durationMs: 9000, ended: false }] } },
    {
      alerts: [{ count: 1, restored: 1, firstAtMs: -3_600_000, ageMs: { max: 100 } }],
      commands: [{ outcomes: { refused: 1 }, refusals: { no_listener: 1 } }],
      failsafes: [{ name: "drive", count: 2, reasons: { refused: 2 } }],
      misses: [{ of: "message", name: "map", count: 1 }],
    },
  ]);
  expect(timeline.map(({ text }) => text)).toEqual([
    "alert gas, still open from an earlier run",
    "alert gas",
    "alert a-0 acknowledged",
    "failsafe for drive (refused)",
    "stop confirmed by the robot; its vehicle refused",
    "link lost",
  ]);
  expect(await inspect(path)).toMatch(/^rover +drive +0 +1 refused +1 no_listener$/m);
});

test("a stall that a restart of the robot ends, unreported, lasts only until the next sample", async () => {
  const pose = { robot: "rover", kind: "telemetry", name: "pose" };
  const path = recorded(20, (recorder, atMs) => {
    if (atMs % 1000 === 0) recorder.event(statusOf("rover", "up", [], atMs));
    if (atMs === 2000 || atMs === 10_000) recorder.event({ type: "stall", ...pose, ...aged(atMs, 0) });
    if (atMs === 5000 || atMs === 12_000) recorder.event({ type: "telemetry", ...pose, value: 1, ...aged(atMs, 0) });
  });
  expect((await summaryOf(path)).robots[0].stalls).toMatchObject([{ count: 2, totalMs: 5000, longestMs: 3000 }]);
});

test.each(["lost", "up"])("a paused receiver is an outage, with ageing pictures, if it wakes to %s", async (link) => {
  const view = { stream: "camera", width: 8, height: 8, pixelFormat: "gray", ageMs: 100 };
  const path = recorded(20, (recorder, atMs) => {
    if (atMs === 0) recorder.event(statusOf("gone", "up", [view], atMs));
    if (atMs % 250 !== 0 || (atMs > 5000 && atMs < 15_000)) return;
    if (atMs === 15_000) recorder.event({ type: "receiver_dropout", durationMs: 10_000, ageMs: 10_000 });
    recorder.event(statusOf("absent", "waiting", [], atMs));
    recorder.event(statusOf("rover", atMs === 15_000 ? link : "up", [view], atMs));
  });
  const { robots, timeline } = await summaryOf(path);
  expect(robots).toMatchObject([
    { robot: "absent", outages: { count: 0 } },
    { robot: "gone", outages: { count: 0 }, streams: [{ pictureAgeMs: { max: 100 } }] },
    {
      outages: { list: [{ atMs: 5000, durationMs: link === "up" ? 10_000 : 10_250 }] },
      streams: [{ pictureAgeMs: { p50: 100, p95: 8850 } }],
    },
  ]);
  expect(timeline).toContainEqual({ atMs: 5000, robot: null, text: "the receiver was paused for 10000 ms", count: 1 });
});

test.each([0, 5, 60, 9000])("a file cut at byte %i is summarized as far as it goes", async (size) => {
  const text = await inspect(scratchFile("cut.mcap", readFileSync(FORMAT_1).subarray(0, size)));
  expect(text).toMatch(size < 100 ? /nothing recorded, 0 robots.*\n.*not closed/ : /2 robots.*\n.*not closed/);
});

test("a closed file with a flipped bit is called damaged, with the place and time, and the rest is summarized", async () => {
  const flipped = (offsetIn) => {
    const bytes = readFileSync(FORMAT_1);
    bytes[offsetIn(bytes)] ^= 0x40;
    return scratchFile("run.mcap", bytes);
  };
  // The third byte of the length of the chunk that holds the first pictures.
  const path = flipped((bytes) => bytes.indexOf('{"robot":"ant","stream":"thermal"') - 31 - 49 + 3);
  expect(await summaryOf(path)).toMatchObject({
    closed: true,
    durationMs: 5900,
    damage: [{ part: "data", fromMs: 0, toMs: 600 }],
    robots: [{ streams: [{ pictures: 5 }], alerts: [{ count: 2 }] }, { streams: [{ pictures: 3 }] }],
  });
  const text = await inspect(path);
  expect(text).toMatch(/bytes at offset \d+ are damaged.* between 0:00:00.0 and 0:00:00.6/);
  expect(text).not.toMatch(/cut short|not closed/);
  expect(await inspect(flipped((bytes) => bytes.length - 1))).toMatch(/ kB\nThe index at the file's end is damaged/);
  expect(await inspect(flipped(() => 0))).toMatch(/2 robots.*\nThe file's first \d+ bytes are damaged/);
});

test("telemetry goes to a new CSV file, a row for each value, dated at the robot", async () => {
  const csv = join(scratchFolder(), "t.csv");
  await inspect(FORMAT_1, { csv });
  expect(readFileSync(csv, "utf8").split("\r\n")).toEqual([
    "\ufefftime,elapsed_s,robot,name,field,value,age_ms,backfill",
    '2030-01-02T03:04:05.100Z,0.1,"ant","gps","lat",52.5,100,false',
    '2030-01-02T03:04:05.100Z,0.1,"ant","gps","lon",13.4,100,false',
    '2030-01-02T03:04:05.300Z,0.3,"ant","battery",,87,100,false',
    '2030-01-02T03:04:09.100Z,4.1,"ant","battery",,86,100,true',
    "",
  ]);
  expect(`\ufeff${await inspect(FORMAT_1, { csv: "-" })}`).toBe(readFileSync(csv, "utf8"));
  expect(statSync(csv).mode & 0o777).toBe(0o600);
  await expect(inspect(FORMAT_1, { csv })).rejects.toThrow(/it exists/);
});

test("Ctrl-C leaves no part of a CSV file", async () => {
  const folder = scratchFolder();
  const interrupt = vi.spyOn(signals, "onInterrupt").mockReturnValue(AbortSignal.abort());
  onTestFinished(() => interrupt.mockRestore());
  await expect(inspect(FORMAT_1, { csv: join(folder, "t.csv") })).rejects.toThrow("t.csv was not written");
  expect(readdirSync(folder)).toEqual([]);
});

test.each([
  ["=1+1", `"'=1+1"`],
  [" @SUM(A1)", `"' @SUM(A1)"`],
  ["-2+3", `"'-2+3"`],
  ["＋1", `"'＋1"`],
  ["a;=1", `"a;'=1"`],
  ['a",=1', `"a"",=1"`],
  ["\t=1\r\n", `"\\u0009=1\\u000d\\u000a"`],
])("in CSV, %j is no formula as a robot, name, field or value", (text, cell) => {
  const value = { type: "telemetry", robot: text, name: text, value: { [text]: text }, ...aged(0, 0) };
  expect(csvRows({ atMs: 0, value }, STARTED_AT)).toContain(`,0,${cell},${cell},${cell},${cell},0,`);
});

test("in CSV, a negative number stays a number, and nested values are percentiles out", () => {
  const value = { type: "telemetry", robot: "r", name: "n", value: { at: [-1.5, null], list: [] }, ...aged(0, 0) };
  const rows = csvRows({ atMs: 0, value }, STARTED_AT).trim().split("\r\n");
  expect(rows.map((row) => row.split(",").slice(4, 6).join())).toEqual(['"at.0",-1.5', '"at.1",', '"list",[]']);
});

test("a close is listed with its reason, and is not dated back as a silence is", async () => {
  const path = recorded(12, (recorder, atMs) => {
    const closeReason = atMs >= 3000 && atMs < 5000 ? "shutdown" : null;
    const link = closeReason || atMs >= 9000 ? "lost" : "up";
    if (atMs % 250 === 0) recorder.event({ ...statusOf("rover", link, [], atMs), closeReason });
  });
  const { robots, timeline } = await summaryOf(path);
  expect(robots[0].outages.list).toEqual([
    { atMs: 3000, durationMs: 2000, ended: true, closeReason: "shutdown" },
    { atMs: 7500, durationMs: 4250, ended: false },
  ]);
  expect(timeline.map(({ text }) => text)).toEqual([
    "link up",
    "link closed: the sender shut down",
    "link up",
    "link lost",
  ]);
  expect(await inspect(path)).toMatch(/began with a close\n.*\nrover +the sender shut down +1 +2 +2\n/);
});

test("each path has the bytes that it carried while recorded, over a restart of the robot, and its time down", async () => {
  const path = recorded(20, (recorder, atMs) => {
    if (atMs % 250 !== 0) return;
    const lost = atMs >= 12_000 && atMs < 14_000;
    // The robot had run for long before the recording, and restarts in the outage.
    const runMs = atMs < 14_000 ? 1e6 + Math.min(atMs, 10_000) : atMs - 13_750;
    const counts = { sentBytes: 100 * runMs, receivedBytes: runMs };
    const wifi = pathOf("wifi", lost || (atMs >= 3000 && atMs < 7000) ? "down" : "active", counts);
    const paths = [wifi, pathOf("lte", lost || atMs < 500 ? "down" : "idle", { backup: true })];
    recorder.event({ ...statusOf("rover", lost ? "lost" : "up", [], atMs), paths });
    recorder.event({ ...statusOf("plain", "up", [], atMs), paths: [pathOf("default", "active")] });
  });
  const { robots, timeline } = await summaryOf(path);
  expect(robots.map(({ paths }) => paths)).toEqual([
    [],
    [
      { name: "lte", backup: true, sentBytes: 0, receivedBytes: 0, down: { count: 1, totalMs: 3500, longestMs: 3500 } },
      {
        name: "wifi",
        backup: false,
        sentBytes: 1_600_000,
        receivedBytes: 16_000,
        down: { count: 2, totalMs: 7500, longestMs: 4000 },
      },
    ],
  ]);
  expect(timeline.filter(({ text }) => text.startsWith("path"))).toMatchObject([
    { atMs: 3000, text: "path wifi down" },
    { atMs: 7000, text: "path wifi up" },
  ]);
  expect(await inspect(path)).toMatch(/^rover +wifi +1.6 +0.02 +2 +7.5 +4$/m);
  expect(await inspect(FORMAT_1)).not.toContain("Paths");
});

test("it lists topics with their counts, bytes, ages and stalls", async () => {
  const stall = { type: "stall", robot: "rover", kind: "topic", name: "scan", ...aged(1500, 600) };
  const path = recorded(2, (scene, atMs) => {
    const fields = { schemaName: "sensor_msgs/msg/LaserScan", ageMs: 50 + atMs / 100 };
    if (atMs < 1000 && atMs % 100 === 0) scene.topic(topicValueOf("scan", Buffer.alloc(3000), fields));
    if (atMs === 1500) scene.event(stall);
  });
  expect((await summaryOf(path)).robots[0]).toMatchObject({
    topics: [{ name: "scan", encoding: "cdr", count: 10, bytes: 30_000, ageMs: { max: 59 } }],
    stalls: [{ kind: "topic", name: "scan", count: 1 }],
  });
  const text = await inspect(path);
  expect(text).toMatch(/rover +scan +sensor_msgs\/msg\/LaserScan +10 +30 /);
  expect(text).toContain("topic scan stalled");
  expect(await inspect(FORMAT_1)).not.toContain("Topics");
});
