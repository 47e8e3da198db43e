import type { CommandInbox } from "../command/command-inbox.js";
import { EmberlinkError } from "../error.js";
import { MAX_PENDING_ALERTS } from "../sender/alert-outbox.js";
import type { Outgoing } from "../sender/outgoing.js";
import { TokenBucket } from "../token-bucket.js";
import { DATAGRAM_OVERHEAD_BYTES, FEATURE } from "../wire/constants.js";
import { UP_HEAD_BYTES } from "../wire/mavlink-records.js";
import type { MavFrame } from "./frame.js";
import { carriageOf } from "./from-vehicle.js";
import { type AutopilotEvent, GroundInbox } from "./ground-inbox.js";
import { Readings } from "./readings.js";
import { type LinkState, SequenceOutbox } from "./sequence-outbox.js";
import { StateOutbox } from "./state-outbox.js";
import { type SevereText, StatusAlerts } from "./status-alerts.js";

const NOW = Number.NEGATIVE_INFINITY;
const ALERT_NAME = "mavlink.status_text";
/** A datagram's headers outweigh most frames, so frames wait until those take only this share of the rung. */
const HEADER_SHARE = 0.08;
const MAX_GATHER_MS = 100;
/** Of the rung, for reliable frames. More loads parameters sooner, and blurs the picture meanwhile. */
const SEQUENCE_SHARE = 0.4;
/** Of a datagram, so that state has room beside a run. */
const RUN_SHARE = 0.6;
const MAX_WATCHED_TOPICS = 256;

/** What MAVLink shares with the rest of the robot's end. */
export interface MavlinkHost {
  /** Throws an `EmberlinkError` if the alert is refused. */
  raiseAlert(name: string, json: string, madeAtMs: number, nowMs: number): void;
  pendingAlerts(): number;
  /** For the watch on stalls. */
  noteSample(topic: string, madeAtMs: number, nowMs: number): void;
  /** The least time between two sendings that the low-bandwidth mode allows. */
  capMs(topic: string): number;
}

/** The robot's side of MAVLink: what the autopilot sends, and what it may be given. */
export class RobotMavlink {
  readonly inbox: GroundInbox;
  readonly #host: MavlinkHost;
  readonly #state: StateOutbox;
  readonly #sequence = new SequenceOutbox();
  readonly #alerts = new StatusAlerts((text, madeAtMs, nowMs) => this.#raise(text, madeAtMs, nowMs));
  /** For the vehicles, and for the names, which stall with the frames that the site reads them from. */
  readonly #readings = new Readings();
  readonly #watched = new Set<string>();
  #sequenceShare: TokenBucket | undefined;
  #gatherUntilMs = NOW;
  #understood: boolean | undefined;

  constructor(host: MavlinkHost, commands: CommandInbox, emit: (event: AutopilotEvent) => void) {
    this.#host = host;
    this.#state = new StateOutbox(host.capMs);
    this.inbox = new GroundInbox(commands, this.#readings.vehicles, emit);
  }

  /** Whether the receiver that answered last can take MAVLink. */
  get understood(): boolean | undefined {
    return this.#understood;
  }

  /** How many reliable frames found no room. */
  get dropped(): number {
    return this.#sequence.dropped;
  }

  get timerAtMs(): number {
    return this.#alerts.timerAtMs;
  }

  get dueAtMs(): number {
    if (!this.#understood) return Number.POSITIVE_INFINITY;
    const soonestMs = Math.min(this.#state.dueAtMs, this.#sequenceDueAtMs, this.inbox.verdicts.dueAtMs);
    return Math.max(soonestMs, this.#gatherUntilMs);
  }

  /** Takes a frame from the autopilot. */
  offer(frame: MavFrame, madeAtMs: number, nowMs: number): void {
    this.#alerts.note(frame, madeAtMs, nowMs);
    const carriage = carriageOf(frame);
    if (carriage.kind === "reliable") {
      if (this.#understood !== false) this.#sequence.add(frame);
      return;
    }
    const { kind, topic } = carriage;
    this.#state.add(kind, topic, frame, madeAtMs);
    if (kind === "state" && this.#watched.size < MAX_WATCHED_TOPICS) this.#watched.add(topic);
    if (this.#watched.has(topic)) this.#host.noteSample(topic, madeAtMs, nowMs);
    const reading = this.#readings.of(frame);
    if (reading) this.#host.noteSample(reading.name, madeAtMs, nowMs);
  }

  handleConnect(site: string, features: number): void {
    this.#understood = (features & FEATURE.mavlink) !== 0;
    this.inbox.handleConnect(site);
    this.#sequence.handleConnect();
  }

  handleTimeout(nowMs: number): void {
    this.#alerts.handleTimeout(nowMs);
  }

  /** `outgoing` must be empty. It stays so if all that was due has expired. */
  fill(outgoing: Outgoing, bytesPerMs: number, link: LinkState, nowMs: number): void {
    const gatherMs = Math.min(MAX_GATHER_MS, DATAGRAM_OVERHEAD_BYTES / (HEADER_SHARE * bytesPerMs));
    const roomBytes = outgoing.packet.freeBytes - UP_HEAD_BYTES;
    const enoughBytes = Math.min(roomBytes, gatherMs * bytesPerMs);

    const runBytes = RUN_SHARE * enoughBytes;
    const reliable = this.#sequenceDueAtMs <= nowMs ? this.#sequence.take(runBytes, link, nowMs) : undefined;
    const usedBytes = reliable?.bytes ?? 0;
    this.#sequenceShare ??= new TokenBucket(0, runBytes, nowMs);
    this.#sequenceShare.resize(SEQUENCE_SHARE * bytesPerMs, runBytes, nowMs);
    this.#sequenceShare.spend(usedBytes, nowMs);

    const state = this.#state.take(enoughBytes - usedBytes, roomBytes - usedBytes, nowMs);
    const dated = state.frames.map(({ frame, madeAtMs }) => ({ frame, madeAt: outgoing.wireTime(madeAtMs) }));
    if (reliable || dated.length > 0) {
      outgoing.add({ type: "mavlink_up", run: reliable?.run, state: dated }, (arrived) => {
        reliable?.receipt(arrived);
        state.receipt(arrived);
      });
    }
    this.inbox.verdicts.fill(outgoing, nowMs);
    if (!outgoing.packet.empty) this.#gatherUntilMs = nowMs + gatherMs;
  }

  get #sequenceDueAtMs(): number {
    return Math.max(this.#sequence.dueAtMs, this.#sequenceShare?.readyAtMs() ?? NOW);
  }

  /** The text also crosses as the frame that it came in, so one that is not raised is not lost. */
  #raise(severe: SevereText, madeAtMs: number, nowMs: number): void {
    // In an outage, a talkative autopilot must leave room for the robot's other alerts.
    if (this.#host.pendingAlerts() >= MAX_PENDING_ALERTS / 2) return;
    try {
      this.#host.raiseAlert(ALERT_NAME, JSON.stringify(severe), madeAtMs, nowMs);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
    }
  }
}
