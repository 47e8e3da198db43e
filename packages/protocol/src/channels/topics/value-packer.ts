import { concat } from "../../wire/bytes.js";
import type { Compression } from "./compression.js";
import { CODING } from "./records.js";

/** A shorter value cannot save enough to be worth a call. */
const MIN_BYTES = 128;
/** A value is sent compressed if that leaves at most this share of it. */
const MAX_SHARE = 0.95;
/** After a value that did not shrink, this many are not tried. More saves time, and notices a change of content later. */
const SKIPPED_VALUES = 15;

/** Makes the payloads of one series, and compresses them where that pays. */
export class ValuePacker {
  readonly #compression: Compression;
  #incompressible = { bytes: 0, skips: 0 };

  constructor(compression: Compression) {
    this.#compression = compression;
  }

  /** Calls `done` at once or later. */
  pack(data: Uint8Array, done: (payload: Uint8Array) => void): void {
    const plain = (): void => done(concat(Uint8Array.of(CODING.plain), data));
    // A much larger value may well be of another kind, and has more to gain.
    const skipped = data.length <= 2 * this.#incompressible.bytes && this.#incompressible.skips-- > 0;
    if (data.length < MIN_BYTES || skipped) {
      plain();
      return;
    }
    this.#compression.deflate(data, (deflated) => {
      const pays = deflated !== undefined && deflated.length <= MAX_SHARE * data.length;
      this.#incompressible = { bytes: data.length, skips: pays ? 0 : SKIPPED_VALUES };
      if (pays) done(concat(Uint8Array.of(CODING.deflate), deflated));
      else plain();
    });
  }
}
