import { withOldKey } from "@emberlink/protocol";
import { command, eventsOf, rulesOf } from "./exchange.js";
import { Trial } from "./trial.js";

export const NEW_KEY = new Uint8Array(32).fill(9);
const COMMAND_INTERVAL_MS = 20;
const WINDOW_MS = 2000;

export interface KeyChangeFigures {
  /** From the robot's `setKey` until the operator has retired the old key. */
  readonly changeMs: number;
  /** The highest picture age, and the longest time between two commands, in the two seconds after the `setKey`. */
  readonly pictureAgeMs: number;
  readonly commandGapMs: number;
  readonly failsafes: number;
  readonly linkLost: boolean;
}

/** Drives at 50 Hz with video, and changes the key after ten seconds. Without `change` it measures the same window. */
export function measureKeyChange(link: string | object, seed: number, change: boolean): KeyChangeFigures {
  const rules = rulesOf({ drive: { budgetMs: 400, deadmanMs: 500, maxPictureAgeMs: "off" } });
  const trial = new Trial(link, { seed, rules }).runTo(8);
  const { sim, robot, operator } = trial;
  const key = withOldKey(NEW_KEY, sim.key);
  operator.setKey(key);
  sim.scheduler.every(COMMAND_INTERVAL_MS, () => command(trial, "drive"));
  const startMs = trial.runTo(10).sim.nowMs;
  if (change) robot.act((endpoint, nowMs) => endpoint.setKey(key, nowMs));
  const samples = sim.sample(WINDOW_MS, () => ({
    ageMs: operator.truePictureAgeMs,
    up: operator.view.link === "up" && robot.view.link === "up",
  }));
  const arrivals = eventsOf(robot, "command").flatMap(({ atMs }) => (atMs > startMs ? atMs : []));
  const gapsMs = [...arrivals, sim.nowMs].map((atMs, index) => atMs - (arrivals[index - 1] ?? startMs));
  return {
    changeMs: (eventsOf(operator, "old_key_retired")[0]?.atMs ?? Number.POSITIVE_INFINITY) - startMs,
    pictureAgeMs: Math.max(...samples.map(({ ageMs }) => ageMs)),
    commandGapMs: Math.max(...gapsMs),
    failsafes: eventsOf(robot, "failsafe").filter(({ atMs }) => atMs > startMs).length,
    linkLost: samples.some(({ up }) => !up),
  };
}
