import { withOldKey } from "@emberlink/protocol";
import { expect, test } from "vitest";
import { seededRandom } from "../random.js";
import { cut, eventsOf, restore } from "../testing/exchange.js";
import { fastKeyExchange } from "../testing/fast-crypto.js";
import { measureKeyChange, NEW_KEY } from "../testing/key-change.js";
import { Trial } from "../testing/trial.js";

function begin(link: string | object = {}, seed = 1) {
  const trial = new Trial(link, { seed, crypto: fastKeyExchange }).runTo(2);
  const key = withOldKey(NEW_KEY, trial.sim.key);
  const changeRobot = (to = key) => trial.robot.act((endpoint, nowMs) => endpoint.setKey(to, nowMs));
  const retired = () => eventsOf(trial.operator, "old_key_retired").length;
  return { trial, key, changeRobot, retired };
}

test("a change of key takes a handshake, and leaves no gap in pictures or commands", () => {
  const link = { rate_kbps: 3000, delay_ms: 100 };
  const [changed, unchanged] = [measureKeyChange(link, 1, true), measureKeyChange(link, 1, false)];
  expect(changed).toMatchObject({ failsafes: 0, linkLost: false });
  expect(changed.changeMs).toBeLessThan(400);
  expect(changed.commandGapMs).toBeLessThan(unchanged.commandGapMs + 20);
  expect(changed.pictureAgeMs).toBeLessThan(unchanged.pictureAgeMs + 50);
});

test.each([
  [{ loss_percent: 20, delay_ms: 200 }, 1],
  [{ loss_percent: 20, delay_ms: 200 }, 2],
  ["handover", 1],
])("on %j each alert arrives once, and no datagram is refused", (link, seed) => {
  const { trial, key, changeRobot, retired } = begin(link, seed);
  trial.raiseAlerts(2, 8).operator.setKey(key);
  trial.runTo(4);
  changeRobot();
  trial.runTo(12);
  expect(trial.operator.alerts.map(({ id }) => id).sort()).toEqual([...trial.raisedAtMs.keys()].sort());
  expect([retired(), trial.robot.endpoint.refused.total, trial.operator.endpoint.refused.total]).toEqual([1, 0, 0]);
});

test.each([1, 2, 3, 4])("late copies on two lossy paths cost no alert or stop, and no nonce repeats (%d)", (seed) => {
  const [random, nonces] = [seededRandom(seed), []];
  const seal = (key, number, ...rest) => {
    nonces.push(`${key} ${number}`);
    return fastKeyExchange.seal(key, number, ...rest);
  };
  const lossy = { rate_kbps: 300, loss_percent: 20, reorder: { percent: 20, by_ms: 300 } };
  const radios = [5, 150].map((delay_ms) => ({ ...lossy, name: `radio${delay_ms}`, delay_ms }));
  const trial = new Trial({ radios }, { seed, crypto: { ...fastKeyExchange, seal } });
  const { sim, robot, operator } = trial;
  for (const end of [robot, operator]) {
    const { endpoint } = end;
    const handle = endpoint.handleDatagram.bind(endpoint);
    endpoint.handleDatagram = (datagram, from, nowMs) => {
      handle(datagram, from, nowMs);
      sim.scheduler.at(sim.nowMs + 2000 * random(), () => end.act((_, atMs) => handle(datagram, from, atMs)));
    };
  }
  const key = withOldKey(NEW_KEY, sim.key);
  const steps = [
    () => operator.setKey(key),
    () => robot.act((endpoint, nowMs) => endpoint.setKey(key, nowMs)),
    () => operator.act(({ channels }, nowMs) => channels.stop(undefined, nowMs, "0123456789abcdef")),
  ];
  for (const step of steps) sim.scheduler.at(2000 + 1000 * random(), step);
  trial.raiseAlerts(1, 5).runTo(9);
  expect(operator.alerts.map(({ id }) => id).sort()).toEqual([...trial.raisedAtMs.keys()].sort());
  expect([eventsOf(operator, "old_key_retired"), eventsOf(robot, "stop")]).toMatchObject([[{}], [{}]]);
  expect([operator.view.link, eventsOf(operator, "clash"), new Set(nonces).size]).toEqual(["up", [], nonces.length]);
});

test.each([5, 40])("a change in an outage of %d s completes after it", (seconds) => {
  const { trial, key, changeRobot, retired } = begin();
  trial.operator.setKey(key);
  cut(trial);
  changeRobot();
  restore(trial.runTo(2 + seconds));
  trial.runTo(4 + seconds);
  expect([retired(), trial.robot.view.link, trial.operator.view.link]).toEqual([1, "up", "up"]);
});

test("a robot whose connection the operator has forgotten makes a new one", () => {
  const { trial, key, changeRobot, retired } = begin();
  trial.operator.setKey(key);
  trial.operator.act((endpoint, nowMs) => endpoint.handleSuspend(nowMs));
  changeRobot();
  trial.runTo(4);
  expect([retired(), trial.robot.view.link, trial.operator.view.link]).toEqual([1, "up", "up"]);
});

test("a robot that gets both keys first keeps its connection, until the operator has them too", () => {
  const { trial, key, changeRobot, retired } = begin();
  changeRobot();
  expect(new Set(trial.sim.sample(8000, () => trial.operator.view.link))).toEqual(new Set(["up"]));
  trial.operator.setKey(key);
  trial.runTo(11);
  expect([retired(), trial.robot.view.link]).toEqual([1, "up"]);
});

test("a robot that gets only a new key ends its connection within three seconds, if nobody has that key", () => {
  const { trial, changeRobot } = begin();
  changeRobot(NEW_KEY);
  expect(trial.runTo(5.2).operator.view).toMatchObject({ link: "lost", closeReason: "key_changed" });
});

test("once the robot's old key is removed, packets that stem from it are refused, even after a change in place", () => {
  const { trial, key, changeRobot } = begin({ delay_ms: 50 });
  const { robot, operator } = trial;
  operator.setKey(key);
  changeRobot(NEW_KEY);
  // Like a thief who poses as it, the operator never sees the new keys in use, and goes on with the earlier ones.
  trial.runTo(2.075);
  operator.endpoint.handleDatagram = () => {};
  trial.runTo(5.1);
  operator.act((endpoint, nowMs) => endpoint.channels.stop(undefined, nowMs, "0123456789abcdef"));
  const refused = robot.endpoint.refused.total;
  trial.runTo(5.5);
  expect([eventsOf(robot, "stop"), robot.endpoint.refused.total > refused]).toEqual([[], true]);
});

test("the change shuts out whoever else runs with the old key, even one who has displaced the robot", () => {
  const { trial, key, changeRobot } = begin();
  trial.operator.setKey(key);
  const thief = trial.sim.startRobot({ name: "thief" });
  expect(trial.runTo(4).operator.endpoint.channels.clash).toBe(true);
  changeRobot();
  expect(trial.runTo(8).operator.view).toMatchObject({ link: "up", robot: "robot-0" });
  expect(trial.operator.endpoint.channels.clash).toBe(false);
  expect(thief.view).toMatchObject({ link: "lost", closeReason: "key_revoked" });
  expect(eventsOf(trial.operator, "old_key_refused")).not.toEqual([]);
});
