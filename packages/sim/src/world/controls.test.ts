import { describe, expect, it } from "vitest";
import { command, cut, eventsOf, ROBOT, restore, rulesOf } from "../testing/exchange.js";
import { Trial } from "../testing/trial.js";

const COMMANDS = {
  light: { duringStop: true, control: { kind: "switch" } },
  head: { duringStop: true, control: { kind: "pad" } },
  winch: { control: { kind: "pad" } },
};
const start = (commands = COMMANDS, link = {}) =>
  new Trial(link, { camera: undefined, rules: rulesOf(commands) }).runTo(3);
const stop = (trial) => trial.operator.act(({ channels }, nowMs) => channels.stop(ROBOT, nowMs));
const configure = (trial, commands) =>
  trial.robot.act(({ channels }, nowMs) => channels.configure(rulesOf(commands), nowMs));
const refuse = (trial, refusal) => trial.robot.act(({ channels }, nowMs) => channels.refusals.add(refusal, nowMs));
const ran = (trial) => eventsOf(trial.robot, "command").map(({ name }) => name);
const outcomes = (trial) => eventsOf(trial.operator, "outcome").map(({ outcome, reason }) => reason ?? outcome);
const trips = (trial) =>
  eventsOf(trial.robot, "failsafe").flatMap(({ name, reason }) => (reason === "startup" ? [] : `${name} ${reason}`));
const declared = (trial) => eventsOf(trial.operator, "controls").map((event) => event.declared?.map(([name]) => name));

function restartOperator(trial) {
  trial.operator.kill();
  trial.operator = trial.sim.startOperator();
}

describe("during a stop", () => {
  it("only a command with exactly a declared name runs, and drive never does", () => {
    const trial = start({ ...COMMANDS, Drive: { duringStop: true } });
    stop(trial);
    trial.runTo(4);
    for (const name of ["Light", "light ", "winch", "horn", "Drive", "drive", "light"]) command(trial, name);
    expect(ran(trial.runTo(5))).toEqual(["light"]);
    expect(outcomes(trial)).toEqual([...Array(6).fill("stopped"), "delivered"]);
  });

  it("the robot's rule decides, whatever the operator believes", () => {
    const trial = start();
    stop(trial);
    trial
      .runTo(4)
      .operator.endpoint.channels.commands.outbox.handleTerms(
        ["winch", "Light"].map((name) => [name, 1000, "", null, true]),
      );
    command(trial, "winch");
    command(trial, "Light");
    expect([ran(trial.runTo(5)), outcomes(trial)]).toEqual([[], ["stopped", "stopped"]]);
  });

  it("a declared command is not withdrawn or tripped, and a hold lasts through the stop and the release", () => {
    const trial = start();
    for (const name of ["light", "Light"]) command(trial, name);
    trial.sim.scheduler.every(100, () => {
      for (const name of ["head", "winch"]) command(trial, name, null, { heldMs: trial.sim.nowMs - 3000 });
    });
    command(trial.runTo(4), "light");
    const id = stop(trial);
    trial.runTo(5).operator.act(({ channels }, nowMs) => channels.release(ROBOT, id, { madeAtMs: nowMs }, nowMs));
    const of = (name) => eventsOf(trial.runTo(6).operator, "outcome").filter((event) => event.name === name);
    expect(new Set([...of("head"), ...of("light")].map(({ outcome }) => outcome))).toEqual(new Set(["delivered"]));
    expect(of("winch").at(-1).reason).toBe("failsafe");
    expect(trips(trial)).toEqual(["winch stop", "Light stop"]);
  });

  it("removing the flag trips the deadman and refuses the next command, before the operator has heard", () => {
    const trial = start();
    stop(trial);
    command(trial.runTo(4), "light");
    configure(trial.runTo(4.5), { ...COMMANDS, light: {} });
    command(trial, "light");
    expect(trips(trial)).toEqual(["light stop"]);
    expect(outcomes(trial.runTo(5))).toEqual(["delivered", "stopped"]);
  });

  it("removing the flag gives the stop again, which halts a command that has no deadman", () => {
    const trial = start({ head: { duringStop: true, deadmanMs: "off" } });
    const id = stop(trial);
    configure(trial.runTo(4), { head: { deadmanMs: "off" } });
    configure(trial.runTo(5), COMMANDS);
    expect(eventsOf(trial.runTo(6).robot, "stop")).toMatchObject([{ id }, { id }]);
  });
});

