import { DEFAULT_TOPIC_RULES } from "@emberlink/protocol";
import { describe, expect, test } from "vitest";
import { percentile } from "../percentile.js";
import { Trial } from "../testing/trial.js";

const TOPIC = { lowBandwidth: "cap", retentionS: 0, expected: false };
const SKEWED = { clock: { offsetMs: 9e8, driftPpm: 100 }, operatorClock: { offsetMs: 5e6 } };

function rules({ topics = {}, ...lowBandwidth } = {}) {
  return {
    ...DEFAULT_TOPIC_RULES,
    topics: new Map(Object.entries(topics).map(([name, rule]) => [name, { ...TOPIC, ...rule }])),
    lowBandwidth: { ...DEFAULT_TOPIC_RULES.lowBandwidth, ...lowBandwidth },
  };
}

/** Each value is the true time at which it was made, padded to `bytes` of JSON. Returns the function that ends it. */
function publish(trial, names, { hz = 10, bytes = 0 } = {}) {
  return trial.sim.scheduler.every(1000 / hz, () => {
    const json = JSON.stringify(String(trial.sim.nowMs).padStart(bytes - 2, "0"));
    trial.robot.act((endpoint, nowMs) => {
      for (const name of names) endpoint.channels.publish({ name, json, madeAtMs: nowMs }, nowMs);
    });
  });
}

const found = (trial, type) => trial.operator.findings.filter((finding) => finding.type === type);
const timesOf = (received, name) => received.filter((each) => each.name === name).map(({ value }) => Number(value));
const namesUpTo = (count) => Array.from({ length: count }, (_, i) => `sensor${i}`);

describe("stalls", () => {
  test.each([1, 2, 3])(
    "one during an outage is reported afterwards, dated within its uncertainty (seed %i)",
    (seed) => {
      const link = { delay_ms: 20, up: { delay_ms: 150 }, loss_percent: 10, outages: [{ at_s: 4, for_s: 20 }] };
      const trial = new Trial(link, { seed, ...SKEWED });
      publish(trial, ["battery"]);
      const end = publish(trial, ["pose"]);
      trial.runTo(6.05);
      end();
      trial.runTo(9.05).robot.publish("pose", 0);
      publish(trial, ["pose"]);
      expect(trial.runTo(23).operator.findings).toEqual([]);

      const { findings } = trial.runTo(30).operator;
      expect(findings).toMatchObject([
        { type: "stall", name: "pose", medianPeriodMs: 100, thresholdMs: 500 },
        { type: "resumed", name: "pose", silenceMs: 3050 },
      ]);
      for (const [i, trueMs] of [6000, 9050].entries()) {
        const { atMs, uncertaintyMs } = findings[i];
        expect(Math.abs(atMs - SKEWED.operatorClock.offsetMs - trueMs)).toBeLessThanOrEqual(uncertaintyMs);
        expect(uncertaintyMs).toBeLessThan(400);
      }
    },
  );

  test("the mode's ceiling and a stopped picture are not stalls", () => {
    const trial = new Trial({}, { topicRules: rules({ mode: "on", datapointMaxHz: 0.1, camera: "stop" }) });
    publish(trial, ["pose"]);
    expect(trial.runTo(25).operator.findings).toMatchObject([{ type: "low_bandwidth" }]);
  });

  test("a camera stalls too", () => {
    const trial = new Trial({});
    trial.runTo(3).robot.cameraPaused = true;
    trial.runTo(5).robot.cameraPaused = false;
    expect(trial.runTo(6).operator.findings).toMatchObject([
      { type: "stall", kind: "camera", name: "camera" },
      { type: "resumed", kind: "camera", name: "camera" },
    ]);
  });
});

