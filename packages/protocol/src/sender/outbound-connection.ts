import type { Feedback } from "../control/feedback.js";
import type { Address, Transmit } from "../endpoint.js";
import { PeerClock } from "../receiver/peer-clock.js";
import type { Session } from "../secure/session.js";
import { IDLE_TIMEOUT_MS, IP_UDP_BYTES, type PeerMs } from "../wire/constants.js";
import { type Report, TICK_MS } from "../wire/records.js";
import type { Established } from "./dialer.js";
import { DownlinkReporter } from "./downlink-reporter.js";
import { Heartbeat } from "./heartbeat.js";
import { Outgoing } from "./outgoing.js";
import { SentLog } from "./sent-log.js";

/** Eight reports in a row have gone missing. */
const SILENCE_MS = 600;
/** Reports that list nothing new for this long show that only the way back works, and then count as none. */
const NO_PROGRESS_MS = 1200;
/** A restarted receiver answers nothing, so it looks like an outage. Calling beside the old connection covers both. */
const REDIAL_MS = 800;

/** The robot's side of one connection: its keys, its packets in flight, and its timers. */
export class OutboundConnection {
  readonly session: Session;
  readonly log = new SentLog();
  readonly heartbeat = new Heartbeat();
  readonly arrivals: DownlinkReporter;
  /** The site's, by which its commands and messages are dated. */
  readonly clock: PeerClock;
  /** Reports have stopped. */
  silent = false;
  readonly #address: Address;
  readonly #roomBytes: number;
  readonly #startMs: number;
  #heardAtMs: number;
  /** The last report of any kind, and the last that listed a new packet or ended a gap. */
  #reports: { readonly end: number; readonly lastAtMs: number; readonly progressAtMs: number } | undefined;

  constructor({ session, address, handshakeMs }: Established, roomBytes: number, nowMs: number) {
    this.session = session;
    this.#address = address;
    this.#roomBytes = roomBytes;
    this.#startMs = nowMs;
    this.arrivals = new DownlinkReporter(nowMs);
    this.clock = new PeerClock(nowMs - handshakeMs, nowMs);
    // The first report cannot come within a round trip.
    this.#heardAtMs = nowMs + handshakeMs;
  }

  /** The receiver has reported, and has not since fallen silent. */
  get up(): boolean {
    return this.#reports !== undefined && !this.silent;
  }

  /** Reports have stopped, or a heartbeat that they should have listed by now is missing. */
  get inDoubt(): boolean {
    return (
      this.silent || (this.#reports !== undefined && this.#reports.lastAtMs - this.#reports.progressAtMs > SILENCE_MS)
    );
  }

  /** When `silent` must be set. The timer starts at the first report; until then only a failed start sets it. */
  get silentAtMs(): number {
    return this.silent ? Number.POSITIVE_INFINITY : this.#heardAtMs + (this.#reports ? SILENCE_MS : REDIAL_MS);
  }

  get redialAtMs(): number {
    return this.#heardAtMs + REDIAL_MS;
  }

  get expiresAtMs(): number {
    return this.#heardAtMs + IDLE_TIMEOUT_MS;
  }

  /** Tells whether the report shows a working link. */
  noteReport({ sentAt, end }: Report, nowMs: number): boolean {
    const last = this.#reports;
    const progressAtMs = last && end <= last.end && nowMs - last.lastAtMs < SILENCE_MS ? last.progressAtMs : nowMs;
    this.#reports = { end, lastAtMs: nowMs, progressAtMs };
    if (nowMs - progressAtMs > NO_PROGRESS_MS) return false;
    this.#heardAtMs = nowMs;
    this.heartbeat.noteReport(sentAt, nowMs);
    return true;
  }

  /** Settles the packets that the report lists. Its times bound the site's clock from both sides, at no cost in bytes. */
  takeFeedback(report: Report, nowMs: number): Feedback {
    const feedback = this.log.handleReport(report, nowMs);
    this.clock.observeInbound(report.sentAt as PeerMs, nowMs);
    for (const { sentAtMs, arrivedAt } of feedback.outcomes) {
      if (arrivedAt !== undefined) this.clock.observeOutbound(sentAtMs, (arrivedAt + TICK_MS) as PeerMs);
    }
    return feedback;
  }

  begin(): Outgoing {
    return new Outgoing(this.#roomBytes, this.#startMs);
  }

  seal(outgoing: Outgoing, nowMs: number): Transmit {
    const { number, datagram } = this.session.seal(outgoing.packet);
    this.log.add(number, datagram.length + IP_UDP_BYTES, outgoing.receipts, nowMs);
    return { to: this.#address, datagram };
  }
}
