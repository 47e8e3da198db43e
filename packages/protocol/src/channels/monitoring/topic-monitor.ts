import type { Channel, Peer } from "../../connection/channel.js";
import type { Pacer } from "../../path/pacer.js";
import { RecentMap } from "../../recent-map.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { LONG_AGO, NEVER } from "../../time.js";
import { MAX_RECEIVERS, MAX_STREAMS, MAX_TELEMETRY_NAMES, MAX_TOPICS } from "../../wire/constants.js";
import type { NoticeQueue } from "../reliable/notice-queue.js";
import type { TopicRules } from "../telemetry/rules.js";
import type { TelemetryOutbox } from "../telemetry/telemetry-outbox.js";
import { NO_LIMITS, type TopicLimits } from "../topics/limits.js";
import type { EmitFinding, FindingNotice, OpenFinding, SeenNotice } from "./findings.js";
import { LowBandwidthMode } from "./low-bandwidth.js";
import { StallDetector } from "./stall-detector.js";

const UNLIMITED = Number.POSITIVE_INFINITY;
/** Samples may be dropped by the thousand, so one notice gives the total for this interval. */
const DROP_NOTICE_INTERVAL_MS = 10_000;
/**
 * Waking is most of what an idle robot costs. So once it has sent only telemetry and alerts for `afterMs`, its regular
 * checks may wait `slackMs` longer, which lets them share the wake-ups for its heartbeats.
 */
const IDLE = { afterMs: 10_000, slackMs: 350 } as const;

/** About how long a datagram of backfill may delay the next packet. A shorter time wastes more on headers. */
const BACKFILL_AIRTIME_MS = 15;

export interface TopicMonitorSetup {
  readonly telemetry: TelemetryOutbox;
  readonly notices: Pick<NoticeQueue, "send">;
  readonly emit: EmitFinding;
  readonly pacer: Pick<Pacer, "busyAtMs">;
  linkUp(): boolean;
  /** Called when the results of `limitsOf` may have changed, but not by the constructor. */
  onLimits(): void;
}

/** Watches the robot's topics for stalls, switches low-bandwidth mode, and sends backfill while that mode is off. */
export class TopicMonitor implements Channel {
  readonly stalls: StallDetector;
  readonly outboxes: readonly Outbox[] = [
    {
      priority: PRIORITY.backfill,
      readyAtMs: ({ pacer }) =>
        !this.#mode.active && this.#setup.telemetry.retention.hasWaiting && this.#setup.linkUp()
          ? pacer.spareAtMs()
          : NEVER,
      fill: (packet, { pacer }, nowMs) => {
        this.#setup.telemetry.fillBackfill(packet, pacer.pace.nominal * BACKFILL_AIRTIME_MS, nowMs);
        return "backfill";
      },
    },
  ];
  readonly #setup: TopicMonitorSetup;
  readonly #mode: LowBandwidthMode;
  #rules: TopicRules;
  /** When each of the last operators was connected to, by instance. */
  readonly #connectedAtMs = new RecentMap<string, number>(MAX_RECEIVERS);
  /** The end of each topic's last stall. */
  readonly #resumed = new RecentMap<string, OpenFinding>(MAX_TELEMETRY_NAMES + MAX_STREAMS + MAX_TOPICS);
  #drops = { reported: 0, atMs: LONG_AGO };
  #slackMs = 0;

  constructor(setup: TopicMonitorSetup, rules: TopicRules, nowMs: number) {
    this.#setup = setup;
    this.#rules = rules;
    this.stalls = new StallDetector(
      rules,
      (finding, atMs) => {
        if (finding.type === "resumed") this.#resumed.set(`${finding.kind} ${finding.name}`, { finding, atMs });
        setup.emit(finding, atMs);
      },
      nowMs,
    );
    this.#mode = new LowBandwidthMode(rules.lowBandwidth, setup.emit, nowMs);
    this.#configureTelemetry(nowMs);
  }

