// What passes between the player and its panel in the page.

export interface Marks {
  /** The exact moments of arrival, so that a seek to one shows its alert. */
  readonly alertsAtMs: readonly number[];
  /** While the link was lost. */
  readonly outages: readonly (readonly [fromMs: number, toMs: number])[];
  /** While the receiver was paused, so that its last status stands though it no longer holds. */
  readonly dropouts: Marks["outages"];
}

export interface LogRow {
  /** When the receiver had it. */
  readonly atMs: number;
  /** `null` for what concerns every robot. */
  readonly robot: string | null;
  readonly text: string;
  readonly detail: string;
  readonly tone: "good" | "idle" | "warn" | "bad";
  /** How many more of its kind came straight after it, and have no row of their own. */
  readonly repeats: number;
  /** Of the last of those. */
  readonly lastAtMs: number;
}

/** The part of a list that holds the position. */
export interface LogPage {
  readonly rows: readonly LogRow[];
  /** The place of the first of `rows` among all `total`. */
  readonly start: number;
  readonly total: number;
  /** Of the rows just outside this page, if there are any. */
  readonly earlierAtMs: number | null;
  readonly laterAtMs: number | null;
  /** How many rows of any robot were past the list's limit. */
  readonly omitted: number;
}

export type LogName = "alerts" | "events" | "commands";

export interface CommandRow {
  readonly robot: string;
  readonly text: string;
  /** What became of it, though the receiver may have learnt that only later. */
  readonly outcome: string;
  readonly tone: LogRow["tone"];
}

/** The position is the feed's clock. Marks, logs and the command are of the viewer's robot, or of all if it shows none. */
export interface ReplayState extends Marks {
  readonly file: string;
  /** On the wall clock. */
  readonly startedAtMs: number;
  readonly durationMs: number;
  readonly closed: boolean;
  readonly playing: boolean;
  readonly speed: number;
  readonly speeds: readonly number[];
  /** The last that was given, while it is recent. */
  readonly command: CommandRow | null;
  readonly logs: Readonly<Record<LogName, LogPage>>;
}

/** Those that are relative to the present state are worked out by the player, since the page's copy of it lags. */
export type ReplayAction =
  | { readonly type: "play" | "pause" | "toggle" }
  | { readonly type: "seek" | "pause_at"; readonly toMs: number }
  | { readonly type: "skip"; readonly byMs: number }
  | { readonly type: "next_alert" | "previous_alert"; readonly robot: string | null }
  | { readonly type: "speed"; readonly speed: number };
