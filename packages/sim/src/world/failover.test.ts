import {
  DEFAULT_TOPIC_RULES,
  IDLE_ALLOWANCE_MS,
  IP_UDP_BYTES,
  MAX_RECEIVERS,
  readFrame,
  withOldKey,
} from "@emberlink/protocol";
import { describe, expect, it, vi } from "vitest";
import { commandOf } from "../../../protocol/src/channels/mavlink/testing/frames.js";
import { answer, command, eventsOf, message, ROBOT, request, rulesOf } from "../testing/exchange.js";
import { FailoverTrial } from "../testing/failover.js";
import { NEW_KEY } from "../testing/key-change.js";
import { greedyCamera } from "./camera.js";

const SEEDS = [1, 2, 3, 4, 5];
/** The first byte of such a datagram. */
const INITIATION = 1;
const CDR = { encoding: "cdr" };

/** The robot has been on the first receiver for a while. */
function connected(link = {}, count = 2, options = {}) {
  const trial = new FailoverTrial(link, count, { camera: undefined, ...options });
  trial.sim.runFor(2000);
  expect(trial.robot.view).toMatchObject({ link: "up", receiver: 0 });
  return trial;
}

const moves = ({ robot }) => eventsOf(robot, "moved").map(({ from, to, closeReason }) => [from, to, closeReason]);
const stopAt = (operator) => operator.act(({ channels }, nowMs) => channels.stop(undefined, nowMs));
const heldStop = ({ robot }) => robot.endpoint.channels.commands.latch.held;
const releaseAt = (operator, stop) =>
  operator.act(({ channels }, madeAtMs) => channels.release(ROBOT, stop, { madeAtMs }, madeAtMs));

