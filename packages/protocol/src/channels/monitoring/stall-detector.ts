import { NEVER } from "../../time.js";
import { MAX_TELEMETRY_NAMES } from "../../wire/constants.js";
import type { StallFactor, TopicRules } from "../telemetry/rules.js";
import { AwakeClock } from "./awake-clock.js";
import type { EmitFinding, Finding, OpenFinding, Topic } from "./findings.js";
import { PeriodEstimator } from "./period-estimator.js";

/** An ordinary host can keep any program waiting for nearly this long, so a shorter silence shows nothing. */
const MIN_THRESHOLD_MS = 100;
/** The longest time between checks without slack, and so the error in the length of a pause. */
const CHECK_INTERVAL_MS = 100;
/** How long an expected topic has for its first sample. */
const FIRST_SAMPLE_MS = 5000;

type Rules = Pick<TopicRules, "topics" | "stallFactor">;

interface Tracked {
  readonly topic: Topic;
  readonly cadence: PeriodEstimator;
  madeAtMs: number;
  heardAwakeMs: number;
  /** It is set while the topic is stalled. */
  stall: Extract<Finding, { type: "stall" }> | undefined;
}

interface Awaited {
  readonly kind: Topic["kind"];
  readonly sinceAwakeMs: number;
  /** It is set once the topic's time for a first sample has run out. */
  reported: OpenFinding | undefined;
}

