import { DEFAULT_TOPIC_RULES } from "@emberlink/protocol";
import { describe, expect, test } from "vitest";
import { percentile } from "../percentile.js";
import { seededRandom } from "../random.js";
import { command, cut, eventsOf, ROBOT, restore } from "../testing/exchange.js";
import { randomLink, Trial } from "../testing/trial.js";
import { greedyCamera } from "./camera.js";

const CDR = { encoding: "cdr" };

/** Bytes that do not compress, and that differ for each seed. */
function noise(length, seed = 1) {
  const [random, bytes] = [seededRandom(seed), new Uint8Array(length)];
  for (let i = 0; i < length; i++) bytes[i] = 256 * random();
  return bytes;
}

const same = (a, b) => a !== undefined && Buffer.compare(a, b) === 0;

function publish(trial, topic, data, description = CDR) {
  trial.robot.act(({ channels }, nowMs) => channels.publishTopic(topic, { data, madeAtMs: nowMs }, description, nowMs));
}

function publishDown(trial, topic, data, robot = ROBOT) {
  trial.operator.act(({ channels }, nowMs) =>
    channels.topicsFor(robot).publish(topic, { data, madeAtMs: nowMs }, CDR, nowMs),
  );
}

/** Each value is seeded with its true time, and starts with it. */
function publishEvery(trial, topic, bytes, periodMs, send = publish) {
  return trial.sim.scheduler.every(periodMs, () => {
    const atMs = Math.floor(trial.sim.nowMs);
    const data = noise(bytes, atMs);
    new DataView(data.buffer).setUint32(0, atMs);
    send(trial, topic, data);
  });
}

const madeAtMs = ({ data }) => Buffer.from(data.subarray(0, 4)).readUint32BE();
const since = (end, topic, fromS) => end.topics.valuesOf(topic).filter(({ atMs }) => atMs >= 1000 * fromS);
const trueAgesMs = (values) => values.map((value) => value.atMs - madeAtMs(value));
const rules = (topics, lowBandwidth = {}) => ({
  ...DEFAULT_TOPIC_RULES,
  topics: new Map(Object.entries(topics)),
  lowBandwidth: { ...DEFAULT_TOPIC_RULES.lowBandwidth, ...lowBandwidth },
});