describe("low-bandwidth mode", () => {
  test("100 names of 200 bytes at 10 Hz on 30 kbps enter it unaided, and leave once the link is good", () => {
    const link = { rate_kbps: 30, steps: [{ at_s: 90, rate_kbps: 10_000 }] };
    const trial = new Trial(link, { camera: undefined });
    publish(trial, namesUpTo(100), { bytes: 200 });
    expect(trial.runTo(90).operator.view.state.lowBandwidth).toBe(true);
    expect(trial.runTo(200).operator.view.state.lowBandwidth).toBe(false);

    expect(trial.operator.findings).toMatchObject([
      { type: "low_bandwidth", active: true, reason: "dwell" },
      { type: "low_bandwidth", active: false, reason: "calm" },
    ]);
    const [enteredS, leftS] = trial.operator.findings.map(({ atMs }) => atMs / 1000);
    console.info(
      `entered after ${enteredS.toFixed(1)} s, and left ${(leftS - 90).toFixed(1)} s after the link was good`,
    );
    expect(enteredS).toBeLessThan(20);
    expect(leftS).toBeGreaterThan(90 + 60);
  });

  test("a queue in the network enters it by lag", () => {
    const link = { rate_kbps: 50, queue_ms: 10_000 };
    const trial = new Trial(link, { camera: undefined, pinnedRung: 30 });
    publish(trial, namesUpTo(5), { bytes: 200 });
    expect(trial.runTo(30).robot.view.lowBandwidth).toBe(true);
    expect(trial.runTo(50).operator.findings[0]).toMatchObject({ type: "low_bandwidth", active: true, reason: "lag" });
  });

  test.each([
    ["deep", "deep"],
    ["a long outage", { outages: [{ at_s: 3, for_s: 30 }] }],
  ])("%s with little telemetry does not enter it", (_, link) => {
    const trial = new Trial(link);
    publish(trial, namesUpTo(3));
    expect(trial.runTo(50).operator.findings).toEqual([]);
  });

  test("an outage does not end it, and time under its own ceiling does not prolong it", () => {
    const link = { rate_kbps: 30, steps: [{ at_s: 20, rate_kbps: 1000 }], outages: [{ at_s: 20, for_s: 40 }] };
    const trial = new Trial(link, { camera: undefined, topicRules: rules({ exitAfterS: 10, datapointMaxHz: 0.2 }) });
    const end = publish(trial, namesUpTo(60), { bytes: 200 });
    trial.runTo(20);
    end();
    publish(trial, ["fast"]);
    publish(trial, ["slow1", "slow2", "slow3"], { hz: 0.3 });
    expect([trial.runTo(65).robot.view.lowBandwidth, trial.runTo(80).robot.view.lowBandwidth]).toEqual([true, false]);
  });

  test("each name keeps to the ceiling with its newest value, except one marked keep", () => {
    const topicRules = rules({ mode: "on", datapointMaxHz: 0.5, topics: { battery: { lowBandwidth: "keep" } } });
    const trial = new Trial({}, { camera: undefined, topicRules });
    publish(trial, ["pose", "battery"]);
    const { samples } = trial.runTo(2).runTo(12).operator;
    const late = samples.filter(({ atMs }) => atMs > 2000);
    expect([timesOf(late, "pose").length, timesOf(late, "battery").length]).toEqual([5, 100]);
    expect(Math.max(...late.map(({ atMs, value }) => atMs - value))).toBeLessThan(200);
  });

  test.each([50, 300])("reduce caps the picture at %i kbps, until the mode ends", (cameraBitrateKbps) => {
    const trial = new Trial({ rate_kbps: 2000 });
    trial.runTo(4).robot.configureTopics(rules({ mode: "on", cameraBitrateKbps }));
    const heartbeatsKbps = 3;
    const { sentKbps } = trial.traffic(5, 15);
    expect(sentKbps).toBeLessThan(cameraBitrateKbps + heartbeatsKbps);
    expect(sentKbps).toBeGreaterThan(0.8 * cameraBitrateKbps);
    expect(trial.operator.truePictureAgeMs).toBeLessThan(400);
    trial.robot.configureTopics(rules());
    expect(trial.traffic(18, 20).sentKbps).toBeGreaterThan(1000);
  });

  test("stop holds the picture, which ages, while alerts go on", () => {
    const trial = new Trial({}).raiseAlerts(4, 8);
    trial.runTo(3).robot.configureTopics(rules({ mode: "on", camera: "stop" }));
    expect(trial.traffic(4, 10).sentKbps).toBeLessThan(5);
    expect(trial.operator.pictureAge.ageMs).toBeGreaterThan(6500);
    expect(Math.max(...trial.alertLatenciesMs())).toBeLessThan(100);
    trial.robot.configureTopics(rules({ mode: "off", camera: "stop" }));
    expect(trial.runTo(11).operator.truePictureAgeMs).toBeLessThan(400);
  });
});

