// What passes between the player and its panel in the page.

export interface Marks {
  readonly alertsAtMs: readonly number[];
  /** While any robot's link was lost. */
  readonly outages: readonly (readonly [fromMs: number, toMs: number])[];
  /** While the receiver was paused, so that its last status stands though it no longer holds. */
  readonly dropouts: Marks["outages"];
}

/** The position is the feed's clock. */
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
  readonly command: { readonly robot: string; readonly text: string } | null;
}

export type ReplayAction =
  | { readonly type: "play" | "pause" }
  | { readonly type: "seek"; readonly toMs: number }
  | { readonly type: "speed"; readonly speed: number };
