import { expect, onTestFinished, test, vi } from "vitest";
import { openRecording } from "../../../link/src/recording/testing/read-back.js";
import { FORMAT_1, thermalFrame } from "../../../link/src/recording/testing/sample.js";
import { aged, scriptedRun, statusOf } from "../../../link/src/recording/testing/scripted-run.js";
import { scratchFile } from "../../../link/src/sources/testing/files.js";
import { Player } from "./player.js";
import { replayMode } from "./replay-mode.js";
import { survey } from "./survey.js";

/** A player whose clock moves only when the test says, and all that its console has been told since the last reset. */
function watch(path) {
  vi.useFakeTimers({ toFake: ["performance"] });
  const [recording, end] = [openRecording(path), new AbortController()];
  onTestFinished(() => {
    end.abort();
    vi.useRealTimers();
  });
  const surveyed = survey(recording);
  const player = new Player(recording, surveyed, (error) => expect.unreachable(error.stack));
  const screen = { events: [], pictures: {}, of: (type) => screen.events.filter((event) => event.type === type) };
  const listener = {
    event: (event) => screen.events.push(event),
    picture: (picture) => Object.assign(screen.pictures, { [picture.robot]: picture }),
    reset: () => Object.assign(screen, { events: [], pictures: {} }),
  };
  player.follow(listener, end.signal);
  const ageOf = (robot) =>
    screen.pictures[robot].pictureAgeMs + player.time().nowMs - screen.pictures[robot].monotonicMs;
  return { player, screen, ageOf, surveyed };
}

/** It is never closed. */
const recorded = (seconds, play) =>
  scratchFile("run.mcap", Buffer.concat([...scriptedRun(seconds, play)].slice(0, -1)));

test("a seek either way shows that moment's pictures at that moment's ages, which hold while paused", async () => {
  const { player, screen, ageOf, surveyed } = watch(FORMAT_1);
  expect(surveyed).toMatchObject({ durationMs: 5900, alertsAtMs: [1200, 1400], outages: [[2500, 3500]] });
  await player.seek(3700);
  vi.advanceTimersByTime(60_000);
  expect([ageOf("ant"), ageOf("bee"), player.time().rate]).toEqual([800, 2800, 0]);
  expect([...screen.pictures.ant.data]).toEqual([...thermalFrame(3).data]);
  expect(screen.of("stall")).toMatchObject([{ atMs: 1500, monotonicMs: 1600 }]);
  await Promise.all([player.seek(5000), player.seek(700)]);
  expect([ageOf("ant"), screen.of("alert"), player.state.command.text]).toEqual([800, [], 'drive {"forward":1}']);
});

test("a pause of the receiver is marked from its start, and is no event for the console", async () => {
  const dropout = { type: "receiver_dropout", durationMs: 2000, ageMs: 2000 };
  const { player, screen, surveyed } = watch(recorded(4, (scene, atMs) => atMs === 3000 && scene.event(dropout)));
  await player.seek(3000);
  expect([surveyed.dropouts, screen.events]).toEqual([[[1000, 3000]], []]);
});

test("it plays at its speed, gives each event once, stops at the end and starts again from there", async () => {
  const { player, screen, ageOf } = watch(FORMAT_1);
  await player.setSpeed(2);
  await player.play();
  vi.advanceTimersByTime(650);
  await player.pause();
  expect([player.time().nowMs, ageOf("ant"), screen.of("alert").length]).toEqual([1300, 400, 1]);
  await player.play();
  vi.advanceTimersByTime(10_000);
  await player.setSpeed(1);
  expect([player.time(), player.state.playing, screen.of("alert").length]).toEqual([
    { nowMs: 5900, rate: 0 },
    false,
    2,
  ]);
  await player.play();
  expect([player.time(), screen.of("alert")]).toEqual([{ nowMs: 0, rate: 1 }, []]);
});

test("deep into an unclosed file, a seek reads five minutes, and still has what stood from before", async () => {
  const { player, screen } = watch(
    recorded(1000, (scene, atMs) => {
      const about = { robot: "rover", ...aged(atMs, 0) };
      if (atMs % 5000 === 0) scene.event(statusOf("rover", atMs < 20_000 ? "up" : "lost", [], atMs));
      if (atMs === 3000) scene.event({ type: "alert", id: "1", name: "gas", ...about });
      if ([1000, 2000, 950_000].includes(atMs))
        scene.event({ type: "telemetry", name: "battery", value: atMs, ...about });
    }),
  );
  await player.seek(900_000);
  expect(
    screen
      .of("status")
      .map(({ monotonicMs }) => monotonicMs / 1000)
      .slice(0, 3),
  ).toEqual([0, 20, 605]);
  expect([screen.of("alert").length, screen.of("telemetry").map(({ value }) => value)]).toEqual([1, [2000]]);
});

test("a lone key's robot takes the place of the one before", async () => {
  const { player, screen } = watch(
    recorded(6, (scene, atMs) => {
      if (atMs % 250 === 0) scene.event(statusOf(atMs < 1000 ? null : atMs < 3000 ? "ant" : "bee", "up", [], atMs));
    }),
  );
  await player.seek(6000);
  expect(screen.of("revoked").map(({ robot }) => robot)).toEqual(["", "ant"]);
});

test.each([null, { type: "seek" }, { type: "speed", speed: -1 }, { type: "follow" }])(
  "the action %j is refused",
  (action) => {
    expect(() => replayMode(watch(FORMAT_1).player, {}).act(action)).toThrow(/a replay can play/);
  },
);