describe("choosing a receiver", () => {
  it("starts on the first, even if that is the furthest, and the others see no robot", () => {
    const trial = new FailoverTrial({}, 3, { camera: undefined });
    trial.sim.radio.fault = (datagram) => [{ ...datagram, lateMs: datagram.to.host === "operator-0" ? 300 : 0 }];
    trial.sim.runFor(5000);
    expect(trial.operators.map(({ view }) => view.link)).toEqual(["up", "waiting", "waiting"]);
  });

  it("starts on the last if the others are dead or have no address, which is no move", () => {
    const trial = new FailoverTrial({}, MAX_RECEIVERS, { camera: undefined });
    for (const operator of trial.operators.slice(0, -1)) operator.kill();
    trial.robot.act((endpoint) => endpoint.setAddresses([], 0, 0));
    expect(trial.timeUntilOn(MAX_RECEIVERS - 1)).toBeLessThan(1000);
    expect(moves(trial)).toEqual([]);
  });

  it.each(["good", "lte", "deep", "two-weak"])("on %s, finds the last of the most receivers within 3 s", (link) => {
    for (const seed of SEEDS) {
      const trial = connected(link, MAX_RECEIVERS, { seed });
      for (const operator of trial.operators.slice(0, -1)) operator.kill();
      expect(trial.timeUntilOn(MAX_RECEIVERS - 1)).toBeLessThan(3000);
    }
  });

  it.each(["shutdown", "key_revoked"])("moves within two round trips and a report after %s", (reason) => {
    const trial = connected();
    trial.operators[0].act((endpoint, nowMs) => endpoint.closeConnections(reason, nowMs));
    trial.operators[0].kill();
    expect(trial.timeUntilOn(1)).toBeLessThan(250);
    expect([moves(trial), trial.robot.view.closeReason]).toEqual([[[0, 1, reason]], undefined]);
  });

  it.each(["deep", "two-weak"])("on %s, stays through outages, even one that ends the connection", (link) => {
    for (const seed of SEEDS.slice(0, 2)) {
      const trial = connected(link, 3, { seed });
      for (const outageMs of [700, 900, 1100, 1400, 2100, 5000, 31_000]) {
        trial.isolate(0, 1, 2);
        trial.sim.runFor(outageMs);
        trial.isolate();
        trial.sim.runFor(2000);
      }
      expect([moves(trial), trial.robot.view.link]).toEqual([[], "up"]);
    }
  });

  it("stays when a stalled radio delivers many responses at once", () => {
    const trial = connected();
    const endMs = trial.sim.nowMs + 3000;
    const lateMs = (to) => Math.max(0, endMs - trial.sim.nowMs + (to.host === "operator-0" ? 200 : 0));
    trial.sim.radio.fault = (datagram) => [
      { ...datagram, lateMs: datagram.direction === "up" ? lateMs(datagram.to) : 0 },
    ];
    trial.sim.runFor(6000);
    expect([moves(trial), trial.robot.view.link]).toEqual([[], "up"]);
  });

  it("does not move back when the first returns, not even after an outage", () => {
    const trial = connected();
    trial.operators[0].kill();
    trial.timeUntilOn(1);
    trial.start(0);
    trial.sim.runFor(3000);
    trial.isolate(0, 1);
    trial.sim.runFor(3000);
    trial.isolate();
    trial.sim.runFor(3000);
    expect([moves(trial), trial.operators[0].view.link]).toEqual([[[0, 1, undefined]], "waiting"]);
  });

  it("sends nothing to the others while connected, and in a long outage twice what one receiver costs", () => {
    const [one, most] = [1, MAX_RECEIVERS].map((count) => {
      const trial = connected("good", count);
      const handshakeBytes = (forMs) => {
        const send = vi.spyOn(trial.sim.radio, "send").mockClear();
        trial.sim.runFor(forMs);
        const initiations = send.mock.calls.filter(([{ bytes }]) => bytes[0] === INITIATION);
        return initiations.reduce((sum, [{ bytes }]) => sum + bytes.length + IP_UDP_BYTES, 0);
      };
      expect(handshakeBytes(3000)).toBe(0);
      trial.isolate(...trial.operators.keys());
      return { first: handshakeBytes(3000 + IDLE_ALLOWANCE_MS), later: handshakeBytes(14_000) };
    });
    expect(most.first).toBeLessThan(7000);
    expect(most.later / one.later).toBeCloseTo(2, 1);
  });

  it("moves every bonded path, and stays while any path reaches its receiver", () => {
    const trial = connected("two-weak");
    const isFirstRadio = ({ from, to }) => [from.host, to.host].sort().join() === "operator-0,robot-0";
    trial.sim.radio.fault = (datagram) => (isFirstRadio(datagram) ? [] : [datagram]);
    trial.sim.runFor(4000);
    expect([moves(trial), trial.robot.view.paths[0].state]).toEqual([[], "down"]);
    trial.operators[0].kill();
    trial.timeUntilOn(1);
    trial.sim.runFor(1000);
    const hosts = new Set();
    trial.sim.radio.fault = (datagram) => {
      if (datagram.direction === "up") hosts.add(datagram.to.host);
      return [datagram];
    };
    trial.sim.runFor(2000);
    expect([...hosts]).toEqual(["operator-1"]);
    expect(trial.robot.view.paths.map(({ state }) => state)).not.toContain("down");
  });

  it("reaches the same receiver at another of its addresses, and loses no message", () => {
    const trial = connected();
    const [operator] = trial.operators;
    const alias = (datagram) => ({ ...datagram, to: { ...datagram.to, host: "operator-0" } });
    trial.sim.radio.fault = (datagram) => {
      if (datagram.direction === "down") return [datagram];
      return datagram.to.host === "operator-1" ? [alias(datagram)] : [];
    };
    expect(trial.sim.timeUntil(() => trial.robot.view.receiver === 1, 5000)).toBeLessThan(5000);
    message({ operator }, "operator", 1, { madeAtMs: 0 });
    trial.sim.runFor(1000);
    expect([operator.view.link, eventsOf(trial.robot, "message").length]).toEqual(["up", 1]);
  });
});

