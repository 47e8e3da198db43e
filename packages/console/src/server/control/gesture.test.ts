// The control lock between a simulated operator and the real endpoints, in virtual time.

import type { OutcomeEvent } from "@emberlink/link";
import { expect, test } from "vitest";
import { seededRandom } from "../../../../sim/src/random.js";
import { eventsOf, ROBOT, rulesOf } from "../../../../sim/src/testing/exchange.js";
import { Trial } from "../../../../sim/src/testing/trial.js";
import type { BackendControls } from "../backend.js";
import { ControlLock } from "./control-lock.js";

const CLIENT = { id: "ann" };

/** From 5 s on the operator holds a key, and presses it anew each time that `gesture` is raised. */
function drive(link: string | object, seed: number, rule: { budgetMs: number; deadmanMs: number }) {
  const trial = new Trial(link, { seed, rules: rulesOf({ drive: rule }), clock: { driftPpm: 50 } }).runTo(5);
  const { operator, sim } = trial;
  const controls: Pick<BackendControls, "commands" | "command"> = {
    commands: () => [{ name: "drive", stream: null, ...rule }],
    command: (robot, name, data, { heldMs }) =>
      operator.act(({ channels }, madeAtMs) => {
        const command = { name, json: JSON.stringify(data), madeAtMs, heldMs, pictureAgeMaxMsOf: () => 300 };
        return channels.command(robot, command, madeAtMs);
      }),
  };
  const controlLock = new ControlLock(controls as BackendControls, {
    nowMs: () => sim.nowMs,
    toMonotonicMs: (atMs) => atMs,
  });
  controlLock.take(CLIENT, ROBOT);
  const driving = { trial, gesture: 1, fault: () => controlLock.leasesFor(CLIENT)[0]!.faults[0] };
  let read = 0;
  sim.scheduler.every(10, (count) => {
    for (const event of operator.events.slice(read))
      if (event.type === "outcome") controlLock.motions.handleOutcome({ ...event, of: "command" } as OutcomeEvent);
    read = operator.events.length;
    if (count % 10 > 0) return;
    const { gesture } = driving;
    // The turn shows which gesture a command belongs to.
    const motion = { forward: 1, turn: gesture / 100 };
    controlLock.drive(CLIENT, {
      type: "drive",
      robot: ROBOT,
      gesture,
      ...motion,
      madeAtMs: sim.nowMs,
      pictureAgeMaxMs: 300,
    });
    controlLock.renewLease(CLIENT, ROBOT);
    controlLock.tick();
  });
  return driving;
}

test.each([
  { budgetMs: 1000, deadmanMs: 1000 },
  { budgetMs: 500, deadmanMs: 700 },
])("a key that is held for a minute on deep is never halted, with %j", (rule) => {
  const { trial, fault } = drive("deep", 1, rule);
  trial.runTo(65);
  expect(fault()).toBeUndefined();
  expect(eventsOf(trial.robot, "command").length).toBeGreaterThan(550);
});

test.each([1, 2])(
  "no gesture moves the robot again after a halt, in whichever direction and however long the cut (seed %d)",
  (seed) => {
    const random = seededRandom(seed);
    const link = { delay_ms: 5 + 100 * random(), loss_percent: 10 * random() };
    const driving = drive(link, seed, { budgetMs: 1000, deadmanMs: 1000 });
    const { sim, robot } = driving.trial;
    for (; driving.gesture <= 24; driving.gesture++) {
      sim.runFor(1000 + 100 * random());
      const direction = ["down", "up", undefined][driving.gesture % 3];
      sim.radio.fault = (datagram) => (!direction || datagram.direction === direction ? [] : [datagram]);
      sim.runFor(600 + 700 * random());
      sim.radio.fault = undefined;
      sim.runFor(2000);
    }

    const [halted, restarted] = [new Set<number>(), new Set<number>()];
    let moving = 0;
    for (const event of robot.events) {
      if (event.type !== "command" && event.type !== "failsafe") continue;
      const turn = event.type === "command" ? (event.value as { turn: number }).turn : 0;
      if (turn === 0 && moving !== 0) halted.add(moving);
      if (halted.has(turn)) restarted.add(turn);
      moving = turn;
    }
    expect(halted.size).toBeGreaterThan(8);
    expect([...restarted]).toEqual([]);
  },
);
