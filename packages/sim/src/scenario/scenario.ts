// A scenario as the library takes it. A file has the same keys in snake_case. Users keep these, so a key is never
// renamed, removed or given a new meaning. docs/simulate.md describes them.

import type { LinkPreset } from "../link/preset.js";
import type { TrafficModel, Trigger } from "../traffic/model.js";

/** "up" is from the robot to the site. */
export type Direction = "up" | "down";
export type Kind = "message" | "alert" | "telemetry" | "command" | "request";

export interface RobotGroup {
  /** 1 unless given. */
  readonly count?: number;
  readonly camera?: "walkthrough";
  readonly codec?: "ember" | "raw";
  readonly ladder?: "wide" | "classic";
}

/** How something crosses the link. */
export interface Carriage {
  readonly tag: string;
  /** "message" unless given. */
  readonly kind?: Kind;
  /** Of a message, which goes up unless told. Each other kind has its own. */
  readonly direction?: Direction;
  /** Of a message: from 0 to 9, and 5 unless given. The highest leaves first. */
  readonly priority?: number;
  /** Counts from its making. */
  readonly deadlineMs?: number;
  /** Of a request: the size of its answer, and how long the site takes over it. */
  readonly answerBytes?: number;
  readonly workMs?: number;
}

interface ForGroups {
  /** The names of groups. All, unless given. */
  readonly robots?: string | readonly string[];
}

export type Traffic = TrafficModel & Carriage & ForGroups;

/** Each is the most that is allowed. */
export interface Limits {
  /** Refused or late, of those offered. */
  readonly missedPercent?: number;
  readonly delayP50Ms?: number;
  readonly delayP95Ms?: number;
  readonly delayP99Ms?: number;
  readonly delayMaxMs?: number;
  readonly ageP50Ms?: number;
  readonly ageP95Ms?: number;
  readonly linkUsePercent?: number;
  readonly eventDelayMs?: number;
}

/** Holds for each robot and tag that it matches, one by one. */
export interface Bound extends Limits, ForGroups {
  readonly tag?: string;
}

export interface Scenario {
  readonly description?: string;
  /** 60 unless given. */
  readonly durationS?: number;
  /** Traffic runs for this long before time 0, and is not counted. 5 unless given. */
  readonly warmUpS?: number;
  /** 1 unless given. */
  readonly seed?: number;
  /** A preset's name, the path of a preset or trace, or an object with the keys of a preset file. */
  readonly link: string | Readonly<Record<string, unknown>>;
  /** Unless this is set, each robot has a link of its own. */
  readonly sharedLink?: boolean;
  /** How many there are, or groups by name. 1 unless given. */
  readonly robots?: number | Readonly<Record<string, number | RobotGroup>>;
  readonly traffic?: readonly Traffic[];
  readonly triggers?: readonly Trigger[];
  readonly bounds?: readonly Bound[];
}

export interface Group extends Required<Omit<RobotGroup, "camera">>, Pick<RobotGroup, "camera"> {
  readonly name: string;
}

export type CheckedCarriage = Carriage & Required<Pick<Carriage, "kind" | "direction">>;
export type CheckedTraffic = TrafficModel & CheckedCarriage & { readonly robots?: readonly string[] };
export type CheckedBound = Bound & { readonly robots?: readonly string[] };

/** A scenario that has been checked, with its defaults filled in and its link loaded. */
export interface CheckedScenario extends Required<Omit<Scenario, "link" | "robots" | "traffic" | "bounds">> {
  readonly name: string;
  readonly link: LinkPreset;
  readonly groups: readonly Group[];
  readonly traffic: readonly CheckedTraffic[];
  readonly bounds: readonly CheckedBound[];
}

export function appliesTo(entry: { readonly robots?: readonly string[] }, group: string): boolean {
  return entry.robots?.includes(group) ?? true;
}
