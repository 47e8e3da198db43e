import type { Piggyback } from "../connection/channel.js";
import type { ConnectionRecord } from "../connection/records.js";
import type { Bond } from "../path/bond.js";
import type { OutgoingPacket } from "../path/outgoing-packet.js";
import type { Path } from "../path/path.js";
import { MAX_REPORTED } from "../path/received-packets.js";
import type { PathRecord } from "../path/records.js";
import type { ControlOutbox } from "../scheduler/outbox.js";
import { LONG_AGO, NEVER } from "../time.js";
import { DATAGRAM_OVERHEAD_BYTES, IDLE_TIMEOUT_MS, REPORT_INTERVAL_MS } from "../wire/constants.js";
import type { IdleDetector } from "./idle-detector.js";

/** At this interval a report goes just ahead of a large packet, and the packet pair measures the path. */
const PAIR_INTERVAL_MS = 250;
/** On a fast link, report early rather than let reports grow. */
const PACKETS_PER_REPORT = 24;
/** The first keeps a flood of alerts from filling the way back. At the second, two lost reports make no silence. */
const INTERVAL_MS = { least: 20, most: 180 } as const;
/** Within those limits, reports take no more than this share of the way back's rate. */
const MAX_SHARE = 0.5;
/** A backup path that has carried no data for this long is reported at the longest interval, since its bytes cost. */
const UNUSED_AFTER_MS = 1000;
/**
 * An idle connection's reports answer the robot's packets, and go unasked only after this long. One lost report makes no
 * silence at the first interval, nor five at the second, which is for a path that has lately lost one or is unheard.
 */
const IDLE_INTERVAL_MS = { clean: 480, lossy: 170 } as const;
const LOSSY_FOR_MS = 10_000;
/** Two heartbeats are overdue after this long. */
const OVERDUE_AFTER_MS = 950;

export interface ReportOutboxSetup {
  readonly bond: Bond;
  readonly detector: IdleDetector;
  /** Returns whether the robot may be acting on a command, which a false silence would end with a failsafe. */
  commanded(): boolean;
  /** The id of the stop that this robot has yet to confirm, if there is one. */
  pendingStop(): string | undefined;
  /** Returns which of the records with these names to send with the report. */
  flags(): { readonly standby: boolean; readonly clash: boolean };
  piggybacks(): readonly Piggyback[];
}

/** The operator's regular packet on one path. It holds a report, any unconfirmed stop, and the channels' piggybacks. */
export class ReportOutbox implements ControlOutbox {
  readonly path: Path;
  readonly #setup: ReportOutboxSetup;
  #sentStop: string | undefined;
  #sent = { atMs: LONG_AGO, wireBytes: 0, idle: false };
  #early = false;
  #pairedAtMs = LONG_AGO;
  #heardAtMs = LONG_AGO;
  #dataHeardAtMs = LONG_AGO;
  #heardSinceReport = false;
  #lostAtMs = LONG_AGO;
  readonly #onAck = (arrived: boolean): void => {
    if (!arrived) this.#lostAtMs = this.#sent.atMs;
  };

  constructor(path: Path, setup: ReportOutboxSetup) {
    this.path = path;
    this.#setup = setup;
  }

  /** Call this for each packet of the path. `isData` is false for a heartbeat. */
  notePacket(isData: boolean, nowMs: number): void {
    this.#heardAtMs = nowMs;
    this.#heardSinceReport = true;
    if (isData) this.#dataHeardAtMs = nowMs;
  }

  /** Brings the next report forward, because the robot is waiting for it. */
  sendEarly(): void {
    this.#early = true;
  }

  readyAtMs(): number {
    const { received, pacer } = this.path;
    const { atMs, wireBytes } = this.#sent;
    if (this.#heardAtMs === LONG_AGO || atMs - this.#heardAtMs > IDLE_TIMEOUT_MS) return NEVER;
    const stop = this.#setup.pendingStop();
    if ((stop !== undefined && stop !== this.#sentStop) || received.unreported >= MAX_REPORTED / 2) return LONG_AGO;
    const early = this.#early || received.unreported >= PACKETS_PER_REPORT;
    if (!early && !this.#heardSinceReport && this.#sent.idle && this.#idle) return atMs + this.#idleIntervalMs;
    const wantedMs = early ? INTERVAL_MS.least : stop === undefined ? this.#usualIntervalMs : REPORT_INTERVAL_MS;
    return atMs + Math.min(INTERVAL_MS.most, Math.max(wantedMs, wireBytes / (MAX_SHARE * pacer.pace.nominal)));
  }

  leadsPair(nowMs: number): boolean {
    if (nowMs - this.#pairedAtMs < PAIR_INTERVAL_MS) return false;
    this.#pairedAtMs = nowMs;
    return true;
  }

  fill(packet: OutgoingPacket<PathRecord | ConnectionRecord>, nowMs: number): void {
    const { bond, pendingStop, flags, piggybacks } = this.#setup;
    const { standby, clash } = flags();
    if (standby) packet.add({ type: "standby" });
    this.path.addReport(packet, nowMs);
    packet.onAck(this.#onAck);
    if (this.path.sent.awaitsAck) packet.add({ type: "ping" });
    if (clash) packet.add({ type: "clash" });
    const idle = this.#idle;
    if (idle) packet.add({ type: "idle" });
    // What is sent only a few times must not be spent on a path that has failed while another works.
    if (!this.path.liveness.silent || !bond.primary.usable)
      for (const piggyback of piggybacks()) piggyback.fill(packet, bond, nowMs);
    this.#sentStop = pendingStop();
    this.#sent = { atMs: nowMs, wireBytes: packet.bytes + DATAGRAM_OVERHEAD_BYTES, idle };
    this.#early = false;
    this.#heardSinceReport = false;
  }

  get #usualIntervalMs(): number {
    const { backup } = this.path;
    const unused =
      backup && this.#sent.atMs - this.#dataHeardAtMs > UNUSED_AFTER_MS && !this.#setup.bond.isActive(this.path);
    return unused ? INTERVAL_MS.most : REPORT_INTERVAL_MS;
  }

  get #idleIntervalMs(): number {
    const { atMs } = this.#sent;
    const inDoubt = atMs - this.#lostAtMs < LOSSY_FOR_MS || atMs - this.#heardAtMs > OVERDUE_AFTER_MS;
    return inDoubt ? IDLE_INTERVAL_MS.lossy : IDLE_INTERVAL_MS.clean;
  }

  get #idle(): boolean {
    const { detector, commanded, pendingStop } = this.#setup;
    const awaited = pendingStop() !== undefined || this.path.sent.awaitsAck;
    return detector.idle && !commanded() && !awaited;
  }
}
