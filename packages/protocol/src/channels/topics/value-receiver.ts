import type { Moment } from "../../clock/peer-clock.js";
import type { Compression } from "./compression.js";
import { CODING, MAX_OPEN_TRANSFERS, type TopicFragment } from "./records.js";

export interface ReceivedValue {
  readonly data: Uint8Array;
  readonly made: Moment;
}

interface PartialPayload {
  readonly bytes: Uint8Array;
  readonly offsets: Set<number>;
  missingBytes: number;
}

/** Reassembles one series of values. It passes on each that is whole and newer than all before it. */
export class ValueReceiver {
  readonly #maxBytes: number;
  readonly #compression: Compression;
  readonly #onValue: (value: ReceivedValue) => void;
  /** The key is the value's number. */
  readonly #partials = new Map<number, PartialPayload>();
  #newestNumber = -1;
  #inflating = false;
  /** The newest whole payload, while an earlier one is being inflated. */
  #waiting: ReceivedValue | undefined;

  constructor(maxBytes: number, compression: Compression, onValue: (value: ReceivedValue) => void) {
    this.#maxBytes = maxBytes;
    this.#compression = compression;
    this.#onValue = onValue;
  }

  add({ number, payloadBytes, offset, bytes }: TopicFragment, made: Moment): void {
    if (number <= this.#newestNumber) return;
    const partial = this.#partials.get(number) ?? this.#open(number, payloadBytes);
    if (partial.offsets.has(offset) || partial.bytes.length !== payloadBytes) return;
    partial.offsets.add(offset);
    partial.bytes.set(bytes, offset);
    partial.missingBytes -= bytes.length;
    if (partial.missingBytes > 0) return;
    this.#newestNumber = number;
    for (const other of this.#partials.keys()) if (other <= number) this.#partials.delete(other);
    this.#waiting = { data: partial.bytes, made };
    this.#unpack();
  }

  /** The limits are those of the sender, so only values that it has given up can fill them. The oldest make room. */
  #open(number: number, payloadBytes: number): PartialPayload {
    const partial = { bytes: new Uint8Array(payloadBytes), offsets: new Set<number>(), missingBytes: payloadBytes };
    this.#partials.set(number, partial);
    let heldBytes = 0;
    for (const [index, [each, { bytes }]] of [...this.#partials].sort(([a], [b]) => b - a).entries()) {
      heldBytes += bytes.length;
      if (index >= MAX_OPEN_TRANSFERS || heldBytes > 2 * (1 + this.#maxBytes)) this.#partials.delete(each);
    }
    return partial;
  }

  #unpack(): void {
    if (this.#inflating || !this.#waiting) return;
    const { data: payload, made } = this.#waiting;
    this.#waiting = undefined;
    if (payload[0] === CODING.plain) this.#onValue({ data: payload.subarray(1), made });
    if (payload[0] !== CODING.deflate) return;
    this.#inflating = true;
    this.#compression.inflate(payload.subarray(1), this.#maxBytes, (data) => {
      this.#inflating = false;
      if (data) this.#onValue({ data, made });
      this.#unpack();
    });
  }
}