describe("the receiver that was left", () => {
  it("learns why, even if it missed the close, and its packets are neither handled nor refused", () => {
    const trial = connected();
    const refused = trial.robot.endpoint.refused.total;
    trial.moveTo(1);
    command({ operator: trial.operators[0] }, "lights");
    trial.sim.runFor(1000);
    expect(trial.operators[0].view).toMatchObject({ link: "lost", closeReason: "moved" });
    expect([eventsOf(trial.robot, "command"), trial.robot.endpoint.refused.total]).toEqual([[], refused]);
  });

  it("has nothing handed over on the robot's return that it made before, and all that it makes after", () => {
    const rules = rulesOf({ dock: { budgetMs: 60_000 }, mavlink: { budgetMs: 60_000 } });
    const trial = connected({}, 2, { rules, mavlink: true });
    const { robot, sim } = trial;
    const [operator] = trial.operators;
    const frames = [];
    robot.onMavlink = (frame) => frames.push(frame);
    const act = (data, asked) => {
      command({ operator }, "dock", data);
      message({ operator }, "operator", data);
      answer(operator, { robot: ROBOT, id: asked }, data);
      const frame = readFrame(commandOf("COMPONENT_ARM_DISARM", 1));
      operator.act((_, nowMs) => operator.mavlink.offer(frame, nowMs, () => 0, nowMs));
    };
    const asked = [1, 2].map((data) => request({ robot }, "plan", data, 60_000));
    sim.runFor(500);
    trial.moveTo(1);
    act("before", asked[0]);
    trial.moveTo(0);
    sim.runFor(2000);
    const handed = () =>
      ["command", "message", "answer"].flatMap((type) => eventsOf(robot, type).map(({ value }) => value));
    expect([handed(), frames]).toEqual([[], []]);
    const outcomes = ["outcome", "message_outcome"].flatMap((type) =>
      eventsOf(operator, type).map(({ outcome }) => outcome),
    );
    expect(outcomes).toEqual(["expired", "missed"]);
    act("after", asked[1]);
    sim.runFor(1000);
    expect([handed(), frames.length]).toEqual([["after", "after", "after"], 1]);
  });

  it("cannot release a stop with a release from before the robot's return, however fresh", () => {
    const trial = connected();
    const stop = stopAt(trial.operators[0]);
    trial.sim.runFor(500);
    trial.moveTo(1);
    trial.sim.runFor(1000);
    releaseAt(trial.operators[0], stop);
    trial.sim.runFor(100);
    trial.operators[1].act((endpoint, nowMs) => endpoint.closeConnections("shutdown", nowMs));
    trial.operators[1].kill();
    expect(trial.timeUntilOn(0)).toBeLessThan(400);
    trial.sim.runFor(2000);
    expect([heldStop(trial), trial.operators[0].endpoint.channels.stops.current]).toEqual([
      stop,
      { id: stop, confirmed: true },
    ]);
  });

  it("stops the robot on its return with a stop that it was given meanwhile", () => {
    const trial = connected();
    trial.moveTo(1);
    trial.sim.runFor(1000);
    const stop = stopAt(trial.operators[0]);
    trial.sim.runFor(5000);
    expect(heldStop(trial)).toBeUndefined();
    trial.moveTo(0);
    expect(heldStop(trial)).toBe(stop);
  });

  it("learns on the robot's return of rules that were reset, and of a stall that ended", () => {
    const trial = connected({}, 2, { rules: rulesOf({ dock: { budgetMs: 5000 } }), topicRules: DEFAULT_TOPIC_RULES });
    const { robot, sim } = trial;
    const publishing = () => sim.scheduler.every(100, () => robot.publish("battery", sim.nowMs));
    const pause = publishing();
    sim.runFor(5000);
    pause();
    sim.runFor(3000);
    trial.moveTo(1);
    publishing();
    robot.act(({ channels }, nowMs) => channels.configure(rulesOf({}), nowMs));
    sim.runFor(1000);
    trial.moveTo(0);
    sim.runFor(1000);
    const [operator] = trial.operators;
    expect(operator.findings.flatMap(({ type, name }) => (name === "battery" ? type : []))).toEqual([
      "stall",
      "resumed",
    ]);
    expect(operator.endpoint.channels.commands.outbox.budgetMsOf("dock")).toBe(1000);
  });
});

