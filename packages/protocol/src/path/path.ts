import type { PeerClock } from "../clock/peer-clock.js";
import type { OpenedPacket, Session } from "../crypto/session.js";
import type { Transmit } from "../endpoint.js";
import { LONG_AGO } from "../time.js";
import {
  HEADER_BYTES,
  IP_UDP_BYTES,
  MAX_DATAGRAM_BYTES,
  MIN_DATAGRAM_BYTES,
  type PeerMs,
  TAG_BYTES,
} from "../wire/constants.js";
import { arrived, type Outcome } from "./feedback.js";
import { allOf } from "./joint-ack.js";
import { Liveness } from "./liveness.js";
import type { MtuDiscovery } from "./mtu-discovery.js";
import type { OutgoingPacket } from "./outgoing-packet.js";
import { isUrgent, type TrafficClass } from "./pacer.js";
import { PathPacer } from "./path-pacer.js";
import type { Destinations } from "./peer-address.js";
import type { RateController } from "./rate-controller.js";
import { ReceivedPackets } from "./received-packets.js";
import { type PathRecord, type Report, TICK_MS } from "./records.js";
import { SendWindow } from "./send-window.js";
import { type AckHandler, SentPackets } from "./sent-packets.js";

export interface PathSetup {
  /** Its number on the wire. */
  readonly id: number;
  readonly backup: boolean;
  readonly session: Session;
  /** The other end's clock. Every path's reports bound it, and the tightest bounds hold. */
  readonly clock: PeerClock;
  /** The zero of this end's connection clock. */
  readonly startMs: number;
  /** The path is silent after this long without a report. */
  readonly silenceMs: number;
  readonly destinations: Destinations;
  readonly controller: RateController;
  readonly mtu: MtuDiscovery;
}

/** The state of a path's window at one moment. */
export interface Flight {
  /** How long the oldest data in flight has been overdue, or 0. */
  readonly overdueMs: number;
  /** What may still be sent, which is `Infinity` unless data is overdue. */
  readonly roomBytes: number;
  /** The same as a share of a frame, from 0 to 1. */
  readonly roomShare: number;
}

/** One end of one route between the robot and the operator, for one connection. It is the same at both ends. */
export class Path {
  readonly id: number;
  readonly backup: boolean;
  readonly controller: RateController;
  readonly mtu: MtuDiscovery;
  readonly pacer: PathPacer;
  readonly liveness: Liveness;
  readonly sent = new SentPackets();
  readonly received = new ReceivedPackets();
  readonly #setup: PathSetup;
  readonly #window = new SendWindow();
  #flight: Flight = { overdueMs: 0, roomBytes: Number.POSITIVE_INFINITY, roomShare: 1 };
  #lastReportNumber = -1;
  /** The last report would have listed what was sent before this time, had there been no queue and no loss. */
  #missedBeforeMs = LONG_AGO;
  #dataSentAtMs = LONG_AGO;

  constructor(setup: PathSetup, nowMs: number) {
    this.id = setup.id;
    this.backup = setup.backup;
    this.controller = setup.controller;
    this.mtu = setup.mtu;
    this.pacer = new PathPacer(setup.controller.pace, nowMs);
    this.liveness = new Liveness(setup.silenceMs);
    this.#setup = setup;
  }

  /** As of the last `updateFlight`. */
  get flight(): Flight {
    return this.#flight;
  }

  /** The records that fit one datagram may have this many bytes. */
  get packetBytes(): number {
    return this.mtu.maxDatagramBytes - HEADER_BYTES - TAG_BYTES;
  }

  /** When data or a probe last left. */
  get dataSentAtMs(): number {
    return this.#dataSentAtMs;
  }

  /** It works, and has an address that may be sent data. */
  get usable(): boolean {
    return !this.liveness.silent && this.#setup.destinations.validated;
  }

  /** Data that is still unacknowledged after this long is overdue. */
  get dueAfterMs(): number {
    return this.controller.pinned ? Number.POSITIVE_INFINITY : this.#window.dueAfterMs(this.controller.baseRoundTripMs);
  }

  updateFlight(frameMs: number, nowMs: number): void {
    const dueBeforeMs = Math.max(nowMs - this.dueAfterMs, this.#missedBeforeMs);
    const overdue = this.sent.dataBefore(dueBeforeMs);
    const { bytes, share } = this.#window.room(overdue.bytes, this.pacer.pace.nominal, frameMs);
    this.#flight = {
      overdueMs: overdue.bytes > 0 ? dueBeforeMs - overdue.sinceMs : 0,
      roomBytes: bytes,
      roomShare: share,
    };
  }

