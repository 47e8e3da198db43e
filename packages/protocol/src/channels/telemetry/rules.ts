/** How many median periods of silence make a stall. */
export type StallFactor = number | "off";

export interface TopicRule {
  /** "keep" exempts the name from the low-bandwidth mode's ceiling. */
  readonly lowBandwidth: "cap" | "keep";
  /** How long samples that were not delivered are kept for backfill. With 0, none are kept. */
  readonly retentionS: number;
  readonly expected: boolean;
  readonly stallFactor?: StallFactor;
  /** The highest rate of a topic or a telemetry name on the link. */
  readonly maxHz?: number;
  /** A topic's share of the link, relative to other topics and to the pictures. */
  readonly weight?: number;
}

export interface LowBandwidthRules {
  readonly mode: "auto" | "on" | "off";
  readonly enterLagMs: number;
  readonly enterAfterS: number;
  readonly exitLagMs: number;
  readonly exitAfterS: number;
  readonly datapointMaxHz: number;
  readonly camera: "reduce" | "stop";
  readonly cameraBitrateKbps: number;
}

/** The user's settings for topics. They have already been validated. */
export interface TopicRules {
  readonly topics: ReadonlyMap<string, TopicRule>;
  readonly stallFactor: StallFactor;
  readonly lowBandwidth: LowBandwidthRules;
}

export const DEFAULT_TOPIC_RULES: TopicRules = {
  topics: new Map(),
  stallFactor: 5,
  lowBandwidth: {
    mode: "auto",
    enterLagMs: 2000,
    enterAfterS: 10,
    exitLagMs: 500,
    exitAfterS: 60,
    datapointMaxHz: 1,
    camera: "reduce",
    cameraBitrateKbps: 300,
  },
};
