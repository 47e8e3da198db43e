// What a run gives, and `--json` prints. Programs read these keys, so one is never renamed, removed or given a new
// meaning. docs/simulate.md describes them.

import type { Direction, Kind, Limits } from "./scenario.js";

/** Percentiles to three digits, and the exact maximum. Each is `null` where nothing had arrived. */
export interface Spread {
  readonly p50: number | null;
  readonly p95: number | null;
  readonly p99: number | null;
  readonly max: number | null;
}

/** `offered` is the sum of the four counts after it. */
export interface TagReport {
  readonly tag: string;
  readonly kind: Kind;
  readonly direction: Direction;
  readonly offered: number;
  /** By the sender's bounded buffer. */
  readonly refused: number;
  /** Within its deadline. */
  readonly delivered: number;
  /** A newer command or value of its tag arrived in its place, within its deadline. */
  readonly replaced: number;
  /** It arrived past its deadline, or never. */
  readonly late: number;
  /** From making to handing over, of all that were handed over. */
  readonly delayMs: Spread;
  /** Of data, without headers and repeats. */
  readonly offeredKbps: number;
  readonly deliveredKbps: number;
}

/** One direction, with all headers and repeats counted. */
export interface LinkUse {
  readonly capacityKbps: number;
  /** What went on the air, whether or not it was lost there. */
  readonly usedKbps: number;
  readonly usePercent: number;
  /** Of datagrams, by a full queue or a policer. */
  readonly droppedPercent: number;
}

export interface RobotReport {
  readonly name: string;
  readonly group: string;
  readonly up: LinkUse;
  readonly down: LinkUse;
  /** `null` without a camera. */
  readonly pictureAgeMs: Spread | null;
  readonly tags: readonly TagReport[];
}

export interface EventReport {
  readonly id: string;
  /** When its trigger first fired, or its first message was submitted. */
  readonly atMs: number;
  /** The first message with that id to arrive, or `null` if none did. */
  readonly first: {
    readonly robot: string;
    readonly tag: string;
    readonly arrivedAtMs: number;
    readonly delayMs: number;
  } | null;
}

/** One limit of one bound, against the worst of all that the bound matches. */
export interface BoundReport {
  readonly key: keyof Limits;
  readonly limit: number;
  /** `null` if nothing arrived to be measured, which misses the bound. */
  readonly measured: number | null;
  readonly met: boolean;
  /** Where that worst is, as far as each applies. */
  readonly robot?: string;
  readonly tag?: string;
  readonly direction?: Direction;
  readonly event?: string;
}

/** Each list has one value for each step of time, and `null` where there is none. */
export interface Timeline {
  readonly stepMs: number;
  /** By when they were made. `missed` counts the refused and the late. */
  readonly tags: readonly {
    readonly tag: string;
    readonly delayMaxMs: readonly (number | null)[];
    readonly missed: readonly number[];
  }[];
  /** Over all cameras. Empty without any. */
  readonly pictureAgeMeanMs: readonly (number | null)[];
  readonly pictureAgeMaxMs: readonly (number | null)[];
  readonly up: { readonly capacityKbps: readonly number[]; readonly usedKbps: readonly number[] };
  readonly down: Timeline["up"];
}

export interface Report {
  readonly scenario: string;
  readonly description: string;
  readonly seed: number;
  readonly durationMs: number;
  /** With a link each, the figures are the mean of those links. */
  readonly link: { readonly name: string; readonly shared: boolean; readonly up: LinkUse; readonly down: LinkUse };
  /** These two are over all robots. */
  readonly tags: readonly TagReport[];
  readonly pictureAgeMs: Spread | null;
  readonly robots: readonly RobotReport[];
  readonly events: readonly EventReport[];
  readonly bounds: readonly BoundReport[];
  /** Every bound is met. */
  readonly met: boolean;
  readonly timeline: Timeline;
}

/** No figure of a report is finer than this. */
export function rounded(value: number): number {
  return Math.round(100 * value) / 100;
}

export function roundedOrNull(value: number): number | null {
  return Number.isFinite(value) ? rounded(value) : null;
}