  get rules(): TopicRules {
    return this.#rules;
  }

  get lowBandwidth(): boolean {
    return this.#mode.active;
  }

  /** The most that all cameras together may send, in wire bytes a millisecond. */
  get pixelCapBytesPerMs(): number {
    const { camera, cameraBitrateKbps } = this.#rules.lowBandwidth;
    if (!this.#mode.active) return UNLIMITED;
    return camera === "stop" ? 0 : cameraBitrateKbps / 8;
  }

  /** Backfill is waiting to be sent or acknowledged. */
  get backfilling(): boolean {
    return !this.#mode.active && this.#setup.telemetry.retention.pendingCount > 0;
  }

  get timerAtMs(): number {
    return Math.min(this.stalls.dueAtMs, this.#mode.dueAtMs + this.#slackMs);
  }

  limitsOf(topic: string): TopicLimits {
    const weight = this.#rules.topics.get(topic)?.weight ?? NO_LIMITS.weight;
    return { minIntervalMs: this.#setup.telemetry.capMs(topic), weight };
  }

  noteTopicValue(name: string, madeAtMs: number, nowMs: number): void {
    const topic = { kind: "topic", name } as const;
    if (!this.stalls.hasSeen(topic))
      this.#setup.notices.send({ type: "seen", ...topic } satisfies SeenNotice, madeAtMs);
    this.stalls.note(topic, madeAtMs, nowMs);
  }

  configure(rules: TopicRules, nowMs: number): void {
    this.#rules = rules;
    this.stalls.configure(rules, nowMs);
    this.#mode.configure(rules.lowBandwidth, nowMs);
    this.#applyCeiling(nowMs);
  }

  /**
   * Another run of the operator lacks the findings that still hold, so they are sent again with their original times. One
   * that the robot returns to may also have missed the end of a stall.
   */
  handleConnect({ instance, isNewRun }: Peer, nowMs: number): void {
    if (!isNewRun) return;
    const [first, sinceMs] = [this.#connectedAtMs.size === 0, this.#connectedAtMs.get(instance) ?? NEVER];
    this.#connectedAtMs.set(instance, nowMs);
    if (first) return;
    const ended = this.#resumed.values().filter(({ atMs }) => atMs >= sinceMs);
    for (const { finding, atMs } of [...ended, ...this.stalls.open, ...this.#mode.open])
      this.#setup.notices.send({ ...finding, repeated: true } satisfies FindingNotice, atMs);
  }

  handleTimeout(nowMs: number): void {
    this.#slackMs = nowMs - this.#setup.pacer.busyAtMs > IDLE.afterMs ? IDLE.slackMs : 0;
    this.stalls.handleTimeout(nowMs, this.#slackMs);
    if (nowMs < this.#mode.dueAtMs) return;
    const linkUp = this.#setup.linkUp();
    const wasActive = this.#mode.active;
    this.#mode.update(this.#setup.telemetry.delay(linkUp, nowMs), linkUp, nowMs);
    if (this.#mode.active !== wasActive) this.#applyCeiling(nowMs);
    this.#setup.telemetry.retention.expire(nowMs);
    if (linkUp) this.#reportDrops(nowMs);
  }

  #applyCeiling(nowMs: number): void {
    this.#configureTelemetry(nowMs);
    this.#setup.onLimits();
  }

  #configureTelemetry(nowMs: number): void {
    const { topics, lowBandwidth } = this.#rules;
    this.#setup.telemetry.configure(topics, this.#mode.active ? lowBandwidth.datapointMaxHz : UNLIMITED, nowMs);
  }

  #reportDrops(nowMs: number): void {
    const { dropped } = this.#setup.telemetry.retention;
    if (dropped === this.#drops.reported || nowMs - this.#drops.atMs < DROP_NOTICE_INTERVAL_MS) return;
    this.#setup.emit({ type: "backfill_dropped", count: dropped - this.#drops.reported }, nowMs);
    this.#drops = { reported: dropped, atMs: nowMs };
  }
}
