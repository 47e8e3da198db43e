// An adaptive binary arithmetic coder without carries, as in Matt Mahoney's fpaq0. A byte that has been written never
// changes, so the code can be ended at any earlier point.

const PROBABILITY_BITS = 12;
const ONE = 1 << 16;
/** A context learns as a running mean at first, since each payload starts afresh, and then at this fixed rate. */
const SLOWEST_RATE = 48;
const RATES = Int32Array.from({ length: SLOWEST_RATE }, (_, seen) => ONE / 4 / (seen + 2));

/** Writes or reads bits, so that one function defines the syntax for both ends. */
export interface BitCoder {
  /** Returns the bit. An encoder writes the one that it is given, and a decoder ignores that. */
  bit(context: number, bit: number): number;
}

/** The interval of the code, and each context's probability of a 1. */
class Interval {
  low = 0;
  high = -1;
  readonly #ones: Int32Array;
  readonly #seen: Uint8Array;

  constructor(contexts: number) {
    this.#ones = new Int32Array(contexts).fill(ONE / 2);
    this.#seen = new Uint8Array(contexts);
  }

  /** The last value that stands for a 1. Like the bounds, it is a 32-bit pattern that is held as a signed number. */
  middle(context: number): number {
    const one = (this.#ones[context]! >> (16 - PROBABILITY_BITS)) | 1;
    return (this.low + Math.imul((this.high - this.low) >>> PROBABILITY_BITS, one)) | 0;
  }

  narrow(context: number, middle: number, bit: number): void {
    if (bit) this.high = middle;
    else this.low = (middle + 1) | 0;
    const seen = this.#seen[context]!;
    const one = this.#ones[context]!;
    this.#ones[context] = one + ((((bit ? ONE - 1 : 0) - one) * RATES[seen]!) >> 14);
    if (seen < SLOWEST_RATE - 1) this.#seen[context] = seen + 1;
  }

  get firstByteKnown(): boolean {
    return (this.low ^ this.high) >>> 24 === 0;
  }

  shift(): void {
    this.low <<= 8;
    this.high = (this.high << 8) | 0xff;
  }
}

/** A point at which the code can be ended. */
export interface Mark {
  /** The length of the code if it ends here. */
  readonly bytes: number;
  readonly lastByte: number;
}

export class ArithmeticEncoder implements BitCoder {
  readonly #interval: Interval;
  readonly #bytes: Uint8Array;
  #length = 0;

  /** Bytes beyond `maxBytes` are counted and not kept. */
  constructor(contexts: number, maxBytes: number) {
    this.#interval = new Interval(contexts);
    this.#bytes = new Uint8Array(maxBytes);
  }

  bit(context: number, bit: number): number {
    const interval = this.#interval;
    interval.narrow(context, interval.middle(context), bit);
    for (; interval.firstByteKnown; interval.shift()) {
      if (this.#length < this.#bytes.length) this.#bytes[this.#length] = interval.low >>> 24;
      this.#length += 1;
    }
    return bit;
  }

  mark(): Mark {
    return { bytes: this.#length + 1, lastByte: (this.#interval.low >>> 24) + 1 };
  }

  /** Returns the code up to a mark, which must be within `maxBytes`. */
  finish({ bytes, lastByte }: Mark): Uint8Array {
    return this.#bytes.slice(0, bytes).fill(lastByte, bytes - 1);
  }
}

export class ArithmeticDecoder implements BitCoder {
  readonly #interval: Interval;
  readonly #bytes: Uint8Array;
  #at = 0;
  #value = 0;

  constructor(contexts: number, bytes: Uint8Array) {
    this.#interval = new Interval(contexts);
    this.#bytes = bytes;
    while (this.#at < 4) this.#readByte();
  }

  /** The length of the code, if it ends after the bits that have been read. */
  get bytes(): number {
    return this.#at - 3;
  }

  bit(context: number): number {
    const interval = this.#interval;
    const middle = interval.middle(context);
    const bit = this.#value >>> 0 <= middle >>> 0 ? 1 : 0;
    interval.narrow(context, middle, bit);
    for (; interval.firstByteKnown; interval.shift()) this.#readByte();
    return bit;
  }

  #readByte(): void {
    this.#value = (this.#value << 8) | (this.#at < this.#bytes.length ? this.#bytes[this.#at]! : 0);
    this.#at += 1;
  }
}
