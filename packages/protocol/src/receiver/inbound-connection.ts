import type { Address, Transmit } from "../endpoint.js";
import type { CryptoSuite } from "../secure/crypto-suite.js";
import type { OpenedPacket, Session } from "../secure/session.js";
import { sameBytes } from "../wire/bytes.js";
import { HEADER_BYTES, MAX_DATAGRAM_BYTES, type PeerMs, TAG_BYTES } from "../wire/constants.js";
import { PacketWriter, type WireRecord } from "../wire/packet.js";
import type { Message, RobotState } from "../wire/records.js";
import type { PieceRecord, StripRecord } from "../wire/strip.js";
import { ArrivalLog } from "./arrival-log.js";
import type { ReceiverEvent } from "./events.js";
import type { HalfOpen } from "./gate.js";
import { PeerClock } from "./peer-clock.js";
import { ReturnPath } from "./return-path.js";
import type { SenderHistory } from "./sender-history.js";
import { TimeAnchors } from "./time-anchors.js";

/** The stream that is shown. A robot's further streams are acknowledged and passed over. */
const FIRST_STREAM = 0;

export interface InboundSetup {
  readonly crypto: CryptoSuite;
  readonly robot: string;
  readonly history: SenderHistory;
  /** Above the order of every strip of earlier connections. */
  readonly firstOrder: number;
  emit(event: ReceiverEvent): void;
}

/** The receiver's side of one connection: turns packets into dated events, and reports what arrived. */
export class InboundConnection {
  readonly session: Session;
  readonly #setup: InboundSetup;
  readonly #startMs: number;
  readonly #clock: PeerClock;
  readonly #anchors = new TimeAnchors();
  readonly #arrivals = new ArrivalLog();
  readonly #path: ReturnPath;
  /** By slot: the stream whose layout it holds, and the packet that last said so. */
  readonly #layouts = new Map<number, { readonly stream: number; readonly packetNumber: number }>();
  #shown: { readonly slot: number; readonly packetNumber: number; readonly description: Uint8Array } | undefined;
  #state: RobotState | undefined;
  #heardAtMs: number;
  #nextOrder: number;

  constructor(setup: InboundSetup, { session, address, answeredAtMs }: HalfOpen, nowMs: number) {
    this.session = session;
    this.#setup = setup;
    this.#startMs = answeredAtMs;
    this.#clock = new PeerClock(answeredAtMs, nowMs);
    this.#path = new ReturnPath(setup.crypto, address);
    this.#heardAtMs = nowMs;
    this.#nextOrder = setup.firstOrder;
  }

  get heardAtMs(): number {
    return this.#heardAtMs;
  }

  get address(): Address {
    return this.#path.address;
  }

  get state(): RobotState | undefined {
    return this.#state;
  }

  get nextOrder(): number {
    return this.#nextOrder;
  }

  get reportDueAtMs(): number {
    return this.#startMs + this.#arrivals.dueAt;
  }

  clockBroken(nowMs: number): boolean {
    return this.#clock.broken(nowMs);
  }

  handlePacket(packet: OpenedPacket, from: Address, nowMs: number): void {
    this.#heardAtMs = nowMs;
    if (packet.newest) this.#path.observe(from, nowMs);
    const used = packet.records.map((record) => this.#handleRecord(record, packet, nowMs));
    // A packet that could not be used is reported as missing, so that the robot makes up for it.
    if (used.every(Boolean)) this.#arrivals.record(packet.number, nowMs - this.#startMs);
  }

  takeReports(nowMs: number): Transmit[] {
    const report = this.#arrivals.takeReport(nowMs - this.#startMs);
    return this.#path.destinations(nowMs).map(({ address, challenge }) => {
      const packet = new PacketWriter(MAX_DATAGRAM_BYTES - HEADER_BYTES - TAG_BYTES);
      if (challenge) packet.add({ type: "challenge", token: challenge });
      packet.add({ type: "report", ...report });
      return { to: address, datagram: this.session.seal(packet).datagram };
    });
  }

  #handleRecord(record: WireRecord, packet: OpenedPacket, nowMs: number): boolean {
    switch (record.type) {
      case "strip":
      case "piece":
        return this.#handlePixels(record, packet.number, nowMs);
      case "alert":
      case "sample":
        this.#handleMessage(record, nowMs);
        break;
      case "clock": {
        const { sentAt, echo } = record;
        this.#anchors.add(packet.number, sentAt as PeerMs);
        // The robot rounds its time down, so the ceiling stays a ceiling.
        this.#clock.observeInbound(sentAt as PeerMs, nowMs);
        if (echo) this.#clock.observeOutbound(this.#startMs + echo.reportSentAt, (sentAt + 1 - echo.heldMs) as PeerMs);
        break;
      }
      case "state":
        if (packet.newest) this.#state = record;
        break;
      case "layout":
        this.#handleLayout(record, packet.number);
        break;
      case "response":
        this.#path.handleResponse(record.token);
        break;
      default:
    }
    return true;
  }

  #handleMessage({ type, number, madeAt, name, json }: Message & { type: "alert" | "sample" }, nowMs: number): void {
    const { robot, history, emit } = this.#setup;
    if (type === "alert") this.#arrivals.hasten();
    if (!(type === "alert" ? history.admitAlert(number) : history.admitSample(name, number))) return;
    const content = { robot, name, value: parseOrKeep(json), made: this.#clock.toMoment(madeAt as PeerMs, nowMs) };
    emit(type === "alert" ? { type, id: `${history.instance}-${number}`, ...content } : { type, ...content });
  }

  #handleLayout({ slot, stream, description }: Extract<WireRecord, { type: "layout" }>, packetNumber: number): void {
    this.#arrivals.hasten();
    if (packetNumber < (this.#layouts.get(slot)?.packetNumber ?? 0)) return;
    this.#layouts.set(slot, { stream, packetNumber });
    if (stream !== FIRST_STREAM || packetNumber <= (this.#shown?.packetNumber ?? -1)) return;
    // A layout is repeated until the robot hears that it has arrived.
    if (this.#shown?.slot === slot && sameBytes(this.#shown.description, description)) return;
    this.#shown = { slot, packetNumber, description };
    this.#setup.emit({ type: "layout", description });
  }

  #handlePixels(strip: StripRecord | PieceRecord, packetNumber: number, nowMs: number): boolean {
    const layout = this.#layouts.get(strip.slot);
    if (layout && layout.stream !== FIRST_STREAM) return true;
    // Slots are used again, so a strip counts only against a layout that was sent before it.
    if (strip.slot !== this.#shown?.slot || packetNumber < this.#shown.packetNumber) return false;
    const capturedAt =
      strip.form === "long" ? (strip.capturedAt as PeerMs) : this.#anchors.expand(packetNumber, strip.capturedAt);
    if (capturedAt === undefined) return false;

    const order = this.#setup.firstOrder + packetNumber;
    this.#nextOrder = Math.max(this.#nextOrder, order + 1);
    const pixels = { payload: strip.payload, order, captured: this.#clock.toMoment(capturedAt, nowMs) };
    if (strip.type === "strip") {
      this.#setup.emit({ type: "strip", firstCell: strip.firstCell, cellCount: strip.cellCount, ...pixels });
    } else {
      const refuse = (): void => this.#arrivals.forget(packetNumber);
      this.#setup.emit({ type: "piece", ...pixels, refuse, reportSoon: () => this.#arrivals.hasten() });
    }
    return true;
  }
}

/** An alert is too important to lose to another implementation's bad JSON, so such a value is handed over as text. */
function parseOrKeep(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
