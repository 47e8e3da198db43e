import { expect, test } from "vitest";
import { command, cut, eventsOf, message, restore } from "../testing/exchange.js";
import { Trial } from "../testing/trial.js";
import { greedyCamera } from "./camera.js";

/** A robot with no camera, which publishes one value a second. */
function telemetryTrial(link = {}, options = {}) {
  const trial = new Trial(link, { camera: undefined, ...options });
  trial.sim.scheduler.every(1000, () => trial.robot.publish("battery", trial.sim.nowMs));
  return trial;
}

/** Runs for that long, and returns the gaps between the operator's datagrams. */
function reportGapsMs({ sim }, seconds) {
  const timesMs = [];
  sim.radio.onTransmit = ({ direction, sentAtMs }) => direction === "down" && timesMs.push(sentAtMs);
  sim.runFor(1000 * seconds);
  return timesMs.slice(1).map((atMs, i) => atMs - timesMs[i]);
}

/** It is rounded to 5 ms, since timers are up to a millisecond late. */
const longestGapMs = (trial, seconds) => 5 * Math.round(Math.max(...reportGapsMs(trial, seconds)) / 5);

test("a robot with only telemetry and alerts gets half the reports after 10 s", () => {
  const trial = telemetryTrial().runTo(1);
  expect(longestGapMs(trial, 8)).toBe(75);
  expect(reportGapsMs(trial.runTo(12), 20).length).toBeLessThan(20 * 6.5);
  expect(longestGapMs(trial.raiseAlerts(33, 40), 10)).toBe(180);
  expect(Math.max(...trial.alertLatenciesMs())).toBeLessThan(40);
});

test("an idle robot's value is reported as promptly as a busy one's", () => {
  const trial = telemetryTrial().runTo(12);
  for (let i = 0; i < 20; i++) {
    trial.sim.runFor(437);
    trial.robot.publish("mode", i);
    const waitMs = trial.sim.timeUntil(() => trial.robot.endpoint.channels.telemetry.delivered, 1000);
    expect(waitMs).toBeLessThan(2 * 30 + 75 + 15);
  }
});

test("a slow camera keeps the usual reports between its frames", () => {
  expect(longestGapMs(telemetryTrial({}, { camera: greedyCamera(0.5) }).runTo(15), 10)).toBe(75);
});

test.each([
  ["a message from the robot", (trial) => message(trial, "robot", "hello")],
  [
    "a lost report",
    (trial) => {
      cut(trial, "down");
      trial.sim.runFor(200);
      restore(trial);
    },
  ],
])("%s brings back the usual reports for 10 s", (_, disturb) => {
  const trial = telemetryTrial().runTo(15);
  disturb(trial);
  expect(longestGapMs(trial.runTo(16.5), 8)).toBe(75);
  expect(longestGapMs(trial.runTo(28), 2)).toBe(180);
});

test("a robot that has been given a command keeps them, so a fade of 440 ms trips no failsafe", () => {
  const trial = telemetryTrial().runTo(15);
  command(trial, "winch", "up");
  expect(longestGapMs(trial.runTo(30), 5)).toBe(75);
  for (let i = 0; i < 10; i++) {
    cut(trial);
    trial.sim.runFor(440);
    restore(trial);
    trial.sim.runFor(12_037);
  }
  expect(eventsOf(trial.robot, "command")).toHaveLength(1);
  expect(eventsOf(trial.robot, "failsafe")).toEqual([]);
});

test("an idle robot that falls silent is sent the usual reports, to find its way back by", () => {
  const trial = telemetryTrial().runTo(15);
  cut(trial, "up");
  expect(longestGapMs(trial.runTo(15.8), 0.8)).toBe(75);
});

test.each([0.3, 3])("at a loss of %f percent, a robot with only telemetry never reads as lost", (loss_percent) => {
  const trial = telemetryTrial({ loss_percent, jitter_ms: 10 }).runTo(2);
  expect(new Set(trial.sim.sample(200_000, () => trial.robot.view.link, 25))).toEqual(new Set(["up"]));
});
