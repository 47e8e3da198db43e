import { ReplayWindow } from "../secure/replay-window.js";
import { MAX_PARCEL_BYTES } from "../wire/constants.js";
import type { Piece } from "../wire/parcel-records.js";

/** Both are above all that the other end's allowances let it have under way. */
const MAX_PARTS = 1024;
const MAX_BYTES = 12 * MAX_PARCEL_BYTES;

interface Part {
  readonly bytes: Uint8Array;
  readonly offsets: Set<number>;
  /** Its sender has given it up by then. */
  readonly uselessAtMs: number;
  missingBytes: number;
}

/** Puts together the parcels of one run of the other end, each once. */
export class ParcelInbox {
  readonly #begun = new ReplayWindow();
  readonly #parts = new Map<number, Part>();

  /** Gives the parcel that this piece completes, or "full" if the piece must be left unacknowledged. */
  add(piece: Piece, nowMs: number): Uint8Array | "full" | undefined {
    const { number, parcelBytes, offset, bytes } = piece;
    if (!this.#parts.has(number)) {
      if (bytes.length < parcelBytes && !this.#makeRoom(parcelBytes, nowMs)) return "full";
      if (!this.#begun.admit(number)) return undefined;
      this.#parts.set(number, {
        bytes: new Uint8Array(parcelBytes),
        offsets: new Set(),
        uselessAtMs: nowMs + (piece.budgetMs ?? Number.POSITIVE_INFINITY),
        missingBytes: parcelBytes,
      });
    }
    const part = this.#parts.get(number)!;
    if (part.offsets.has(offset) || part.bytes.length !== parcelBytes) return undefined;
    part.offsets.add(offset);
    part.bytes.set(bytes, offset);
    part.missingBytes -= bytes.length;
    if (part.missingBytes > 0) return undefined;
    this.#parts.delete(number);
    return part.bytes;
  }

  #makeRoom(parcelBytes: number, nowMs: number): boolean {
    let heldBytes = 0;
    for (const [number, part] of this.#parts) {
      if (nowMs > part.uselessAtMs) this.#parts.delete(number);
      else heldBytes += part.bytes.length;
    }
    return this.#parts.size < MAX_PARTS && heldBytes + parcelBytes <= MAX_BYTES;
  }
}
