/** A camera and a telemetry value may share a name. */
export interface Topic {
  readonly kind: "telemetry" | "camera";
  readonly name: string;
}

/** What the robot has observed of itself, for the site's events. None gives a cause that was not observed. */
export type Finding =
  | ({
      readonly type: "stall";
      readonly medianPeriodMs: number;
      readonly thresholdMs: number;
      readonly ruleVersion: number;
    } & Topic)
  | ({ readonly type: "resumed"; readonly silenceMs: number; readonly ruleVersion: number } & Topic)
  | ({ readonly type: "never_seen"; readonly waitedMs: number } & Topic)
  | { readonly type: "dropout"; readonly durationMs: number }
  | {
      readonly type: "low_bandwidth";
      readonly active: boolean;
      readonly reason: "lag" | "dwell" | "calm" | "setting";
      readonly lagMs: number | null;
      readonly dwellMs: number | null;
    }
  | { readonly type: "backfill_dropped"; readonly count: number };

/** `atMs` is the moment that the finding is about, which may be well before it was made. */
export type Tell = (finding: Finding, atMs: number) => void;
