// The messages between the player and its panel in the page.

import * as z from "zod/mini";

export interface Marks {
  /** The exact moments of arrival, so that a seek to one shows its alert. */
  readonly alertsAtMs: readonly number[];
  /** The spans in which the link was lost. */
  readonly outages: readonly (readonly [fromMs: number, toMs: number])[];
  /** The spans in which one end had closed it. */
  readonly closes: Marks["outages"];
  /** The spans in which the receiver was paused, so that its last status was out of date. */
  readonly dropouts: Marks["outages"];
}

export interface LogRow {
  /** When the receiver got the event. */
  readonly atMs: number;
  /** `null` for what concerns every robot. */
  readonly robot: string | null;
  readonly text: string;
  /** An alert's data, for the page to put in words. `text` is then the alert's name. */
  readonly data?: unknown;
  readonly detail: string;
  readonly tone: "good" | "idle" | "warn" | "bad";
  /** How many more of its kind came straight after it, and have no row of their own. */
  readonly repeats: number;
  /** The time of the last repeat. */
  readonly lastAtMs: number;
}

/** The part of a list that holds the position. */
export interface LogPage {
  readonly rows: readonly LogRow[];
  /** The index of the first of `rows` in the whole list. */
  readonly start: number;
  readonly total: number;
  /** The times of the rows just before and after this page, if there are any. */
  readonly earlierAtMs: number | null;
  readonly laterAtMs: number | null;
  /** How many rows of any robot were past the list's limit. */
  readonly omitted: number;
}

export type LogName = "alerts" | "events" | "commands" | "audit";

export interface CommandRow {
  readonly robot: string;
  readonly text: string;
  /** The command's final outcome, though the receiver may have learnt it only later. */
  readonly outcome: string;
  readonly tone: LogRow["tone"];
}

/** The position is the backend's clock. Marks, logs and the command are for the viewer's robot, or for all if it shows none. */
export interface ReplayState extends Marks {
  readonly file: string;
  /** On the wall clock. */
  readonly startedAtMs: number;
  readonly durationMs: number;
  readonly closed: boolean;
  readonly playing: boolean;
  readonly speed: number;
  readonly speeds: readonly number[];
  /** The last command, while it is recent. */
  readonly command: CommandRow | null;
  /** Who had control of the robot, or of the one that was last commanded or taken if the viewer shows none. */
  readonly holder: { readonly robot: string; readonly user: string } | null;
  readonly logs: Readonly<Record<LogName, LogPage>>;
}

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 16];

/** The player works out relative moves itself, because the page's copy of the position lags. */
export const replayAction = z.union([
  z.object({ type: z.enum(["play", "pause", "toggle"]) }),
  z.object({ type: z.enum(["seek", "pause_at"]), toMs: z.number() }),
  z.object({ type: z.literal("skip"), byMs: z.number() }),
  z.object({ type: z.enum(["next_alert", "previous_alert"]), robot: z.nullable(z.string()) }),
  z.object({ type: z.literal("speed"), speed: z.literal(SPEEDS) }),
]);

export type ReplayAction = z.infer<typeof replayAction>;
