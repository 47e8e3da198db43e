import * as field from "../wire/fields.js";

/** One of the robot's ways to the operator, such as a radio. */
export interface PathSettings {
  readonly name: string;
  /** It carries only probes and urgent records while another path serves. */
  readonly backup?: boolean | undefined;
  /** The most that either end sends on it. */
  readonly maxKbps?: number | undefined;
}

/** The one path of a robot that leaves the choice of interface to the system. */
export const DEFAULT_PATH: PathSettings = { name: "default" };
/** This holds the lowest rung, with its headroom. */
export const MIN_PATH_KBPS = 12;

/** An "active" path is chosen for pixels. An "idle" one works, but carries only probes and urgent records. */
export const PATH_STATES = ["down", "idle", "active"] as const;

/** The robot's measurements of a path, which the operator cannot make itself. */
export const PATH_MEASUREMENTS = {
  state: field.oneOf(PATH_STATES, () => "down" as const),
  rung: field.fixedPoint(field.varint, 10),
  roundTripMs: field.fixedPoint(field.varint, 1),
  queueDelayMs: field.fixedPoint(field.varint, 1),
  /** From 0 to 1. */
  loss: field.fixedPoint(field.u8, 200, 1),
  maxDatagramBytes: field.varint,
  /** This and the next count the robot's whole run, with IP and UDP headers. */
  sentBytes: field.varint,
  receivedBytes: field.varint,
};
export type PathMeasurements = field.Values<typeof PATH_MEASUREMENTS>;

export type PathView = PathSettings & PathMeasurements;

export function viewOf({ name, backup, maxKbps }: PathSettings, measured: PathMeasurements): PathView {
  return { name, backup, maxKbps, ...measured };
}

export type LinkMeasurements = Pick<PathMeasurements, "rung" | "roundTripMs" | "queueDelayMs" | "loss">;

/** The link's rung is the sum over its active paths. Its other figures are those of the quickest of them. */
export function summarise(paths: readonly PathMeasurements[]): LinkMeasurements {
  const active = paths.filter(({ state }) => state === "active").sort((a, b) => a.roundTripMs - b.roundTripMs);
  const [first = paths[0]!, ...others] = active;
  const { roundTripMs, queueDelayMs, loss } = first;
  return { rung: others.reduce((sum, { rung }) => sum + rung, first.rung), roundTripMs, queueDelayMs, loss };
}
