import { encodePicture } from "@emberlink/adapters/mcap";
import { expect, test, vi } from "vitest";
import { FORMAT_1, thermalFrame } from "../../../adapters/src/mcap/testing/sample.js";
import { aged, statusOf } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { HOSTILE_NAME, teamRun } from "../../../adapters/src/mcap/testing/team-run.js";
import { scratchFile } from "../../../sources/src/testing/files.js";
import { TOKEN_USER } from "../server/access/user.js";
import { readPicture } from "../server/pictures/picture-message.js";
import { ViewerHub } from "../server/viewer-hub.js";
import { replayMode } from "./replay-mode.js";
import { openPlayer, recorded } from "./testing/open-player.js";

/** The mode as a page uses it, paused at the start. */
async function replay(path) {
  const { player, index, follow } = openPlayer(path);
  const received = follow();
  const mode = replayMode(player, index, {});
  await mode.act({ type: "pause" });
  return { mode, received, nowMs: () => player.time().nowMs };
}

const alert = (robot, name, atMs, ageMs = 50) => ({
  ...{ type: "alert", robot, id: `${name}${atMs}`, name, data: null },
  ...aged(atMs, ageMs),
});
const command = (robot, id, atMs, name = "drive") => ({
  ...{ type: "command", robot, id, name, data: null, pictureAgeMaxMs: 100 },
  ...aged(atMs, 0),
});
const outcome = (robot, id, word, reason) => ({ type: "outcome", of: "command", robot, id, outcome: word, reason });

/** Records each event at its time, among the statuses of two robots. */
const runOf = (seconds, eventsAt) =>
  recorded(seconds, (recorder, atMs) => {
    if (atMs % 250 === 0) for (const robot of ["ant", "bee"]) recorder.event(statusOf(robot, "up", [], atMs));
    for (const event of eventsAt(atMs) ?? []) recorder.event(event);
  });

test("a robot's bar has only its own outages and alerts, and the fleet's has all, in a recording of the first release", async () => {
  const { mode } = await replay(FORMAT_1);
  expect(mode.state("ant")).toMatchObject({ outages: [], alertsAtMs: [1200, 1400] });
  expect(mode.state("bee")).toMatchObject({ outages: [[2500, 3500]], alertsAtMs: [] });
  expect(mode.state()).toMatchObject({ outages: [[2500, 3500]], alertsAtMs: [1200, 1400] });
});

test("the lists have the whole run from its start, for the chosen robot", async () => {
  const { mode } = await replay(FORMAT_1);
  const listed = (robot, name) => mode.state(robot).logs[name].rows.map(({ atMs, text }) => `${atMs} ${text}`);
  expect(listed("ant", "alerts")).toEqual(["1200 gas", "1400 gas", "5200 1 missed"]);
  expect(mode.state("ant").logs.alerts.rows.map(({ data }) => data)).toEqual([{ ppm: 410 }, { ppm: 500 }, undefined]);
  expect(listed("bee", "alerts")).toEqual([]);
  expect(listed("ant", "events")).toEqual(
    expect.arrayContaining(["4400 stop confirmed by the robot", "4600 stop released"]),
  );
  expect(listed("ant", "events")).not.toContain("2500 link lost");
  expect(listed("bee", "events")).toEqual(expect.arrayContaining(["2500 link lost", "4000 link up"]));
});

