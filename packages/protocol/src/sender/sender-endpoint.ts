import type { Rules } from "../budget.js";
import { MIN_PROBE_BYTES } from "../control/capacity.js";
import { Controller, type Pace } from "../control/controller.js";
import { LADDERS, type LadderName, STRIP_WIRE_BYTES } from "../control/ladder.js";
import type { Address, Endpoint, Transmit } from "../endpoint.js";
import type { NoticeLane } from "../parcel/notice-lane.js";
import { countRefusal, noRefusals, type Refusal, type RefusalCounts } from "../refusals.js";
import type { CryptoSuite } from "../secure/crypto-suite.js";
import type { Finding } from "../topics/findings.js";
import { DEFAULT_TOPIC_RULES, type TopicRules } from "../topics/rules.js";
import { TopicPolicy } from "../topics/topic-policy.js";
import { hex } from "../wire/bytes.js";
import {
  DATAGRAM_OVERHEAD_BYTES,
  HEADER_BYTES,
  IP_UDP_BYTES,
  MAX_DATAGRAM_BYTES,
  TAG_BYTES,
} from "../wire/constants.js";
import { type EnvelopeOf, readEnvelope } from "../wire/datagram.js";
import { INSTANCE_BYTES, type Report, type RobotState } from "../wire/records.js";
import { AlertOutbox } from "./alert-outbox.js";
import { CameraWatch } from "./camera-watch.js";
import type { Encoded, StripLayout } from "./cutter.js";
import { Dialer } from "./dialer.js";
import { checkMessage, checkName } from "./message-limits.js";
import { OutboundConnection } from "./outbound-connection.js";
import type { Outgoing } from "./outgoing.js";
import { Pacer, type Traffic } from "./pacer.js";
import { type Cut, PictureOutbox } from "./picture-outbox.js";
import { RobotExchange, type RobotExchangeEvent } from "./robot-exchange.js";
import { type Sample, TelemetryOutbox } from "./telemetry-outbox.js";

const NEVER = Number.POSITIVE_INFINITY;
/** About how long a datagram of backfill may hold up whatever comes next. Less wastes more on headers. */
const BACKFILL_AIRTIME_MS = 15;
const CAMERA = { kind: "camera", name: "camera" } as const;

export interface SenderSetup {
  readonly crypto: CryptoSuite;
  readonly key: Uint8Array;
  readonly name: string;
  readonly ladder: LadderName;
  /** Turns the controller off. */
  readonly pinnedRung?: number;
  /** Of UDP payload. */
  readonly maxDatagramBytes?: number;
  /** The id of the stop that held when an earlier run ended. */
  readonly heldStop?: string | undefined;
  readonly topicRules?: TopicRules;
}

export type SenderEvent<Frame> =
  { readonly type: "delivered"; readonly id: string } | ({ readonly type: "cut" } & Cut<Frame>) | RobotExchangeEvent;

type Work = "heartbeat" | "alert" | "replies" | "parcels" | "telemetry" | "messages" | "strips" | "cut" | "backfill";

export interface SenderView extends RobotState {
  /** "waiting" until the first receiver has answered. */
  readonly link: "waiting" | "up" | "lost";
  readonly pendingAlerts: number;
  readonly pendingBackfill: number;
}

/** The robot's end of the link. It holds a `Frame` without looking inside, and asks the driver to cut strips from it. */
export class SenderEndpoint<Frame> implements Endpoint<SenderEvent<Frame>> {
  readonly exchange: RobotExchange;
  readonly #name: string;
  /** Names this run of the sender, so that its alert numbers are told from an earlier run's. */
  readonly #instance: Uint8Array;
  readonly #maxDatagramBytes: number;
  readonly #dialer: Dialer;
  readonly #controller: Controller;
  readonly #pacer: Pacer;
  readonly #alerts = new AlertOutbox((number) => this.#events.push({ type: "delivered", id: this.#alertId(number) }));
  readonly #telemetry = new TelemetryOutbox();
  readonly #topics: TopicPolicy;
  readonly #picture: PictureOutbox<Frame>;
  readonly #camera = new CameraWatch();
  readonly #refused = noRefusals();
  // The driver empties these two after every call, so they never hold more than one datagram gives rise to.
  readonly #transmits: Transmit[] = [];
  readonly #events: SenderEvent<Frame>[] = [];
  #connection: OutboundConnection | undefined;
  #everUp = false;
  /** Telemetry and parcels share a bucket, and take turns at it. */
  #telemetrysTurn = true;
  #pace: Pace;
  /** The time of the last poll, which found nothing more to send. */
  #polledAtMs: number;