describe("the new receiver", () => {
  it("gets each alert that was not confirmed as stored, with its id, and no other", () => {
    const trial = connected("deep");
    const { robot, sim, operators } = trial;
    const stored = robot.raiseAlert("stored");
    sim.runFor(2000);
    operators[0].storeAlert = () => {};
    const arrived = robot.raiseAlert("arrived");
    sim.runFor(10_000);
    operators[0].kill();
    const unsent = robot.raiseAlert("unsent");
    sim.runFor(6000);
    expect(operators.map(({ alerts }) => alerts.map(({ id }) => id))).toEqual([
      [stored, arrived],
      [arrived, unsent],
    ]);
    expect(robot.delivered).toEqual([stored, arrived, unsent]);
  });

  it("adopts the stop and can release it, which the first accepts on the robot's return", () => {
    const trial = connected();
    const [first, second] = trial.operators;
    const stop = stopAt(first);
    trial.sim.runFor(500);
    trial.moveTo(1);
    expect([heldStop(trial), second.endpoint.channels.stops.current]).toEqual([stop, { id: stop, confirmed: true }]);
    releaseAt(second, stop);
    trial.sim.runFor(500);
    trial.moveTo(0);
    trial.sim.runFor(500);
    expect([heldStop(trial), first.endpoint.channels.stops.current]).toEqual([undefined, undefined]);
  });

  it("may release that stop and give another, which the first adopts on the robot's return", () => {
    const trial = connected();
    const [first, second] = trial.operators;
    const released = stopAt(first);
    trial.sim.runFor(500);
    trial.moveTo(1);
    releaseAt(second, released);
    trial.sim.runFor(500);
    const stop = stopAt(second);
    trial.sim.runFor(500);
    trial.moveTo(0);
    trial.sim.runFor(5000);
    expect([heldStop(trial), first.endpoint.channels.stops.current]).toEqual([stop, { id: stop, confirmed: true }]);
    releaseAt(first, stop);
    trial.sim.runFor(500);
    expect([heldStop(trial), first.endpoint.channels.stops.current]).toEqual([undefined, undefined]);
  });

  it("drops a stop of which it is told only after the robot has said that it was released", () => {
    const trial = connected();
    const [first, second] = trial.operators;
    const stop = stopAt(first);
    trial.sim.runFor(500);
    releaseAt(first, stop);
    trial.sim.runFor(500);
    trial.moveTo(1);
    trial.sim.runFor(500);
    second.act(({ channels }, nowMs) => channels.stop(undefined, nowMs, stop));
    trial.sim.runFor(5000);
    expect([heldStop(trial), second.endpoint.channels.stops.current]).toEqual([undefined, undefined]);
  });

  it("finds the deadman tripped, and drives only with a press that began after the move", () => {
    const trial = connected({}, 2, { rules: rulesOf({ drive: { deadmanMs: 500 }, horn: {} }) });
    const { robot, sim, operators } = trial;
    command({ operator: operators[0] }, "drive", "first");
    sim.runFor(100);
    const cutAtMs = sim.nowMs;
    trial.moveTo(1);
    expect(eventsOf(robot, "failsafe").findLast(({ name }) => name === "drive").atMs - cutAtMs).toBeLessThan(500);
    sim.runFor(200);
    command({ operator: operators[1] }, "pan", "held", { heldMs: 1500 });
    command({ operator: operators[1] }, "drive", "pressed", { heldMs: 0 });
    sim.runFor(200);
    expect(eventsOf(robot, "command").map(({ value }) => value)).toEqual(["first", "pressed"]);
  });

  it("gets pictures, telemetry, topics, controls, rules and unconfirmed messages, and so does the first on the return", () => {
    const rules = rulesOf({ lights: { budgetMs: 3000, control: { kind: "switch" } } });
    const trial = connected({}, 2, { camera: greedyCamera(), rules });
    const { robot, sim, operators } = trial;
    robot.topics.subscribe("goal");
    for (const operator of operators) operator.topics.subscribe("scan");
    for (const [turn, receiver] of [1, 0, 1].entries()) {
      const operator = operators[receiver];
      const value = (madeAtMs) => ({ data: Uint8Array.of(turn), madeAtMs });
      trial.isolate(1 - receiver);
      robot.publish("battery", turn);
      robot.act(({ channels }, nowMs) => channels.publishTopic("scan", value(nowMs), CDR, nowMs));
      operator.act(({ channels }, nowMs) => channels.topicsFor(ROBOT).publish("goal", value(nowMs), CDR, nowMs));
      message({ robot }, "robot", turn);
      request({ robot }, "plan", turn, 10_000);
      trial.moveTo(receiver);
      sim.runFor(2500);
      const topics = [operator.topics.valuesOf("scan"), robot.topics.valuesOf("goal")].map((all) => all.at(-1).data[0]);
      const others = [operator.samples, eventsOf(operator, "message"), eventsOf(operator, "request")];
      expect([...topics, ...others.map((all) => all.at(-1).value)]).toEqual(Array(5).fill(turn));
      expect(operator.truePictureAgeMs).toBeLessThan(500);
      expect(operator.endpoint.channels.commands.outbox.budgetMsOf("lights")).toBe(3000);
      expect(eventsOf(operator, "controls").at(-1).declared).toEqual([["lights", { kind: "switch" }]]);
    }
    expect(operators.map((operator) => eventsOf(operator, "message").length)).toEqual([1, 2]);
  });
});

describe("a change of key", () => {
  function changing(...receivers) {
    const trial = connected();
    const key = withOldKey(NEW_KEY, trial.sim.key);
    for (const receiver of receivers) trial.operators[receiver].setKey(key);
    trial.robot.act((endpoint, nowMs) => endpoint.setKey(key, nowMs));
    trial.sim.runFor(5000);
    return trial;
  }

  it.each([[[0, 1]], [[1]]])(
    "moves no robot when receivers %j have the new key, and the second takes over",
    (receivers) => {
      const trial = changing(...receivers);
      expect([moves(trial), trial.robot.view.link, trial.operators[1].view.link]).toEqual([[], "up", "waiting"]);
      trial.operators[0].kill();
      expect(trial.timeUntilOn(1)).toBeLessThan(3000);
      expect(eventsOf(trial.operators[1], "old_key_retired")).toHaveLength(1);
    },
  );

  it("never uses the old key with another receiver", () => {
    const trial = changing(0);
    trial.operators[0].kill();
    expect(trial.timeUntilOn(1)).toBe(Number.POSITIVE_INFINITY);
  });
});