test("the audit log is listed, and who had control follows each seek", async () => {
  const { mode } = await replay(scratchFile("run.mcap", teamRun()));
  const texts = (name) => mode.state("ant").logs[name].rows.map(({ text }) => text);
  expect(texts("audit").slice(0, 3)).toEqual([
    "ana signed in as driver from 192.0.2.7",
    "ana took control",
    "ana set Lamp to true",
  ]);
  expect(texts("events")).toEqual(["link up", "Lamp was refused by the robot: too hot", "stop sent"]);
  const holders = [];
  for (const toMs of [14_500, 2000, 1999, 99_000, 9999]) {
    await mode.act({ type: "seek", toMs });
    holders.push(mode.state("ant").holder?.user);
  }
  expect(holders).toEqual([HOSTILE_NAME, "ana", undefined, HOSTILE_NAME, "ana"]);
  expect([mode.state().holder, mode.state("bee").holder]).toEqual([{ robot: "ant", user: "ana" }, null]);
  await mode.act({ type: "seek", toMs: 14_500 });
  expect(mode.state("ant").command.text).toMatch(/^a program's drive/);
});

test("the next alert is the chosen robot's, quick presses add up, and each pauses with its alert on the screen", async () => {
  const script = {
    1050: [alert("ant", "gas", 1050)],
    2050: [alert("bee", "tilt", 2050)],
    3050: [alert("ant", "stuck", 3050, 2500)],
  };
  const { mode, received, nowMs } = await replay(runOf(5, (atMs) => script[atMs]));
  const next = (robot) => mode.act({ type: "next_alert", robot });
  await mode.act({ type: "play" });
  await Promise.all([next("ant"), next("ant")]);
  expect([nowMs(), mode.state().playing, received.of("alert").at(-1).name]).toEqual([3050, false, "stuck"]);
  expect(mode.state("ant").logs.alerts.rows[1].detail).toBe("happened 2.5 s earlier");
  expect(() => next("ant")).toThrow("ant has no alert after this point");
  await mode.act({ type: "previous_alert", robot: null });
  expect([nowMs(), received.of("alert").at(-1).name]).toEqual([2050, "tilt"]);
});

test("a flood of one alert does not bury another, and a long list comes in pages", async () => {
  const { mode } = await replay(
    runOf(60, (atMs) => [alert("ant", atMs === 30_000 ? "fire" : "bump", atMs), alert("bee", `n${atMs}`, atMs)]),
  );
  expect(mode.state("ant").logs.alerts.rows.slice(4)).toMatchObject([
    { text: "bump", repeats: 1194, lastAtMs: 59_950 },
    { text: "fire", atMs: 30_000 },
  ]);
  const page = () => mode.state("bee").logs.alerts;
  expect(page()).toMatchObject({ start: 0, total: 1200, earlierAtMs: null, laterAtMs: 2000 });
  await mode.act({ type: "pause_at", toMs: page().laterAtMs });
  expect([page().start, page().rows[0].text, page().earlierAtMs]).toEqual([40, "n2000", 1950]);
});

test("a command shows what became of it, from the moment it is given, whenever the receiver learnt that", async () => {
  const script = {
    1000: [command("ant", "1", 1000), command("bee", "1", 1000, "lights")],
    1050: [outcome("ant", "1", "delivered")],
    2000: [command("ant", "2", 2000)],
    3000: [outcome("ant", "3", "refused", "stopped"), command("ant", "3", 3000)],
    4000: [command("ant", "4", 4000), outcome("ant", "2", "expired")],
    5000: [command("ant", "5", 5000), outcome("ant", "5", "replaced")],
    11000: [outcome("bee", "1", "unknown")],
  };
  const { mode } = await replay(runOf(14, (atMs) => script[atMs]));
  const shown = [];
  for (const toMs of [1000, 2000, 3000, 4000, 5000]) {
    await mode.act({ type: "seek", toMs });
    shown.push(mode.state("ant").command.outcome);
  }
  expect(shown).toEqual([
    "Arrived",
    "Did not arrive in time",
    "Refused: a stop held",
    "No outcome was recorded",
    "Replaced before it arrived",
  ]);
  expect(mode.state("ant").logs.commands.rows.map(({ detail }) => detail)).toEqual(shown);
  expect(mode.state("bee").command).toBeNull();
  await mode.act({ type: "seek", toMs: 2500 });
  expect(mode.state("bee").command).toMatchObject({ text: "lights", outcome: "Not known whether it arrived" });
});

test("skips add up however quickly they come, and so do presses of Space", async () => {
  const { mode, nowMs } = await replay(runOf(60, () => []));
  const skip = (byMs) => mode.act({ type: "skip", byMs });
  const first = skip(10_000);
  // The first seek is now under way.
  await Promise.resolve();
  await Promise.all([first, skip(10_000), skip(10_000), skip(-100)]);
  expect(nowMs()).toBe(29_900);
  await Promise.all([mode.act({ type: "toggle" }), mode.act({ type: "toggle" })]);
  expect(mode.state().playing).toBe(false);
});

test("at 16 times, each update finds a slow viewer with that moment's picture, alerts and ages", async () => {
  const file = await encodePicture(thermalFrame(0));
  const view = { ...thermalFrame(0), stream: "thermal", ageMs: 80 };
  const { player, index } = openPlayer(
    recorded(20, (recorder, atMs) => {
      if (atMs % 100 === 0) recorder.picture("ant", view, file);
      if (atMs % 100 === 0) recorder.event(alert("ant", "gas", atMs));
      if (atMs % 250 === 0) recorder.event(statusOf("ant", "up", [view], atMs));
    }),
  );
  const hub = new ViewerHub(player, replayMode(player, index, {}), "");
  const agesMs = [];
  let picture = null;
  let unconfirmed = 0;
  let onUpdate = () => {};
  const viewer = hub.addViewer(
    {
      bufferedAmount: 0,
      send(data) {
        if (typeof data !== "string") [picture, unconfirmed] = [readPicture(data).header, unconfirmed + 1];
        const { time } = typeof data === "string" ? JSON.parse(data) : {};
        // As the page has it just before the next update.
        if (time && picture) agesMs.push(time.backendMs + time.rate * 200 - picture.shownAtMs + picture.ages[0]);
        if (time) onUpdate();
      },
    },
    TOKEN_USER,
    "",
  );
  const nextUpdate = () => new Promise((resolve) => (onUpdate = resolve));
  const say = (message) => hub.receive(viewer, JSON.stringify(message));
  const subscriptions = [{ id: 0, robot: "ant", stream: "thermal", small: true }];
  await Promise.all([nextUpdate(), say({ type: "view", viewer: "v", robot: null, subscriptions })]);
  await say({ type: "act", action: { type: "speed", speed: 16 } });
  for (let step = 0; step < 5; step++) {
    vi.advanceTimersByTime(203);
    await say({ type: "act", action: { type: "speed", speed: 16 } });
    const updated = nextUpdate();
    await say({ type: "got_update", heldMs: 203 });
    await say({ type: "act", action: { type: "speed", speed: 16 } });
    // It confirms its pictures only now, while the update is already due.
    for (; unconfirmed > 0; unconfirmed--) await say({ type: "got_picture", heldMs: 203 });
    await updated;
  }
  await hub.close();
  expect(agesMs.filter((ms) => ms < 80 || ms > 180)).toEqual([]);
  expect(agesMs.length).toBeGreaterThanOrEqual(5);
});

test.each([
  null,
  { type: "seek" },
  { type: "skip", byMs: "10" },
  { type: "next_alert" },
  { type: "speed", speed: -1 },
  { type: "follow" },
])("the action %j is refused", async (action) => {
  const { mode } = await replay(FORMAT_1);
  expect(() => mode.act(action)).toThrow(/a replay can play/);
});

test("a close is listed with its reason and marked apart from outages, and a seek shows it", async () => {
  const { mode, received } = await replay(
    recorded(4, (recorder, atMs) => {
      const closed = atMs >= 2000 && { link: "lost", closeReason: "key_changed" };
      if (atMs % 250 === 0) recorder.event({ ...statusOf("ant", "up", [], atMs), ...closed });
    }),
  );
  await mode.act({ type: "seek", toMs: 3000 });
  expect(mode.state("ant").logs.events.rows.at(-1)).toMatchObject({ text: "link closed: the robot changed its key" });
  expect(received.of("status").at(-1).closeReason).toBe("key_changed");
  expect(mode.state("ant")).toMatchObject({ outages: [], closes: [[2000, expect.any(Number)]] });
});

test("an alert with long data is listed by the start of it", async () => {
  const { mode } = await replay(
    runOf(2, (atMs) => (atMs === 1000 ? [{ ...alert("ant", "log", atMs), data: "x".repeat(900) }] : [])),
  );
  const [{ text, data }] = mode.state("ant").logs.alerts.rows;
  expect([text, data]).toEqual([expect.stringMatching(/^log "x{155}…$/), undefined]);
});
