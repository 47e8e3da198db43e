import { percentile, seededRandom, walkthroughCamera } from "@emberlink/sim";
import { expect, test } from "vitest";
import { fastCrypto } from "../../../sim/src/testing/fast-crypto.js";
import { randomLink, Trial } from "../../../sim/src/testing/trial.js";
import { VirtualDriver } from "../../../sim/src/world/virtual-driver.js";
import { RECORDS } from "../record-formats.js";
import { hex } from "../wire/bytes.js";
import { PacketWriter, readPacket } from "../wire/packet.js";
import { PathMeasurement } from "./path-measurement.js";
import { Prober } from "./prober.js";
import { checkReachability } from "./reachability.js";

const DOCTOR = { host: "doctor", port: 1 };

/** A simulation draws its key first. */
function keyOf(seed) {
  const random = seededRandom(seed);
  return Uint8Array.from({ length: 32 }, () => random() * 256);
}

/** Starts a measurement on the robot's side of the trial's radio. Its events appear in the result, by type. */
function startProbe({ sim }, key = keyOf(1)) {
  const found = {};
  function* script(context) {
    found.reachability = yield* checkReachability(context);
    if (found.reachability.type === "reachable") yield* new PathMeasurement(context, found.reachability).run();
    found.done = true;
  }
  const addresses = [{ host: "operator-0", port: 5600 }];
  const host = new VirtualDriver({
    scheduler: sim.scheduler,
    clock: {},
    create: (nowMs) => new Prober({ crypto: fastCrypto, key, addresses, script }, nowMs),
    onTransmit: ({ to, datagram }) => sim.radio.send({ direction: "up", from: DOCTOR, to, bytes: datagram }),
    onEvent: (event) => Object.assign(found, { [event.type]: event }),
  });
  sim.radio.listen(DOCTOR, (bytes, from) => host.deliver(bytes, from));
  host.act(() => {});
  return found;
}

function finish({ sim }, found) {
  expect(sim.timeUntil(() => found.done, 60_000)).toBeLessThan(60_000);
  return found;
}

function withoutRobot(link, seed = 1) {
  const trial = new Trial(link, { seed });
  trial.robot.kill();
  return trial.runTo(3);
}

test.for([
  [{ type: "probe", number: 300, fullEcho: true, paddingBytes: 2 }, "3fac02010000"],
  [{ type: "echo", number: 1, arrivedAtUs: 128, count: 2, robot: { link: "lost" }, paddingBytes: 1 }, "3e018001020100"],
  [
    {
      ...{ type: "echo", number: 1, arrivedAtUs: 5, count: 2, paddingBytes: 0 },
      robot: { link: "up", rung: 8, roundTripMs: 40, loss: 0.1, camera: "live", oldKey: false },
    },
    "3e010502025028140100",
  ],
])("a record's bytes never change: %j", ([record, bytes]) => {
  const packet = new PacketWriter(RECORDS, 100);
  packet.add(record);
  expect([hex(packet.finish()), readPacket(RECORDS, packet.finish())]).toEqual([bytes, [record]]);
});

test.for([1, 3, 5, 7])("random link %i is measured accurately, and its loss is not taken for a narrow path", (seed) => {
  const link = randomLink(seed);
  const trial = withoutRobot(link, seed);
  const { round_trip, loss, datagram, capacity } = finish(trial, startProbe(trial, keyOf(seed)));
  expect(Math.abs(round_trip.medianMs - 2 * link.delay_ms - (2 * 76 * 8) / link.rate_kbps)).toBeLessThan(5);
  expect(Math.abs(1 - Math.sqrt(1 - loss.lost / loss.sent) - link.loss_percent / 100)).toBeLessThan(0.1);
  expect([datagram.bytes, capacity.kbps / link.rate_kbps]).toEqual([1232, expect.closeTo(1, 1)]);
});

test("pings cause no loss on a link of 15 kbps", () => {
  const trial = withoutRobot({ rate_kbps: 15 });
  expect(finish(trial, startProbe(trial)).loss.lost).toBe(0);
});

test.for([
  ["up", 900, 900],
  ["down", 1231, 1231],
  ["up", 351, undefined],
])("a path that drops what goes %s with over %i bytes is detected in spite of loss", ([narrow, limit, bytes]) => {
  const trial = withoutRobot({ loss_percent: 10 });
  trial.sim.radio.fault = (datagram) =>
    datagram.direction === narrow && datagram.bytes.length > limit ? [] : [datagram];
  expect(finish(trial, startProbe(trial)).datagram).toEqual({ type: "datagram", bytes });
});

test("an outage partway is not taken for a narrow path, and another key gets silence", () => {
  const trial = withoutRobot({});
  expect(finish(trial, startProbe(trial, keyOf(2)))).toEqual({ reachability: { type: "silence" }, done: true });
  const found = startProbe(trial);
  trial.sim.radio.fault = (datagram) => (found.loss ? [] : [datagram]);
  expect(Object.keys(finish(trial, found)).sort()).toEqual(["cut_off", "done", "loss", "reachability", "round_trip"]);
});

test("a stall of two seconds is neither loss nor a narrow path", () => {
  const trial = withoutRobot({});
  const found = startProbe(trial);
  trial.sim.radio.fault = (datagram) => [{ ...datagram, lateMs: found.loss && datagram.direction === "up" ? 2000 : 0 }];
  expect(finish(trial, found)).toMatchObject({ loss: { lost: 0 }, datagram: { bytes: 1232 } });
});

test("no echo is larger than its probe, and a replayed probe gets none", () => {
  const trial = withoutRobot({});
  const bytes = { up: [], down: [] };
  trial.sim.radio.fault = (datagram) => {
    if (datagram.bytes[0] === 3) bytes[datagram.direction].push(datagram.bytes.length);
    return datagram.direction === "up" ? [datagram, { ...datagram, lateMs: 1 }] : [datagram];
  };
  finish(trial, startProbe(trial));
  expect(bytes.down.map((length, i) => length <= bytes.up[i])).toEqual(bytes.up.map(() => true));
});

test.for(["weak", "deep"])("on %s a running robot keeps its link, its alerts and its picture", (link) => {
  const [probed, alone] = [0, 1].map(() =>
    new Trial(link, { seed: 2, camera: walkthroughCamera() }).raiseAlerts(8, 18).runTo(8),
  );
  const { instance } = probed.operator.endpoint;
  const found = startProbe(probed, keyOf(2));
  const ages = [probed, alone].map((trial) => trial.pictureAgesMs(8, 23));

  expect(finish(probed, found)).toMatchObject({
    reachability: { robot: { link: "up", camera: "live" } },
    capacity: {},
  });
  expect(probed.operator.endpoint.instance).toBe(instance);
  expect(probed.operator.events.filter(({ type }) => type === "clash")).toEqual([]);
  expect(Math.max(...probed.alertLatenciesMs())).toBeLessThan(700);
  expect(percentile(ages[0], 0.5)).toBeLessThan(1.15 * percentile(ages[1], 0.5));
  expect(percentile(ages[0], 0.95)).toBeLessThan(1.3 * percentile(ages[1], 0.95));
});

test("a probe outlives the robot's restart", () => {
  const trial = new Trial("good", { camera: undefined }).runTo(1);
  const found = startProbe(trial);
  trial.runTo(1.2).robot.kill();
  trial.sim.startRobot();
  expect(finish(trial, found).loss.lost).toBe(0);
});