/** Detects when a topic stops updating. It sees each sample as it is published, so the link cannot cause a stall. */
export class StallDetector {
  readonly #emit: EmitFinding;
  readonly #clock: AwakeClock;
  // The limits on names and on settings bound these.
  readonly #tracked: Record<Topic["kind"], Map<string, Tracked>> = {
    telemetry: new Map(),
    camera: new Map(),
    topic: new Map(),
  };
  readonly #awaited = new Map<string, Awaited>();
  /** The telemetry names that an earlier run published. They are expected whatever the rules say. */
  readonly #earlierNames = new Set<string>();
  #states: ReadonlySet<string> = new Set();
  #rules: Rules;
  #ruleVersion = 1;

  constructor(rules: Rules, emit: EmitFinding, nowMs: number) {
    this.#emit = emit;
    this.#clock = new AwakeClock(emit, nowMs);
    this.#rules = rules;
    this.configure(rules, nowMs);
  }

  get dueAtMs(): number {
    return this.#clock.alarmAtMs;
  }

  /** The stalls that have not ended, and the expected topics that have still not been seen. */
  get open(): OpenFinding[] {
    return [
      ...this.#allTracked.flatMap(({ stall, madeAtMs }) => (stall ? { finding: stall, atMs: madeAtMs } : [])),
      ...[...this.#awaited.values()].flatMap(({ reported }) => reported ?? []),
    ];
  }

  configure(rules: Rules, nowMs: number): void {
    if (!sameFactors(this.#rules, rules)) this.#ruleVersion += 1;
    this.#rules = rules;
    for (const [name, { kind }] of this.#awaited) {
      const expected = kind === "camera" || this.#earlierNames.has(name) || rules.topics.get(name)?.expected;
      if (!expected) this.#awaited.delete(name);
    }
    for (const [name, { expected }] of rules.topics) {
      const known = this.#awaited.has(name) || this.#tracked.camera.has(name) || this.#tracked.topic.has(name);
      if (expected && !known) this.expect({ kind: "telemetry", name }, nowMs);
    }
  }

  /** These telemetry names may be published only when they change, so they stall only by a factor of their own. */
  setStates(names: Iterable<string>): void {
    this.#states = new Set(names);
  }

  expect({ kind, name }: Topic, nowMs: number): void {
    if (this.#tracked[kind].has(name) || this.#awaited.get(name)?.kind === kind) return;
    this.#awaited.set(name, { kind, sinceAwakeMs: this.#clock.read(nowMs), reported: undefined });
  }

  /** Expects a telemetry name that the operator had from an earlier run. */
  expectEarlier(name: string, nowMs: number): void {
    if (this.#earlierNames.size >= MAX_TELEMETRY_NAMES) return;
    this.#earlierNames.add(name);
    if (!this.#awaited.has(name)) this.expect({ kind: "telemetry", name }, nowMs);
  }

  hasSeen({ kind, name }: Topic): boolean {
    return this.#tracked[kind].has(name);
  }

  note(topic: Topic, madeAtMs: number, nowMs: number): void {
    const awakeMs = this.#clock.read(nowMs);
    const tracked = this.#tracked[topic.kind].get(topic.name) ?? this.#start(topic, madeAtMs, awakeMs);
    this.#check(tracked, awakeMs);
    if (tracked.stall) {
      const silenceMs = Math.round(madeAtMs - tracked.madeAtMs);
      this.#emit({ type: "resumed", ...topic, silenceMs, ruleVersion: tracked.stall.ruleVersion }, madeAtMs);
    }
    tracked.cadence.note(awakeMs);
    tracked.madeAtMs = madeAtMs;
    tracked.heardAwakeMs = awakeMs;
    tracked.stall = undefined;
    this.#clock.advanceAlarm(this.#check(tracked, awakeMs));
  }

  /** With `slackMs`, checks may be that much further apart, and one that is due within it is made now. */
  handleTimeout(nowMs: number, slackMs: number = 0): void {
    const awakeMs = this.#clock.read(nowMs);
    if (nowMs < this.dueAtMs - slackMs) return;
    let nextMs = awakeMs + CHECK_INTERVAL_MS + slackMs;
    for (const ofKind of Object.values(this.#tracked))
      for (const tracked of ofKind.values()) nextMs = Math.min(nextMs, this.#check(tracked, awakeMs));
    for (const [name, awaited] of this.#awaited) {
      if (awaited.reported || awakeMs - awaited.sinceAwakeMs < FIRST_SAMPLE_MS) continue;
      const finding: Finding = { type: "never_seen", kind: awaited.kind, name, waitedMs: FIRST_SAMPLE_MS };
      awaited.reported = { finding, atMs: nowMs };
      this.#emit(finding, nowMs);
    }
    this.#clock.setAlarm(nextMs);
  }

  get #allTracked(): Tracked[] {
    return Object.values(this.#tracked).flatMap((ofKind) => [...ofKind.values()]);
  }

  #start(topic: Topic, madeAtMs: number, heardAwakeMs: number): Tracked {
    const tracked = { topic, cadence: new PeriodEstimator(), madeAtMs, heardAwakeMs, stall: undefined };
    this.#tracked[topic.kind].set(topic.name, tracked);
    if (topic.kind === "camera" || this.#awaited.get(topic.name)?.kind !== "camera") this.#awaited.delete(topic.name);
    return tracked;
  }

  /** Emits a stall if the topic has just stalled. Returns when to check it again. */
  #check(tracked: Tracked, awakeMs: number): number {
    const { periodMs } = tracked.cadence;
    const { kind, name } = tracked.topic;
    const factor = factorOf(this.#rules, name, kind === "telemetry" && this.#states.has(name) ? "off" : undefined);
    if (tracked.stall || periodMs === undefined || factor === "off") return NEVER;
    const thresholdMs = Math.max(MIN_THRESHOLD_MS, Math.round(factor * periodMs));
    if (awakeMs < tracked.heardAwakeMs + thresholdMs) return tracked.heardAwakeMs + thresholdMs;
    const rule = { medianPeriodMs: periodMs, thresholdMs, ruleVersion: this.#ruleVersion };
    tracked.stall = { type: "stall", ...tracked.topic, ...rule };
    this.#emit(tracked.stall, tracked.madeAtMs);
    return NEVER;
  }
}

function factorOf(rules: Rules, name: string, otherwise: StallFactor = rules.stallFactor): StallFactor {
  return rules.topics.get(name)?.stallFactor ?? otherwise;
}

function sameFactors(a: Rules, b: Rules): boolean {
  const names = [...a.topics.keys(), ...b.topics.keys()];
  return a.stallFactor === b.stallFactor && names.every((name) => factorOf(a, name) === factorOf(b, name));
}