describe("a 3 kB scan at 10 Hz, beside video and a 300 kB map", () => {
  function run(link, seed, seconds, camera) {
    const trial = new Trial(link, { seed, camera }).raiseAlerts(5, seconds - 2);
    for (const topic of ["scan", "map"]) trial.operator.topics.subscribe(topic);
    publishEvery(trial, "scan", 3000, 100);
    publishEvery(trial, "map", 300_000, 3000);
    return trial.runTo(seconds);
  }

  test.each([1, 2, 3])("on lte is under 120 ms old at p95, with seed %i", (seed) => {
    const { operator } = run("lte", seed, 25, greedyCamera(30));
    const scans = since(operator, "scan", 5);
    expect(percentile(trueAgesMs(scans), 0.95)).toBeLessThan(120);
    expect(scans.length).toBeGreaterThan(190);
    expect(since(operator, "map", 5).length).toBeGreaterThan(4);
  });

  test.each([1, 2, 3])("on deep slows down, is never 2 s old and delays no alert, with seed %i", (seed) => {
    const trial = run("deep", seed, 300, greedyCamera());
    const without = new Trial("deep", { seed }).raiseAlerts(5, 298).runTo(300);
    const scans = since(trial.operator, "scan", 0);
    expect(Math.max(...trueAgesMs(scans))).toBeLessThan(2000);
    expect(scans.length).toBeGreaterThan(150);
    expect(since(trial.operator, "map", 0)).not.toHaveLength(0);
    for (const share of [0.5, 0.95])
      expect(percentile(trial.alertLatenciesMs(), share)).toBeLessThan(
        1.05 * percentile(without.alertLatenciesMs(), share),
      );
  });
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "values are whole, in order, truly aged and end with the last, on link %i",
  (seed) => {
    const link = { ...randomLink(seed), jitter_ms: 20 };
    const trial = new Trial(link, { seed, clock: { offsetMs: 1e7 } });
    const bytes = [4, 900, 5000, 40_000][seed % 4];
    for (const end of [trial.operator, trial.robot]) end.topics.subscribe("cloud");
    const stops = [publish, publishDown].map((send) => publishEvery(trial, "cloud", bytes, 250, send));
    cut(trial.runTo(10));
    restore(trial.runTo(seed % 2 ? 13 : 45));
    trial.runTo(70.1);
    for (const stop of stops) stop();
    trial.runTo(200);
    for (const end of [trial.operator, trial.robot]) {
      const values = since(end, "cloud", 0);
      const times = values.map(madeAtMs);
      expect(times).toEqual([...new Set(times)].sort((a, b) => a - b));
      expect(times.at(-1)).toBe(70_000);
      for (const value of values) {
        expect(same(value.data.subarray(4), noise(bytes, madeAtMs(value)).subarray(4))).toBe(true);
        expect(value.ageMaxMs).toBeGreaterThanOrEqual(value.atMs - madeAtMs(value));
      }
    }
  },
);

test("a topic crosses only while it has a subscriber, and a late one gets the last value with its age", () => {
  const trial = new Trial({}, { camera: undefined });
  const topicBytes = () => trial.robot.endpoint.traffic.sent.bytes.topic;
  const map = noise(50_000);
  publish(trial, "map", map, { ...CDR, schemaName: "nav_msgs/msg/OccupancyGrid", schema: "int8[] data" });
  trial.runTo(10);
  expect(trial.operator.topics.advertised).toMatchObject([{ topic: "map", schema: "int8[] data" }]);
  expect(topicBytes()).toBeLessThan(200);
  trial.operator.topics.subscribe("map");
  const [value] = since(trial.runTo(20).operator, "map", 0);
  expect(same(value.data, map)).toBe(true);
  expect(Math.abs(value.ageMs - value.atMs)).toBeLessThan(20);
  trial.operator.topics.unsubscribe("map");
  const before = topicBytes(trial.runTo(21));
  publish(trial, "map", noise(50_000, 2));
  expect(topicBytes(trial.runTo(30))).toBe(before);
});

test("8 MiB arrives whole, and a new connection keeps its progress", () => {
  const trial = new Trial({ rate_kbps: 20_000, loss_percent: 3 }, { camera: undefined });
  const cloud = noise(8 << 20);
  trial.operator.topics.subscribe("cloud");
  publish(trial, "cloud", cloud);
  cut(trial.runTo(4));
  expect(trial.robot.endpoint.traffic.sent.bytes.topic).toBeGreaterThan(2 << 20);
  expect(since(trial.operator, "cloud", 0)).toHaveLength(0);
  restore(trial.runTo(40));
  expect(same(since(trial.runTo(60).operator, "cloud", 0)[0]?.data, cloud)).toBe(true);
  expect(trial.robot.endpoint.traffic.sent.bytes.topic).toBeLessThan(1.2 * cloud.length);
});

test("a value that compresses takes only its compressed bytes", () => {
  const trial = new Trial("deep");
  const map = new Uint8Array(1_000_000).fill(255).fill(0, 400_000, 600_000);
  trial.operator.topics.subscribe("map");
  publish(trial, "map", map);
  expect(same(since(trial.runTo(6).operator, "map", 0)[0]?.data, map)).toBe(true);
});

test("large values that keep coming on a fast, lossy link are each finished", () => {
  const trial = new Trial({ rate_kbps: 8000, delay_ms: 150, loss_percent: 10 }, { camera: undefined });
  trial.operator.topics.subscribe("cloud");
  publishEvery(trial, "cloud", 100_000, 100);
  expect(since(trial.runTo(30).operator, "cloud", 10).length).toBeGreaterThan(30);
});

test("a restart of either end brings the topics back", () => {
  const trial = new Trial({}, { camera: undefined });
  trial.operator.topics.subscribe("map");
  publish(trial, "map", noise(5000));
  publishDown(trial, "goal", noise(9));
  trial.runTo(3).robot.kill();
  trial.robot = trial.sim.startRobot();
  trial.robot.topics.subscribe("goal");
  publish(trial, "other", noise(1));
  publish(trial, "map", noise(5000, 2));
  expect(since(trial.runTo(9).operator, "map", 0).map(({ data }) => data[0])).toEqual([noise(1)[0], noise(1, 2)[0]]);
  expect(same(since(trial.robot, "goal", 0)[0]?.data, noise(9))).toBe(true);
  trial.operator.kill();
  trial.operator = trial.sim.startOperator();
  trial.operator.topics.subscribe("map");
  expect(same(since(trial.runTo(15).operator, "map", 0)[0]?.data, noise(5000, 2))).toBe(true);
});

test("what was published for one robot does not reach another", () => {
  const trial = new Trial({}, { camera: undefined });
  trial.robot.topics.subscribe("goal");
  publishDown(trial, "goal", noise(9), "another");
  expect(trial.runTo(5).robot.topics.advertised).toEqual([]);
  expect(() => publishDown(trial, "goal", noise(9), "another")).toThrow(/names no robot/);
});

test("a value never arrives under the description of another type", () => {
  const trial = new Trial("deep", { camera: undefined });
  trial.operator.topics.subscribe("pose");
  for (let i = 0; i < 200; i++) {
    const type = Math.floor(i / 20);
    publish(trial.runTo(i / 5), "pose", Uint8Array.of(type), { ...CDR, schemaName: `v${type}` });
  }
  const pairs = since(trial.runTo(45).operator, "pose", 0).map(({ data, schemaName }) => `${data[0]} ${schemaName}`);
  expect([...new Set(pairs)]).toEqual(Array.from({ length: 10 }, (_, type) => `${type} v${type}`));
});

test("the lower of the robot's and the subscriber's rates holds, and low-bandwidth mode lowers it", () => {
  const trial = new Trial({}, { camera: undefined });
  const topics = { ruled: { maxHz: 5 }, kept: { lowBandwidth: "keep" } };
  trial.robot.configureTopics(rules(topics));
  const subscribers = { ruled: { minIntervalMs: 100 }, asked: { minIntervalMs: 500 }, kept: {} };
  for (const [topic, limits] of Object.entries(subscribers)) {
    trial.operator.topics.subscribe(topic, limits);
    publishEvery(trial, topic, 100, 50);
  }
  const rates = (fromS) =>
    Object.keys(subscribers).map((topic) => Math.round(since(trial.operator, topic, fromS).length / 10));
  trial.runTo(15);
  expect(rates(5)).toEqual([5, 2, 20]);
  trial.robot.configureTopics(rules(topics, { mode: "on" }));
  trial.runTo(30);
  expect(rates(20)).toEqual([1, 1, 20]);
});

describe("weights", () => {
  function shares(weights, camera) {
    const trial = new Trial({ rate_kbps: 1000 }, { camera });
    trial.robot.configureTopics(rules(Object.fromEntries(weights.map((weight, i) => [`t${i}`, { weight }]))));
    for (const i of weights.keys()) {
      trial.operator.topics.subscribe(`t${i}`);
      publishEvery(trial, `t${i}`, 20_000, 100);
    }
    trial.runTo(40);
    const result = weights.map((_, i) => (since(trial.operator, `t${i}`, 10).length * 20_000) / (30 * 125_000));
    return result;
  }

  test("divide the link among topics", () => {
    const [heavy, light] = shares([3, 1], undefined);
    expect(heavy / light).toBeCloseTo(3, 0);
    expect(heavy + light).toBeGreaterThan(0.65);
  });

  test.each([
    [0.25, 0.13, 0.25],
    [1, 0.38, 0.52],
    [100, 0.55, 0.75],
  ])("of %f leave the pictures their share", (weight, least, most) => {
    const [share] = shares([weight], greedyCamera());
    expect(share).toBeGreaterThan(least);
    expect(share).toBeLessThan(most);
  });

  test("do not leave the link idle when the pictures need little", () => {
    const camera = greedyCamera();
    const modest = {
      ...camera,
      encode: (index, order) => ({ payloads: camera.encode(index, order).payloads.map((each) => each.subarray(0, 8)) }),
    };
    expect(shares([0.25], modest)[0]).toBeGreaterThan(0.55);
  });
});

test("large values to the robot do not hold up its commands", () => {
  const agesMs = [false, true].map((loaded) => {
    const trial = new Trial("weak", { camera: undefined });
    trial.robot.topics.subscribe("map");
    if (loaded) publishEvery(trial, "map", 100_000, 1000, publishDown);
    trial.runTo(3).sim.scheduler.every(100, () => command(trial, "steer", trial.sim.nowMs));
    expect(since(trial.runTo(40).robot, "map", 0).length > 3).toBe(loaded);
    return percentile(
      eventsOf(trial.robot, "command").map(({ atMs, value }) => atMs - value),
      0.95,
    );
  });
  expect(agesMs[1]).toBeLessThan(agesMs[0] + 40);
});

test("a topic that stops is reported as stalled, with no subscriber", () => {
  const trial = new Trial({}, { camera: undefined });
  const stop = publishEvery(trial, "scan", 10, 100);
  trial.runTo(3);
  stop();
  publish(trial.runTo(6), "scan", noise(10));
  expect(trial.runTo(6.3).operator.findings).toMatchObject([
    { type: "stall", kind: "topic", name: "scan" },
    { type: "resumed", kind: "topic", name: "scan" },
  ]);
});

test("a restarted robot's first value ends a stall, with no subscriber", () => {
  const trial = new Trial({}, { camera: undefined });
  const stop = publishEvery(trial, "scan", 10, 100);
  trial.runTo(3);
  stop();
  trial.runTo(5).robot.kill();
  trial.robot = trial.sim.startRobot();
  expect(trial.runTo(9).operator.findings).toMatchObject([{ type: "stall" }]);
  publishEvery(trial, "scan", 10, 100);
  expect(trial.runTo(10).operator.findings.slice(1)).toMatchObject([
    { type: "resumed", kind: "topic", name: "scan", silenceMs: expect.closeTo(6100, -3) },
  ]);
});
