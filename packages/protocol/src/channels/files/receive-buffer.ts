import { WINDOW_BYTES } from "./records.js";

/** A window of the smallest datagrams has under half as many pieces. */
const MAX_PIECES = 1 << 15;
/** New credit is given after this much has been read. A smaller step costs more records, and stalls the sender less. */
const CREDIT_STEP_BYTES = WINDOW_BYTES / 8;

/** The receiving half of a byte stream, which puts pieces in order. */
export class ReceiveBuffer {
  /** The pieces that have not been read, by offset. */
  readonly #pieces = new Map<number, Uint8Array>();
  #heldBytes = 0;
  #readBytes = 0;

  /** The offset up to which the other end may send. */
  get limit(): number {
    return WINDOW_BYTES + this.#readBytes - (this.#readBytes % CREDIT_STEP_BYTES);
  }

  /** Returns `false` if the other end has broken the rules of flow control. */
  add(offset: number, bytes: Uint8Array): boolean {
    if (offset < this.#readBytes || this.#pieces.has(offset) || bytes.length === 0) return true;
    const fits = this.#heldBytes + bytes.length <= WINDOW_BYTES && this.#pieces.size < MAX_PIECES;
    if (!fits || offset + bytes.length > this.limit) return false;
    this.#pieces.set(offset, bytes);
    this.#heldBytes += bytes.length;
    return true;
  }

  /** Returns the next piece, if it has arrived. */
  read(): Uint8Array | undefined {
    const bytes = this.#pieces.get(this.#readBytes);
    if (!bytes) return undefined;
    this.#pieces.delete(this.#readBytes);
    this.#heldBytes -= bytes.length;
    this.#readBytes += bytes.length;
    return bytes;
  }
}
