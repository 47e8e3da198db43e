/** What can stall. Those of different kinds may share a name. */
export interface Topic {
  readonly kind: "telemetry" | "camera" | "topic";
  readonly name: string;
}

/** Something that the robot has observed about itself, which becomes an event at the operator. It guesses no cause. */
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

/** `atMs` is the time that the finding is about, which may be well before it is emitted. */
export type EmitFinding = (finding: Finding, atMs: number) => void;

/** A finding that still holds, with its original time. */
export interface OpenFinding {
  readonly finding: Finding;
  readonly atMs: number;
}

/** A finding as it is sent. `repeated` marks one that is sent again because the operator has restarted. */
export type FindingNotice = Finding & { readonly repeated?: true };

/** A topic has had its first value in this run. With no subscriber, nothing else would end an earlier run's stall. */
export type SeenNotice = { readonly type: "seen" } & Topic;

/** The operator's list of the topics that earlier runs of the robot had, and that it expects of this run. */
export type ExpectNotice = { readonly type: "expect" } & Readonly<Record<"telemetry" | "camera", readonly string[]>>;

/** Returns the topics that an `ExpectNotice` lists, and none for any other notice. */
export function readExpectNotice(value: unknown): Topic[] {
  const notice = value as Partial<ExpectNotice> | null | undefined;
  if (notice?.type !== "expect") return [];
  return (["telemetry", "camera"] as const).flatMap((kind) => {
    const names = notice[kind];
    return Array.isArray(names) ? names.flatMap((name) => readTopic({ kind, name }) ?? []) : [];
  });
}

/** Returns the topic that a value from the other end names, if it names one. */
export function readTopic(value: unknown): Topic | undefined {
  const { kind, name } = (value ?? {}) as Partial<Topic>;
  return (kind === "telemetry" || kind === "camera" || kind === "topic") && typeof name === "string"
    ? { kind, name }
    : undefined;
}
