import { expect, test, vi } from "vitest";
import { FORMAT_1, thermalFrame } from "../../../adapters/src/mcap/testing/sample.js";
import { aged, statusOf, topicValueOf } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { openPlayer, recorded } from "./testing/open-player.js";

function watch(path) {
  const { player, index, follow } = openPlayer(path);
  const received = follow();
  const ageOf = (robot) =>
    received.pictures[robot].pictureAgeMs + player.time().nowMs - received.pictures[robot].monotonicMs;
  return { player, received, ageOf, index };
}

test("a seek either way shows that moment's pictures at that moment's ages, which hold while paused", async () => {
  const { player, received, ageOf, index } = watch(FORMAT_1);
  expect(index.durationMs).toBe(5900);
  await player.seek(3700);
  vi.advanceTimersByTime(60_000);
  expect([ageOf("ant"), ageOf("bee"), player.time().rate]).toEqual([800, 2800, 0]);
  expect([...received.pictures.ant.data]).toEqual([...thermalFrame(3).data]);
  expect(received.of("stall")).toMatchObject([{ atMs: 1500, monotonicMs: 1600 }]);
  await Promise.all([player.seek(5000), player.seek(700)]);
  expect([ageOf("ant"), received.of("alert"), player.recentCommand("ant").value.name]).toEqual([800, [], "drive"]);
});

test("a pause of the receiver is marked from its start, and is no event for the console", async () => {
  const dropout = { type: "receiver_dropout", durationMs: 2000, ageMs: 2000 };
  const { player, received, index } = watch(recorded(4, (recorder, atMs) => atMs === 3000 && recorder.event(dropout)));
  await player.seek(3000);
  expect([index.marks.of(null).dropouts, received.events]).toEqual([[[1000, 3000]], []]);
});

test("it plays at its speed, gives each event once, stops at the end and starts again from there", async () => {
  const { player, received, ageOf } = watch(FORMAT_1);
  await player.setSpeed(2);
  await player.play();
  vi.advanceTimersByTime(650);
  await player.pause();
  expect([player.time().nowMs, ageOf("ant"), received.of("alert").length]).toEqual([1300, 400, 1]);
  await player.play();
  vi.advanceTimersByTime(10_000);
  await player.setSpeed(1);
  expect([player.time(), player.state.playing, received.of("alert").length]).toEqual([
    { nowMs: 5900, rate: 0 },
    false,
    2,
  ]);
  await player.play();
  expect([player.time().nowMs, player.state.playing, received.of("alert")]).toEqual([0, true, []]);
});

test("deep into an unclosed file, a seek reads five minutes, and still has what stood from before", async () => {
  const { player, received } = watch(
    recorded(1000, (recorder, atMs) => {
      const about = { robot: "rover", ...aged(atMs, 0) };
      if (atMs % 5000 === 0) recorder.event(statusOf("rover", atMs < 20_000 ? "up" : "lost", [], atMs));
      if (atMs === 3000) recorder.event({ type: "alert", id: "1", name: "gas", ...about });
      if (atMs === 4000) recorder.event({ type: "missed_alerts", robot: "rover", count: 2 });
      if ([1000, 2000, 950_000].includes(atMs))
        recorder.event({ type: "telemetry", name: "battery", value: atMs, ...about });
    }),
  );
  await player.seek(900_000);
  expect(
    received
      .of("status")
      .map(({ monotonicMs }) => monotonicMs / 1000)
      .slice(0, 3),
  ).toEqual([0, 20, 605]);
  expect([received.of("alert").length, received.of("telemetry").map(({ value }) => value)]).toEqual([1, [2000]]);
  expect(received.of("missed_alerts")).toMatchObject([{ count: 2 }]);
});

test("a lone key's robot takes the place of the one before", async () => {
  const { player, received } = watch(
    recorded(6, (recorder, atMs) => {
      if (atMs % 250 === 0) recorder.event(statusOf(atMs < 1000 ? null : atMs < 3000 ? "ant" : "bee", "up", [], atMs));
    }),
  );
  await player.seek(6000);
  expect(received.of("revoked").map(({ robot }) => robot)).toEqual(["", "ant"]);
});

test("long after it came, a topic's last value is shown at its true age, unless the topic has ended", async () => {
  const path = recorded(400, (scene, atMs) => {
    if (atMs === 1000) for (const name of ["map", "scan"]) scene.topic(topicValueOf(name, Buffer.alloc(9)));
    if (atMs === 2000) scene.event({ type: "topic_ended", robot: "rover", topic: "scan" });
    if (atMs === 399_000) scene.event(statusOf("rover", "up", [], atMs));
  });
  const { player, received } = watch(path);
  await player.seek(390_000);
  expect(received.of("topic")).toMatchObject([{ topic: "map", bytes: 9, ageMs: 60, monotonicMs: 1000 }]);
});