it("a lost link trips a switch, and a pad trips a second after its last command", () => {
  const trial = start();
  for (const name of ["light", "head"]) command(trial, name);
  expect(trips(trial.runTo(4.1))).toEqual(["head timeout"]);
  cut(trial);
  expect(trips(trial.runTo(6))).toEqual(["head timeout", "light link_lost"]);
});

describe("the controls", () => {
  it("reach each run of the operator once, follow a reload, and end with the robot's run", () => {
    const trial = start(COMMANDS, { loss_percent: 20 });
    cut(trial);
    restore(trial.runTo(40));
    expect(declared(trial.runTo(45))).toEqual([["light", "head", "winch"]]);
    for (const name of ["light", "winch", "head"]) configure(trial, { [name]: COMMANDS[name] });
    expect(declared(trial.runTo(50)).slice(1)).toEqual([["head"]]);
    restartOperator(trial);
    expect(declared(trial.runTo(55))).toEqual([["head"]]);
    trial.robot.kill();
    trial.sim.startRobot({ camera: undefined });
    expect(declared(trial.runTo(60))).toEqual([["head"], undefined]);
  });

  it("do not delay the first drive on a thin link, even at their largest", () => {
    const options = Array.from({ length: 16 }, () => ({ value: "v".repeat(64), label: "l".repeat(64) }));
    const firstDriveAtMs = (control) => {
      const rules = rulesOf(Object.fromEntries(Array.from({ length: 32 }, (_, i) => [`c${i}`, { control }])));
      const trial = new Trial("deep", { rules });
      trial.sim.scheduler.every(100, () => {
        if (trial.operator.endpoint.robot)
          command(trial, "drive", null, { pictureAgeMaxMs: trial.operator.pictureAge?.ageMaxMs });
      });
      return eventsOf(trial.runTo(20).robot, "command")[0].atMs;
    };
    expect(firstDriveAtMs({ kind: "choice", options })).toBe(firstDriveAtMs(undefined));
  });

  it("have states that do not stall, and that reach a restarted operator with their true age", () => {
    const trial = start();
    for (let i = 0; i < 30; i++)
      for (const name of ["light", "battery"]) trial.runTo(3 + i / 10).robot.publish(name, i);
    expect(trial.runTo(60).operator.findings).toMatchObject([{ type: "stall", name: "battery" }]);
    restartOperator(trial);
    const { value, ageMs } = trial.runTo(65).operator.samples.find(({ name }) => name === "light");
    expect([value, ageMs > 54_000]).toEqual([29, true]);
  });
});

describe("a refusal", () => {
  it("names the command by the operator's id, and is cut to 200 bytes", () => {
    const trial = start();
    const id = command(trial, "light");
    refuse(trial.runTo(4), { ...eventsOf(trial.robot, "command")[0], reason: "é".repeat(500) });
    expect(eventsOf(trial.runTo(5).operator, "refusal")).toMatchObject([
      { name: "light", id, reason: `${"é".repeat(98)}…` },
    ]);
  });

  it("is sent at most four times a second, and a flood keeps out neither another name nor its own last", () => {
    const trial = start();
    for (let i = 0; i < 500; i++)
      refuse(trial.runTo(3 + i / 100), { name: i === 100 ? "light" : "head", reason: `${i}` });
    const reasons = eventsOf(trial.runTo(10).operator, "refusal").map(({ reason }) => reason);
    expect(reasons.length).toBeLessThanOrEqual(21);
    expect([reasons.includes("100"), reasons.at(-1)]).toEqual([true, "499"]);
  });
});
