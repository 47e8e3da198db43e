import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { TopicRecord } from "./records.js";

export interface Value {
  readonly data: Uint8Array;
  readonly madeAtMs: number;
}

/** The record type and the series, which together identify what a value belongs to. */
export type Series = Pick<TopicRecord, "type" | "series">;

interface Fragment {
  readonly offset: number;
  /** Every copy has the same length, since fragments must not overlap. */
  readonly length: number;
}

/** One value on its way: which of its fragments are unsent, in flight or lost. */
export class Transfer {
  readonly number: number;
  readonly value: Value;
  readonly #payload: Uint8Array;
  readonly #onDelivered: () => void;
  readonly #inFlight = new Set<Fragment>();
  readonly #lost = new Set<Fragment>();
  #lostBytes = 0;
  #sentBytes = 0;
  #fragments = 0;
  /** When the first copies of its first and its latest fragment left. */
  #firstPass: { readonly startMs: number; readonly endMs: number } | undefined;

  constructor(number: number, value: Value, payload: Uint8Array, onDelivered: () => void) {
    this.number = number;
    this.value = value;
    this.#payload = payload;
    this.#onDelivered = onDelivered;
  }

  get payloadBytes(): number {
    return this.#payload.length;
  }

  /** The bytes that have been sent at least once. */
  get sentBytes(): number {
    return this.#sentBytes;
  }

  /** The bytes that are unsent or lost. */
  get dueBytes(): number {
    return this.#payload.length - this.#sentBytes + this.#lostBytes;
  }

  /** Returns the chance that it arrives whole with nothing more sent. */
  chanceOfArrival(loss: number): number {
    return this.dueBytes > 0 ? 0 : (1 - loss) ** this.#inFlight.size;
  }

  /**
   * Returns whether its repairs have taken longer than they should. Each round of repairs takes a round trip, and
   * leaves less than half to repair.
   */
  isOverdue(leastMs: number, roundTripMs: number, nowMs: number): boolean {
    if (this.#sentBytes < this.#payload.length) return false;
    const { startMs, endMs } = this.#firstPass!;
    const repairsMs = Math.max((endMs - startMs) / 2, roundTripMs * Math.log2(1 + this.#fragments));
    return nowMs > Math.max(startMs + leastMs, endMs + repairsMs);
  }

  /** Adds a lost fragment, or else a new one of up to `maxBytes`. Returns whether it fitted. */
  addFragment(packet: OutgoingPacket<TopicRecord>, series: Series, maxBytes: number, nowMs: number): boolean {
    const [repair] = this.#lost;
    const fragment = repair ?? { offset: this.#sentBytes, length: Math.min(maxBytes, this.dueBytes) };
    const { offset, length } = fragment;
    const record = {
      ...series,
      number: this.number,
      madeAt: packet.wireTime(this.value.madeAtMs),
      payloadBytes: this.#payload.length,
      offset,
      bytes: this.#payload.subarray(offset, offset + length),
    };
    if (!packet.add(record, (arrived) => (arrived ? this.#handleAck(fragment) : this.#handleLoss(fragment))))
      return false;
    this.#clearLoss(fragment);
    this.#inFlight.add(fragment);
    if (repair) return true;
    this.#sentBytes += length;
    this.#fragments += 1;
    this.#firstPass = { startMs: this.#firstPass?.startMs ?? nowMs, endMs: nowMs };
    return true;
  }

  /** What is in flight will never be acknowledged. */
  writeOff(): void {
    for (const fragment of this.#inFlight) this.#handleLoss(fragment);
  }

  #handleAck(fragment: Fragment): void {
    this.#inFlight.delete(fragment);
    this.#clearLoss(fragment);
    if (this.dueBytes === 0 && this.#inFlight.size === 0) this.#onDelivered();
  }

  #handleLoss(fragment: Fragment): void {
    if (!this.#inFlight.delete(fragment)) return;
    this.#lost.add(fragment);
    this.#lostBytes += fragment.length;
  }

  #clearLoss(fragment: Fragment): void {
    if (this.#lost.delete(fragment)) this.#lostBytes -= fragment.length;
  }
}
