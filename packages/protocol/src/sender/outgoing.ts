import { PacketWriter, type WireRecord } from "../wire/packet.js";
import type { Receipt } from "./sent-log.js";

/** A packet being filled, and who wants to hear of its fate. */
export class Outgoing {
  readonly packet: PacketWriter;
  readonly receipts: Receipt[] = [];
  readonly #startMs: number;

  /** `startMs` is the zero of the connection's clock. */
  constructor(roomBytes: number, startMs: number) {
    this.packet = new PacketWriter(roomBytes);
    this.#startMs = startMs;
  }

  /** Rounds down, so that nothing is dated later than it happened. */
  wireTime(atMs: number): number {
    return Math.floor(atMs - this.#startMs);
  }

  /** Appends the record if it fits, and tells whether it did. */
  add(record: WireRecord, receipt?: Receipt): boolean {
    const fits = this.packet.add(record);
    if (fits && receipt) this.receipts.push(receipt);
    return fits;
  }
}