describe("backfill", () => {
  const topics = { pose: { retentionS: 600 } };

  test.each([1, 2, 3])("fills in, once each, what loss and an outage held back, beside a picture (seed %i)", (seed) => {
    const link = { loss_percent: 10, jitter_ms: 30, outages: [{ at_s: 5, for_s: 15 }] };
    const trial = new Trial(link, { seed, topicRules: rules({ topics }), ...SKEWED });
    const made = [];
    const ends = [
      publish(trial, ["pose", "battery"]),
      trial.sim.scheduler.every(100, () => made.push(trial.sim.nowMs)),
    ];
    trial.runTo(25.05);
    for (const end of ends) end();
    const { samples, backfill } = trial.runTo(40).operator;

    const current = timesOf(samples, "pose");
    expect([...current, ...timesOf(backfill, "pose")].toSorted((a, b) => a - b)).toEqual(made);
    expect(current).toEqual(current.toSorted((a, b) => a - b));
    expect(Math.max(...samples.map(({ atMs, value }) => atMs - value))).toBeLessThan(1500);
    expect(timesOf(backfill, "battery")).toEqual([]);
    expect(backfill.filter(({ atMs, value, ageMaxMs }) => ageMaxMs < atMs - value)).toEqual([]);
    expect(Math.max(...backfill.map(({ atMs, value, ageMs }) => Math.abs(atMs - value - ageMs)))).toBeLessThan(100);
  });

  test("repeats nothing that arrived while only the reports were lost", () => {
    const trial = new Trial({ down: { outages: [{ at_s: 3, for_s: 4 }] } }, { topicRules: rules({ topics }) });
    publish(trial, ["pose"]);
    const { samples, backfill } = trial.runTo(15).operator;
    const times = timesOf([...samples, ...backfill], "pose");
    expect(new Set(times).size).toBe(times.length);
    expect(times.length).toBeGreaterThanOrEqual(148);
  });

  test("pauses in the mode, for keep names too, and then fills in what the ceiling held back", () => {
    const both = { ...topics, battery: { retentionS: 600, lowBandwidth: "keep" } };
    const link = { outages: [{ at_s: 2, for_s: 3 }] };
    const trial = new Trial(link, { camera: undefined, topicRules: rules({ topics: both, mode: "on" }) });
    publish(trial, ["pose", "battery"]);
    expect(trial.runTo(15).operator.backfill).toEqual([]);
    trial.robot.configureTopics(rules({ topics: both }));
    const { samples, backfill } = trial.runTo(18).operator;
    for (const name of ["pose", "battery"]) {
      expect(timesOf([...samples, ...backfill], name).filter((ms) => ms > 0 && ms <= 15_000)).toHaveLength(150);
    }
  });

  test("drops what is past its retention, and reports how much", () => {
    const link = { outages: [{ at_s: 2, for_s: 10 }] };
    const trial = new Trial(link, { camera: undefined, topicRules: rules({ topics: { pose: { retentionS: 3 } } }) });
    let made = 0;
    const ends = [publish(trial, ["pose"]), trial.sim.scheduler.every(100, () => made++)];
    trial.runTo(14);
    for (const end of ends) end();
    const { samples, backfill } = trial.runTo(30).operator;
    expect(Math.min(...timesOf(backfill, "pose").filter((ms) => ms > 2000))).toBeGreaterThan(9000);
    const dropped = found(trial, "backfill_dropped").reduce((sum, { count }) => sum + count, 0);
    expect(samples.length + backfill.length + dropped).toBeGreaterThanOrEqual(made);
    expect(dropped).toBeLessThan(80);
  });

  test("leaves the picture and alerts on deep much as they were", () => {
    // A tenth of the alerts are lost at first, so one run's median is mostly chance.
    const measure = (retentionS) => {
      const runs = [1, 2, 3, 4].map((seed) => {
        const trial = new Trial("deep", { seed, topicRules: rules({ topics: { pose: { retentionS } } }) });
        trial.runTo(4).robot.act((endpoint, nowMs) => {
          for (let i = 0; i < 1000; i++)
            endpoint.channels.publish({ name: "pose", json: "1".repeat(60), madeAtMs: nowMs }, nowMs);
        });
        const agesMs = trial.raiseAlerts(5, 29).pictureAgesMs(5, 30);
        return { agesMs, alertsMs: trial.alertLatenciesMs(), filled: [trial.operator.backfill.length] };
      });
      return (key) =>
        percentile(
          runs.flatMap((run) => run[key]),
          0.5,
        );
    };
    const [without, filling] = [measure(0), measure(600)];
    expect(filling("filled")).toBeGreaterThan(30);
    expect(filling("agesMs")).toBeLessThan(1.15 * without("agesMs"));
    expect(filling("alertsMs")).toBeLessThan(without("alertsMs") + 20);
  });
});