  constructor(
    {
      crypto,
      key,
      name,
      ladder,
      pinnedRung,
      heldStop,
      topicRules = DEFAULT_TOPIC_RULES,
      maxDatagramBytes = MAX_DATAGRAM_BYTES,
    }: SenderSetup,
    nowMs: number,
  ) {
    checkName(name, "a robot");
    this.#name = name;
    this.#instance = crypto.randomBytes(INSTANCE_BYTES);
    this.exchange = new RobotExchange(hex(this.#instance), heldStop, (event) => this.#events.push(event));
    this.#maxDatagramBytes = maxDatagramBytes;
    this.#dialer = new Dialer(crypto, key);
    this.#controller = new Controller(LADDERS[ladder], pinnedRung);
    this.#pace = this.#controller.pace;
    this.#pacer = new Pacer(nowMs);
    this.#picture = new PictureOutbox(this.#roomBytes);
    this.#topics = new TopicPolicy(topicRules, this.#telemetry, (finding, atMs) => this.#tell(finding, atMs), nowMs);
    this.#polledAtMs = nowMs;
  }

  /** How many datagrams were ignored, by reason. */
  get refused(): Readonly<RefusalCounts> {
    return this.#refused;
  }

  /** The receiver has every alert and parcel, the newest value of each name, and all of the newest frame. */
  get delivered(): boolean {
    return (
      this.#alerts.pendingCount === 0 &&
      this.exchange.post.outbox.empty &&
      this.#telemetry.delivered &&
      this.#picture.delivered
    );
  }

  /** All is delivered, the picture cannot be made any sharper, and no backfill is under way. */
  get settled(): boolean {
    return this.delivered && this.#picture.settled && !this.#topics.backfilling;
  }

  get notices(): NoticeLane {
    return this.exchange.post.notices;
  }

  view(nowMs: number): SenderView {
    const link = this.#connection?.up ? "up" : this.#everUp ? "lost" : "waiting";
    const pendingBackfill = this.#telemetry.retention.pendingCount;
    return { link, pendingAlerts: this.#alerts.pendingCount, pendingBackfill, ...this.#state(nowMs) };
  }

  /** Replaces the rules for commands and requests. */
  configure(rules: Rules, nowMs: number): void {
    this.exchange.configure(rules, nowMs);
  }

  configureTopics(rules: TopicRules, nowMs: number): void {
    this.#topics.configure(rules, nowMs);
    this.#updatePace(nowMs);
  }

  /** Where to call the receiver. A connection stays with the address that answered. */
  setAddresses(addresses: readonly Address[]): void {
    this.#dialer.setAddresses(addresses);
  }

  /** Gives the id that the receiver will show. Throws an `EmberlinkError` if the alert is refused. */
  raiseAlert(name: string, json: string, madeAtMs: number, nowMs: number): string {
    checkMessage(name, json, "an alert", this.#maxDatagramBytes);
    return this.#alertId(this.#alerts.raise(name, json, madeAtMs, nowMs));
  }

  /** Throws an `EmberlinkError` if the sample is refused. */
  publish(sample: Sample, nowMs: number): void {
    checkMessage(sample.name, sample.json, "a telemetry value", this.#maxDatagramBytes);
    this.#telemetry.publish(sample, nowMs);
    this.#topics.stalls.note({ kind: "telemetry", name: sample.name }, sample.madeAtMs, nowMs);
  }

  /** There is a camera, so it counts as stalled if no frame comes soon. */
  expectFrames(nowMs: number): void {
    this.#camera.expect(nowMs);
    this.#topics.stalls.expect(CAMERA, nowMs);
  }

  offerFrame(frame: Frame, layout: StripLayout, capturedAtMs: number, nowMs: number): void {
    this.#camera.noteFrame(nowMs);
    this.#topics.stalls.note(CAMERA, capturedAtMs, nowMs);
    if (this.#picture.offer(frame, layout, capturedAtMs, nowMs)) this.#announceLayout();
  }

  /** Answers a "cut" event, at once or later. There is no further one until then. */
  handleCut(encoded: Encoded, nowMs: number): void {
    this.#picture.finishCut(encoded, nowMs);
  }

  /** The source address is not checked: a receiver with several may answer from another than was called. */
  handleDatagram(datagram: Uint8Array, _from: Address, nowMs: number): void {
    const envelope = readEnvelope(datagram);
    let refusal: Refusal | undefined = "malformed";
    if (envelope?.kind === "answer") refusal = this.#handleAnswer(envelope, nowMs);
    else if (envelope?.kind === "data") refusal = this.#handleData(envelope, nowMs);
    countRefusal(this.#refused, refusal);
  }

  handleTimeout(nowMs: number): void {
    this.exchange.handleTimeout(nowMs);
    const connection = this.#connection;
    if (connection && nowMs >= connection.silentAtMs) {
      connection.silent = true;
      this.#controller.handleSilence();
      this.#updatePace(nowMs);
    }
    if (connection && nowMs >= connection.expiresAtMs) this.#disconnect();
    this.#topics.handleTimeout(this.#connection?.up ?? false, nowMs);
  }

  handleSuspend(): void {
    this.#disconnect();
    this.#dialer.hangUp();
  }

  pollTransmit(nowMs: number): Transmit | undefined {
    this.#polledAtMs = nowMs;
    if (this.#transmits.length === 0 && nowMs >= this.#callAtMs()) return this.#dialer.call(nowMs);
    if (this.#transmits.length === 0 && this.#connection) this.#sendNext(this.#connection, nowMs);
    return this.#transmits.shift();
  }

  pollEvent(): SenderEvent<Frame> | undefined {
    return this.#events.shift();
  }

  nextDeadline(): number {
    const connection = this.#connection;
    const timerAtMs = Math.min(this.#callAtMs(), this.exchange.timerAtMs, this.#topics.dueAtMs);
    if (!connection) return timerAtMs;
    const ready = Object.values(this.#readyTimes(connection, this.#polledAtMs));
    return Math.min(timerAtMs, connection.silentAtMs, connection.expiresAtMs, ...ready);
  }

  get #roomBytes(): number {
    return this.#maxDatagramBytes - HEADER_BYTES - TAG_BYTES;
  }

  #alertId(number: number): string {
    return `${hex(this.#instance)}-${number}`;
  }

  #state(nowMs: number): RobotState {
    const { rung, roundTripMs, queueDelayMs, loss } = this.#controller;
    return {
      rung,
      roundTripMs,
      queueDelayMs,
      loss,
      camera: this.#camera.state(nowMs),
      lowBandwidth: this.#topics.lowBandwidth,
    };
  }

  #tell(finding: Finding, atMs: number): void {
    this.notices.post(finding, atMs);
    // The status should not trail the event.
    if (finding.type === "low_bandwidth") this.#connection?.heartbeat.hasten();
  }

  #callAtMs(): number {
    return Math.max(this.#dialer.readyAtMs, this.#connection?.redialAtMs ?? Number.NEGATIVE_INFINITY);
  }

  #handleAnswer(answer: EnvelopeOf<"answer">, nowMs: number): Refusal | undefined {
    const established = this.#dialer.handleAnswer(answer, nowMs);
    if (!established) return "unauthentic";
    this.#connection = new OutboundConnection(established, this.#roomBytes, nowMs);
    this.#connection.heartbeat.announce({ type: "hello", instance: this.#instance, name: this.#name });
    if (this.#maxDatagramBytes < MAX_DATAGRAM_BYTES)
      this.#connection.heartbeat.announce({ type: "mtu", maxDatagramBytes: this.#maxDatagramBytes });
    this.exchange.handleConnect(this.#connection, established.site, nowMs);
    this.#announceLayout();
    this.#telemetry.handleConnect(nowMs);
    this.#picture.restart();
    this.#controller.handleConnect(established.handshakeMs, nowMs);
    this.#startAfresh(nowMs);
    return undefined;
  }

  #handleData(data: EnvelopeOf<"data">, nowMs: number): Refusal | undefined {
    const connection = this.#connection;
    if (connection?.session.connectionId !== data.connectionId) return "unauthentic";
    const packet = connection.session.open(data);
    if (typeof packet === "string") return packet;
    for (const record of packet.records) {
      // Reports are cumulative, so one that was overtaken has no news.
      if (record.type === "report" && packet.newest) this.#handleReport(connection, record, nowMs);
      if (record.type === "challenge") connection.heartbeat.announce({ type: "response", token: record.token });
    }
    // One of the clocks has jumped, so no command can be dated until a new connection starts them afresh.
    if (connection.clock.broken(nowMs)) this.#disconnect();
    else this.exchange.handlePacket(packet, connection, nowMs);
    return undefined;
  }

  #handleReport(connection: OutboundConnection, report: Report, nowMs: number): void {
    if (!connection.noteReport(report, nowMs)) return;
    this.#everUp = true;
    if (connection.silent) {
      connection.silent = false;
      connection.log.writeOff();
      connection.heartbeat.hasten();
      this.#dialer.hangUp();
      if (!this.#picture.delivered) this.#picture.resume();
      this.#controller.handleResume(nowMs);
      this.#startAfresh(nowMs);
    }
    this.#controller.handleFeedback(connection.takeFeedback(report, nowMs), nowMs);
    this.#updatePace(nowMs);
  }

  #startAfresh(nowMs: number): void {
    this.#updatePace(nowMs);
    this.#pacer.forgive(0, nowMs);
    this.#alerts.restart(nowMs);
  }

  #updatePace(nowMs: number): void {
    const before = this.#pace;
    this.#pace = this.#controller.pace;
    const { pixelCapBytesPerMs } = this.#topics;
    this.#pacer.capPixels(pixelCapBytesPerMs, nowMs);
    this.#pacer.setPace(this.#pace, this.#picture.announcement !== undefined && pixelCapBytesPerMs > 0, nowMs);
    if (this.#pace.nominal < before.nominal) this.#pacer.forgive(STRIP_WIRE_BYTES, nowMs);
  }

  #disconnect(): void {
    this.#connection = undefined;
    this.#controller.handleSilence();
  }

  #announceLayout(): void {
    const layout = this.#picture.announcement;
    if (layout) this.#connection?.heartbeat.announce({ type: "layout", stream: 0, ...layout });
  }

  /** When each kind of work may next be done. Both sending and the deadline go by this, so that they cannot disagree. */
  #readyTimes(connection: OutboundConnection, nowMs: number): Record<Work, number> {
    const { pausedUntilMs, maxFlightMs } = this.#pace;
    const blocked = nowMs - (connection.log.flightSinceMs ?? nowMs) > maxFlightMs;
    const openAtMs = blocked ? NEVER : pausedUntilMs;
    const { commands, post } = this.exchange;
    return {
      alert: this.#alerts.readyAtMs(this.#pacer, nowMs),
      heartbeat: connection.heartbeat.dueAtMs(blocked || connection.inDoubt),
      replies: Math.min(commands.verdicts.dueAtMs, connection.arrivals.dueAtMs),
      parcels: Math.max(openAtMs, post.outbox.dueAtMs(false), this.#pacer.telemetryAtMs()),
      messages: Math.max(openAtMs, post.outbox.dueAtMs(true), this.#pacer.bulkAtMs()),
      telemetry: Math.max(openAtMs, this.#telemetry.dueAtMs(), this.#pacer.telemetryAtMs()),
      strips: this.#picture.hasStrips ? Math.max(openAtMs, this.#pacer.lineFreeAtMs()) : NEVER,
      cut: Math.max(openAtMs, this.#picture.cutAtMs(this.#pacer, this.#camera.periodMs)),
      backfill: connection.up && this.#topics.wantsBackfill ? Math.max(openAtMs, this.#pacer.spareAtMs()) : NEVER,
    };
  }

  #sendNext(connection: OutboundConnection, nowMs: number): void {
    const ready = this.#readyTimes(connection, nowMs);
    const outgoing = connection.begin();
    if (nowMs >= ready.heartbeat) {
      this.#sendHeartbeat(connection, nowMs);
    } else if (nowMs >= ready.alert) {
      this.#alerts.fill(outgoing, this.#pacer, this.#controller, nowMs);
      this.#send(connection, "alert", outgoing, nowMs);
    } else if (nowMs >= ready.replies) {
      connection.arrivals.fill(outgoing, nowMs);
      this.exchange.commands.verdicts.fill(outgoing, nowMs);
      this.#send(connection, "control", outgoing, nowMs);
    } else if (
      nowMs >= Math.min(ready.parcels, ready.messages) &&
      !(this.#telemetrysTurn && nowMs >= ready.telemetry)
    ) {
      const bulk = nowMs < ready.parcels;
      this.#telemetrysTurn = true;
      this.exchange.post.outbox.fill(outgoing, bulk, this.#controller.roundTripMs, nowMs);
      this.#sendBehindHeartbeat(connection, bulk ? "bulk" : "telemetry", outgoing, nowMs);
    } else if (nowMs >= ready.telemetry) {
      this.#telemetrysTurn = false;
      this.#telemetry.fill(outgoing, nowMs);
      // What gathers behind a piece is just long enough to pass for a probe, and jitter swamps it. Pieces are better ones.
      if (ready.messages < NEVER) this.#send(connection, "telemetry", outgoing, nowMs);
      else this.#sendBehindHeartbeat(connection, "telemetry", outgoing, nowMs);
    } else if (nowMs >= ready.strips) {
      this.#picture.fill(outgoing, nowMs);
      if (outgoing.packet.empty) this.#sendNext(connection, nowMs);
      else this.#sendBehindHeartbeat(connection, "pixels", outgoing, nowMs);
    } else if (nowMs >= ready.cut) {
      const cut = this.#picture.startCut(this.#pacer, this.#camera.periodMs, this.#controller.forecast, nowMs);
      this.#events.push({ type: "cut", ...cut });
    } else if (nowMs >= ready.backfill) {
      this.#telemetry.fillBackfill(outgoing, this.#pace.nominal * BACKFILL_AIRTIME_MS, nowMs);
      if (!outgoing.packet.empty) this.#sendBehindHeartbeat(connection, "backfill", outgoing, nowMs);
    }
  }

  #sendBehindHeartbeat(connection: OutboundConnection, traffic: Traffic, outgoing: Outgoing, nowMs: number): void {
    if (outgoing.packet.bytes + DATAGRAM_OVERHEAD_BYTES >= MIN_PROBE_BYTES && connection.heartbeat.mayLead(nowMs))
      this.#sendHeartbeat(connection, nowMs);
    this.#send(connection, traffic, outgoing, nowMs);
  }

  #sendHeartbeat(connection: OutboundConnection, nowMs: number): void {
    const outgoing = connection.begin();
    connection.heartbeat.fill(outgoing, this.#state(nowMs), nowMs);
    this.#send(connection, "control", outgoing, nowMs);
  }

  #send(connection: OutboundConnection, traffic: Traffic, outgoing: Outgoing, nowMs: number): void {
    const transmit = connection.seal(outgoing, nowMs);
    this.#pacer.spend(traffic, transmit.datagram.length + IP_UDP_BYTES, nowMs);
    this.#transmits.push(transmit);
  }
}
