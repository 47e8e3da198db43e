import { concat } from "../../wire/bytes.js";
import { WINDOW_BYTES } from "./records.js";

/** The writer waits while this much is unsent. More rides out a slower disk, but delays an error that follows it. */
const HIGH_WATER_BYTES = 128 << 10;

/** The data of one record. Every copy has the same bounds, even if the MTU has changed, so pieces never overlap. */
export interface Piece {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** The sending half of a byte stream. A piece in flight is held by its packet's handler, so the window bounds those. */
export class SendBuffer {
  readonly #unsent: Uint8Array[] = [];
  readonly #lost = new Set<Piece>();
  #written = 0;
  #sent = 0;
  #limit = WINDOW_BYTES;

  get writable(): boolean {
    return this.#written - this.#sent < HIGH_WATER_BYTES;
  }

  /** There is a piece to send. */
  get ready(): boolean {
    return this.#lost.size > 0 || this.#sent < Math.min(this.#written, this.#limit);
  }

  write(bytes: Uint8Array): void {
    if (bytes.length > 0) this.#unsent.push(bytes);
    this.#written += bytes.length;
  }

  raiseLimit(limit: number): void {
    this.#limit = Math.max(this.#limit, limit);
  }

  /** Returns a lost piece, whatever its size, or else a new one. Call it only while `ready`. */
  take(maxBytes: number): Piece {
    const [lost] = this.#lost;
    if (lost && this.#lost.delete(lost)) return lost;
    const parts: Uint8Array[] = [];
    let room = Math.min(maxBytes, this.#limit - this.#sent);
    while (room > 0 && this.#unsent[0]) {
      const first = this.#unsent[0];
      if (first.length > room) this.#unsent[0] = first.subarray(room);
      else this.#unsent.shift();
      parts.push(first.subarray(0, room));
      room -= first.length;
    }
    const piece = { offset: this.#sent, bytes: concat(...parts) };
    this.#sent += piece.bytes.length;
    return piece;
  }

  /** A piece that was taken for lost may yet be acknowledged. */
  settle(piece: Piece, arrived: boolean): void {
    if (arrived) this.#lost.delete(piece);
    else this.#lost.add(piece);
  }
}