  /** Urgent packets also go to an address that is still being validated. Others do not, which limits amplification. */
  send(
    packet: OutgoingPacket<PathRecord>,
    trafficClass: TrafficClass,
    ackHandlers: readonly AckHandler[],
    nowMs: number,
  ): Transmit[] {
    const { id, session, destinations } = this.#setup;
    const kind = isUrgent(trafficClass) ? "urgent" : trafficClass === "probe" ? "probe" : "data";
    const maxDatagramBytes = this.#maxDatagramBytes(trafficClass);
    if (kind !== "urgent") this.#dataSentAtMs = nowMs;
    const transmits: Transmit[] = [];
    for (const { address: to, challenge, onAck } of destinations.list(trafficClass, nowMs)) {
      const writer = challenge ? packet.writer.with({ type: "challenge", token: challenge }) : packet.writer;
      const sealed = session.seal(writer, id, maxDatagramBytes);
      const handlers = allOf(sealed.length, onAck ? [...ackHandlers, onAck] : ackHandlers);
      for (const { number, datagram } of sealed) {
        const wireBytes = datagram.length + IP_UDP_BYTES;
        this.sent.add({ number, sentAtMs: nowMs, wireBytes, kind, ackHandlers: handlers });
        this.pacer.spend(trafficClass, wireBytes, nowMs);
        if (kind === "data") this.#window.noteSent(wireBytes, nowMs);
        transmits.push({ to, datagram, path: id, keyHint: session.keyHint });
      }
    }
    return transmits;
  }

  addReport(packet: OutgoingPacket<PathRecord>, nowMs: number): void {
    const { report, confirm } = this.received.takeReport(nowMs - this.#setup.startMs, this.controller.loss);
    packet.add({ type: "report", ...report }, (arrived) => arrived && confirm());
  }

  /** Notes the packet's arrival, and handles its report. Returns whether it had one that says something new. */
  handlePacket({ number, records }: OpenedPacket, nowMs: number): boolean {
    this.received.record(number, nowMs - this.#setup.startMs);
    const report = records.find((record): record is PathRecord & Report => record.type === "report");
    // Reports overlap, so one that was overtaken adds nothing.
    if (!report || number < this.#lastReportNumber) return false;
    this.#lastReportNumber = number;
    this.#setup.clock.observeInbound(report.sentAt as PeerMs, nowMs);
    const [wasSilent, isNews] = [this.liveness.silent, this.sent.isNews(report)];
    if (!this.liveness.handleReport(isNews, nowMs)) return false;
    const outcomes = this.sent.handleReport(report, nowMs);
    if (wasSilent) this.#resume(isNews && report.arrivals[0]!.heldTicks * TICK_MS < this.#setup.silenceMs, nowMs);
    this.#handleOutcomes(outcomes, nowMs - report.sentAt, wasSilent, nowMs);
    if (!this.controller.pinned) this.#missedBeforeMs = this.controller.sentInTimeFor(report.sentAt);
    return true;
  }

  /** A path that shows no progress may be narrow. Only control packets that surely fit can show that. */
  #maxDatagramBytes(trafficClass: TrafficClass): number {
    if (trafficClass === "probe") return MAX_DATAGRAM_BYTES;
    const unproven = !this.liveness.up || this.liveness.inDoubt;
    return trafficClass === "control" && unproven ? MIN_DATAGRAM_BYTES : this.mtu.maxDatagramBytes;
  }

  /** If packets have been arriving during the silence, what is in flight may be queued. Otherwise it has been lost. */
  #resume(arriving: boolean, nowMs: number): void {
    if (!arriving) this.sent.writeOff();
    this.controller.handleResume(nowMs);
    this.mtu.handleResume(nowMs);
    this.pacer.clearDebt(0, nowMs);
  }

  #handleOutcomes(all: readonly Outcome[], returnDelayMs: number, afterSilence: boolean, nowMs: number): void {
    const { clock, controller, mtu } = this.#setup;
    const arrivals = all.filter(arrived);
    for (const { sentAtMs, arrivedAt } of arrivals) clock.observeOutbound(sentAtMs, (arrivedAt + TICK_MS) as PeerMs);
    const outcomes = all.filter((outcome) => outcome.kind !== "probe" || arrived(outcome));
    controller.handleFeedback({ outcomes, returnDelayMs }, nowMs);
    if (mtu.observe(all, nowMs)) controller.forgetLoss();
    if (!this.sent.awaitsAck) controller.handleDrained(nowMs);
    const oldest = arrivals.find(({ kind }) => kind === "data");
    if (oldest && !afterSilence) this.#window.noteWait(nowMs - oldest.sentAtMs - controller.queuedMs(oldest));
    this.pacer.setPace(controller.pace, nowMs);
  }
}
