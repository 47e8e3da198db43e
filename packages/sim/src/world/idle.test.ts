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

test("a robot with only telemetry and alerts gets a report for each of its packets, and no more", () => {
  const trial = telemetryTrial().runTo(1);
  expect(longestGapMs(trial, 2)).toBe(75);
  expect(reportGapsMs(trial.runTo(12), 20).length).toBeLessThan(20 * 3.4);
  expect(longestGapMs(trial.raiseAlerts(33, 40), 10)).toBe(450);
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

test("an outage does not make a robot with a camera idle", () => {
  const trial = telemetryTrial({}, { camera: greedyCamera() }).runTo(5);
  cut(trial);
  expect(longestGapMs(trial.runTo(10), 3)).toBeLessThan(170);
});

test("a message from the robot brings back the usual reports for 3 s", () => {
  const trial = telemetryTrial().runTo(15);
  message(trial, "robot", "hello");
  expect(longestGapMs(trial.runTo(15.5), 2)).toBe(75);
  expect(longestGapMs(trial.runTo(20), 4)).toBe(450);
});

test("a lost report makes no silence, and brings more reports for 10 s", () => {
  const trial = telemetryTrial().runTo(15);
  cut(trial, "down");
  const links = trial.sim.sample(460, () => trial.robot.view.link, 10);
  restore(trial);
  expect(new Set([...links, ...trial.sim.sample(1500, () => trial.robot.view.link, 10)])).toEqual(new Set(["up"]));
  expect(longestGapMs(trial, 7)).toBe(170);
  expect(longestGapMs(trial.runTo(28), 4)).toBe(450);
});

test("an idle robot calls its link lost within 1.1 s, and within 600 ms of a command", () => {
  const lostAfterMs = (trial) => {
    cut(trial);
    return trial.sim.timeUntil(() => trial.robot.view.link === "lost", 5000);
  };
  for (let phaseMs = 0; phaseMs < 450; phaseMs += 50) {
    const [idle, driven] = [0, 1].map(() => telemetryTrial().runTo(15 + phaseMs / 1000));
    expect(lostAfterMs(idle)).toSatisfy((ms) => ms > 600 && ms <= 1100 + 35);
    command(driven, "winch", "up");
    driven.sim.timeUntil(() => eventsOf(driven.robot, "command").length > 0, 1000);
    expect(lostAfterMs(driven)).toBeLessThanOrEqual(600 + 35);
  }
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

test("an idle robot that falls silent is sent more reports, to find its way back by", () => {
  const trial = telemetryTrial().runTo(15);
  cut(trial, "up");
  expect(longestGapMs(trial.runTo(16.5), 0.8)).toBe(170);
});

test.each([0.3, 3])("at a loss of %f percent, a robot with only telemetry never reads as lost", (loss_percent) => {
  const trial = telemetryTrial({ loss_percent, jitter_ms: 10 }).runTo(2);
  expect(new Set(trial.sim.sample(200_000, () => trial.robot.view.link, 25))).toEqual(new Set(["up"]));
});
