import type { StatusEvent } from "@emberlink/link";
import { MAX_ROBOTS, RecentMap } from "@emberlink/protocol";

/** Statuses come every 250 ms, so this passes every fourth. */
const MIN_INTERVAL_MS = 875;

/** Passes a robot's status once a second, and whenever more than its measurements has changed. */
export class StatusThrottle {
  readonly #passed = new RecentMap<string | null, { readonly condition: string; readonly atMs: number }>(MAX_ROBOTS);

  passes(status: StatusEvent): boolean {
    const [last, condition] = [this.#passed.get(status.robot), conditionOf(status)];
    if (last?.condition === condition && status.monotonicMs - last.atMs < MIN_INTERVAL_MS) return false;
    this.#passed.set(status.robot, { condition, atMs: status.monotonicMs });
    return true;
  }
}

function conditionOf(status: StatusEvent): string {
  const { link, closeReason, camera, lowBandwidth, stop, failsafes, stateError, otherVersion, clash, robotKey } =
    status;
  const paths = status.paths.map(({ name, state }) => [name, state]);
  const streams = status.streams.map(({ name, camera, paused }) => [name, camera, paused]);
  const faults = [failsafes, stateError, otherVersion, clash];
  return JSON.stringify([link, closeReason, camera, lowBandwidth, stop, faults, robotKey, paths, streams]);
}
