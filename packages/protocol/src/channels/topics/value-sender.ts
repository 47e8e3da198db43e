import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import { LONG_AGO, NEVER } from "../../time.js";
import type { Compression } from "./compression.js";
import { MAX_OPEN_TRANSFERS, MAX_VALUE_BYTES, type TopicRecord } from "./records.js";
import { type Series, Transfer, type Value } from "./transfer.js";
import { ValuePacker } from "./value-packer.js";

/** A value of up to this size, once begun, goes before other topics. So a thin link makes it rarer, and not older. */
const SMALL_BYTES = 8192;
/** While a newer value exists, a small one that began this long ago is not repaired. Less gives fresher values, and fewer. */
const REPAIR_MS = 1000;
/** No older value is repaired while a newer one has this chance to arrive as it is. */
const LIKELY = 0.5;

export interface ValueSenderSetup {
  readonly compression: Compression;
  /** Returns a number that is higher than any before in this run. */
  nextNumber(): number;
}

/**
 * Sends one series of values, of which the newest wins and is delivered in the end. It always works on the value that
 * is nearest to being whole, and does not wait for one to be acknowledged before it begins the next.
 */
export class ValueSender {
  /** The least mean time between the starts of two values. */
  minIntervalMs = 0;
  readonly #series: Series;
  readonly #setup: ValueSenderSetup;
  readonly #packer: ValuePacker;
  #newest: Value | undefined;
  /** The newest value has not begun. */
  #waiting = false;
  #packing = false;
  /** Oldest first. */
  #open: Transfer[] = [];
  #scheduledAtMs = LONG_AGO;
  #payloadBytes = 0;

  constructor(series: Series, setup: ValueSenderSetup) {
    this.#series = series;
    this.#setup = setup;
    this.#packer = new ValuePacker(setup.compression);
  }

  get delivered(): boolean {
    return !this.#waiting && !this.#packing && this.#open.length === 0;
  }

  /** Its last value was small once packed. */
  get small(): boolean {
    return this.#payloadBytes <= SMALL_BYTES;
  }

  offer(value: Value): void {
    this.#newest = value;
    this.#waiting = true;
  }

  /** Sends the newest value again, for a receiver that may have lost it. */
  resend(): void {
    this.#waiting = this.#newest !== undefined;
    this.#open = [];
  }

  /** Call this after an outage, or with `writeOff` for a new connection. A large value keeps its progress. */
  resume(writeOff: boolean): void {
    this.#dropReplaceable(() => true);
    if (writeOff) for (const transfer of this.#open) transfer.writeOff();
  }

  readyAtMs(loss: number): number {
    return this.#nearest(loss) ? LONG_AGO : this.#beginAtMs;
  }

  /** Returns whether it is completing a value, and so should not wait for its turn among the topics. */
  isCompleting(loss: number): boolean {
    const transfer = this.#nearest(loss);
    return transfer !== undefined && transfer.payloadBytes <= SMALL_BYTES;
  }

  /** Adds one fragment, or starts to pack a value. Returns `false` if the fragment did not fit. */
  fill(packet: OutgoingPacket<TopicRecord>, maxBytes: number, { loss, roundTripMs }: Bond, nowMs: number): boolean {
    this.#dropReplaceable((transfer) => transfer.isOverdue(REPAIR_MS, roundTripMs, nowMs));
    const transfer = this.#nearest(loss);
    // Sizes are compared before compression, since the new value's is not known.
    const dueBytes = transfer ? (transfer.value.data.length * transfer.dueBytes) / transfer.payloadBytes : NEVER;
    const sooner = transfer?.sentBytes !== 0 && this.#newest!.data.length <= dueBytes;
    if (sooner && this.#beginAtMs <= nowMs) this.#begin(this.#newest!, nowMs);
    else if (transfer) return transfer.addFragment(packet, this.#series, maxBytes, nowMs);
    return true;
  }

  get #beginAtMs(): number {
    if (!this.#waiting || this.#packing || this.#open.length >= MAX_OPEN_TRANSFERS) return NEVER;
    const openBytes = this.#open.reduce((sum, { payloadBytes }) => sum + payloadBytes, 0);
    return openBytes > 1 + MAX_VALUE_BYTES[this.#series.type] ? NEVER : this.#scheduledAtMs + this.minIntervalMs;
  }

  /** Returns the open transfer that has the least to send, of those that are still worth sending. */
  #nearest(loss: number): Transfer | undefined {
    let nearest: Transfer | undefined;
    for (let i = this.#open.length - 1; i >= 0; i--) {
      const transfer = this.#open[i]!;
      if (transfer.chanceOfArrival(loss) >= LIKELY) break;
      if (transfer.dueBytes > 0 && transfer.dueBytes < (nearest?.dueBytes ?? NEVER)) nearest = transfer;
    }
    return nearest;
  }

  /** Only a small value is given up for a newer one. Giving up large ones could leave the receiver with none. */
  #dropReplaceable(isStale: (transfer: Transfer) => boolean): void {
    this.#open = this.#open.filter(
      (each) => each.value === this.#newest || each.payloadBytes > SMALL_BYTES || !isStale(each),
    );
  }

  #begin(value: Value, nowMs: number): void {
    // A late start does not delay the later ones, or a source at just the limit would stay late for ever.
    this.#scheduledAtMs = Math.max(this.#scheduledAtMs + this.minIntervalMs, nowMs - this.minIntervalMs / 2);
    this.#waiting = false;
    this.#packing = true;
    this.#packer.pack(value.data, (payload) => {
      const number = this.#setup.nextNumber();
      const onDelivered = (): void => {
        this.#open = this.#open.filter((each) => each.number > number);
      };
      this.#packing = false;
      this.#payloadBytes = payload.length;
      this.#open.push(new Transfer(number, value, payload, onDelivered));
    });
  }
}