describe("after a restart", () => {
  const restartOperator = (trial) => {
    trial.operator.kill();
    trial.operator = trial.sim.startOperator();
  };
  const restartRobot = (trial, options = {}) => {
    trial.robot.kill();
    trial.robot = trial.sim.startRobot(options);
  };
  const summary = (trial) => trial.operator.findings.map(({ type, name }) => [type, name].join(" ").trim()).sort();

  test("an operator is told what still holds, with its first date, and nothing that has ended", () => {
    const topicRules = rules({ mode: "on", topics: { gas: { expected: true }, late: { expected: true } } });
    const trial = new Trial({ loss_percent: 10 }, { topicRules });
    const end = publish(trial, ["pose", "tilt"]);
    trial.runTo(3.05).robot.cameraPaused = true;
    end();
    publish(trial.runTo(10), ["tilt", "late"]);
    restartOperator(trial.runTo(53));

    expect(summary(trial.runTo(65))).toEqual(["low_bandwidth", "never_seen gas", "stall camera", "stall pose"]);
    const { atMs, uncertaintyMs } = found(trial, "stall").find(({ name }) => name === "pose");
    expect(Math.abs(atMs - 3000)).toBeLessThanOrEqual(uncertaintyMs);
  });

  test("a finding that the earlier operator never got is reported once", () => {
    const trial = new Trial({}, { camera: undefined });
    const end = publish(trial, ["pose"]);
    trial.runTo(3).operator.kill();
    end();
    trial.robot.configureTopics(rules({ mode: "on" }));
    trial.runTo(6).operator = trial.sim.startOperator();
    expect(summary(trial.runTo(15))).toEqual(["low_bandwidth", "stall pose"]);
  });

  test("a sensor that the robot's earlier run had, and this one lacks, is never seen", () => {
    const trial = new Trial({ loss_percent: 10 }, { camera: undefined });
    const end = publish(trial, ["pose"]);
    publish(trial, ["tilt"]);
    restartRobot(trial.runTo(3));
    end();
    // New rules do not make it any less expected.
    trial.runTo(6).robot.configureTopics(rules());
    expect(summary(trial.runTo(15))).toEqual(["never_seen pose"]);
    restartOperator(trial);
    expect(summary(trial.runTo(25))).toEqual(["never_seen pose"]);
  });

  test("so is each of as many names as a robot may have", () => {
    const trial = new Trial({}, { camera: undefined });
    for (const name of namesUpTo(256)) trial.robot.publish(name.padEnd(32, "x"), 0);
    restartRobot(trial.runTo(3));
    expect(found(trial.runTo(20), "never_seen")).toHaveLength(256);
  });

  test("a stream that gave frames in the earlier run, and gives none now, is stalled", () => {
    const streams = new Map([["camera", {}]]);
    const trial = new Trial({}, { streams });
    restartRobot(trial.runTo(3), { streams });
    expect(summary(trial.runTo(12))).toEqual(["never_seen camera"]);
    expect(trial.operator.view.state.camera).toBe("stalled");
  });

  test("a stall from the robot's earlier run ends when the new run updates that topic, and not before", () => {
    const trial = new Trial({}, { camera: undefined });
    const end = publish(trial, ["pose"]);
    trial.runTo(3.05);
    end();
    restartRobot(trial.runTo(6));
    expect(summary(trial.runTo(9))).toEqual(["stall pose"]);
    trial.robot.publish("pose", 0);
    expect(summary(trial.runTo(20))).toEqual(["resumed pose", "stall pose"]);
    expect(found(trial, "resumed")[0].silenceMs).toBeCloseTo(6000, -2);
  });

  test("another robot with the same key is not expected to have the first one's sensors", () => {
    const trial = new Trial({}, { camera: undefined });
    trial.robot.publish("pose", 0);
    restartRobot(trial.runTo(3), { name: "twin" });
    expect([trial.runTo(15).operator.view.robot, summary(trial)]).toEqual(["twin", []]);
  });
});
