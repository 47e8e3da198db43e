import { REPORT_INTERVAL_MS } from "../wire/constants.js";
import type { Outcome } from "./feedback.js";
import { type Report, TICK_MS } from "./records.js";

/** Called when a packet is acknowledged or lost. A packet that was declared lost may still be acknowledged later. */
export type AckHandler = (arrived: boolean, ack?: Ack) => void;

export interface Ack {
  /** It is on the peer's clock. */
  readonly arrivedAt: number;
  readonly reportedAtMs: number;
  readonly number: number;
}

export interface SentPacket {
  readonly number: number;
  readonly sentAtMs: number;
  readonly wireBytes: number;
  /** Only data counts towards the window. A probe may be too large, so its loss says nothing about congestion. */
  readonly kind: "urgent" | "data" | "probe";
  readonly ackHandlers: readonly AckHandler[];
}

interface Entry extends SentPacket {
  /** Its place among the packets of this path. */
  readonly sequence: number;
  ackHandlers: readonly AckHandler[];
  inFlight: boolean;
  /** Its handlers have been told that it is lost. */
  givenUp: boolean;
}

/** This is well above one second of packets at the highest rung. */
const CAPACITY = 8192;
const MAX_REORDER_MS = 2 * REPORT_INTERVAL_MS;
/** A lost packet is remembered for this long behind the newest arrival, in case it was only overtaken. */
const REMEMBER_LOST_MS = 1000;

/** Tracks one path's packets in flight, and finds from each report which were acknowledged and which were lost. */
export class SentPackets {
  /** The packets that are not known to have arrived, by number, oldest first. */
  readonly #entries = new Map<number, Entry>();
  #sequence = 0;
  #lastNumber = -1;
  /** How long a gap must stay open to count as a loss. It grows with reordering, like RACK's window (RFC 8985). */
  #reorderMs = 0;

  /** Data or a probe is in flight. */
  get awaitsAck(): boolean {
    for (const { inFlight, kind } of this.#entries.values()) if (inFlight && kind !== "urgent") return true;
    return false;
  }

  /** Returns the data in flight that was sent before `beforeMs`: its bytes, and when the oldest of it was sent. */
  dataBefore(beforeMs: number): { bytes: number; sinceMs: number } {
    const found = { bytes: 0, sinceMs: beforeMs };
    for (const { sentAtMs, wireBytes, kind, inFlight } of this.#entries.values()) {
      if (sentAtMs >= beforeMs) break;
      if (!inFlight || kind !== "data") continue;
      found.bytes += wireBytes;
      found.sinceMs = Math.min(found.sinceMs, sentAtMs);
    }
    return found;
  }

  add({ number, sentAtMs, wireBytes, kind, ackHandlers }: SentPacket): void {
    const sequence = this.#sequence++;
    this.#entries.set(number, {
      number,
      sentAtMs,
      wireBytes,
      kind,
      ackHandlers,
      sequence,
      inFlight: true,
      givenUp: false,
    });
    this.#lastNumber = number;
    if (this.#entries.size <= CAPACITY) return;
    const [oldest] = this.#entries.values();
    this.#entries.delete(oldest!.number);
    giveUp(oldest!);
  }

  /** Tells the handlers of the packets sent before `beforeMs` not to wait. The packets still count as in flight. */
  giveUpBefore(beforeMs: number): void {
    for (const entry of this.#entries.values()) {
      if (entry.sentAtMs >= beforeMs) return;
      if (entry.kind === "data") giveUp(entry);
    }
  }

  /** Stops waiting for everything in flight, for a reason that says nothing about the path's loss, such as an outage. */
  writeOff(): void {
    for (const entry of this.#entries.values()) {
      entry.inFlight = false;
      giveUp(entry);
    }
  }

  /** Treats every unacknowledged packet as lost, even if a later report lists it. The other end discards them. */
  abandon(): void {
    this.writeOff();
    for (const entry of this.#entries.values()) entry.ackHandlers = [];
  }

  /** Returns whether the report lists a packet that was not known to have arrived. */
  isNews({ arrivals }: Report): boolean {
    return arrivals.some(({ number }) => this.#entries.has(number));
  }

  /** Returns the new outcomes, in the order of sending. */
  handleReport({ sentAt, arrivals }: Report, nowMs: number): Outcome[] {
    const first = arrivals.at(-1);
    if (!first || arrivals.some(({ number }) => number > this.#lastNumber)) return [];
    // Unless the list starts with an arrival that we knew of, the packets before it may have been in lost reports.
    const listedFrom = this.#entries.has(first.number) ? first.number : 0;
    const outcomes: Outcome[] = [];
    /** The arrivals that had a higher number than all before them. */
    const leaders: { number: number; heldMs: number }[] = [];
    for (const { number, heldTicks } of arrivals.toReversed()) {
      const [heldMs, entry] = [heldTicks * TICK_MS, this.#entries.get(number)];
      if (number > (leaders.at(-1)?.number ?? -1)) leaders.push({ number, heldMs });
      else this.#noteReordering((leaders.find((leader) => leader.number > number)?.heldMs ?? heldMs) - heldMs);
      if (!entry) continue;
      const ack = { arrivedAt: sentAt + 1 - heldMs, reportedAtMs: nowMs, number };
      if (entry.inFlight) outcomes.push(outcomeOf(entry, ack.arrivedAt));
      this.#entries.delete(number);
      for (const onAck of entry.ackHandlers) onAck(true, ack);
    }

    const forgetBeforeMs = (outcomes.at(-1)?.sentAtMs ?? Number.NEGATIVE_INFINITY) - REMEMBER_LOST_MS;
    for (const entry of this.#entries.values()) {
      const overtaker = leaders.find(({ number }) => number > entry.number);
      if (!overtaker || overtaker.heldMs < this.#reorderMs) break;
      if (entry.inFlight && entry.number >= listedFrom) outcomes.push(outcomeOf(entry, undefined));
      if (entry.sentAtMs < forgetBeforeMs) this.#entries.delete(entry.number);
      entry.inFlight = false;
      giveUp(entry);
    }
    return outcomes.sort((a, b) => a.sequence - b.sequence);
  }

  #noteReordering(lateMs: number): void {
    this.#reorderMs = Math.min(MAX_REORDER_MS, Math.max(this.#reorderMs, lateMs + 1));
  }
}

function giveUp(entry: Entry): void {
  if (entry.givenUp) return;
  entry.givenUp = true;
  for (const onAck of entry.ackHandlers) onAck(false);
}

function outcomeOf({ sequence, sentAtMs, wireBytes, kind }: Entry, arrivedAt: number | undefined): Outcome {
  return { sequence, sentAtMs, wireBytes, kind, arrivedAt };
}
