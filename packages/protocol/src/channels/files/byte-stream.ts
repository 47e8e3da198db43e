import type { Moment } from "../../clock/peer-clock.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import { ReceiveBuffer } from "./receive-buffer.js";
import { DATA_HEAD_BYTES, type FileRecord, WINDOW_BYTES } from "./records.js";
import { SendBuffer } from "./send-buffer.js";

/** Reliable, ordered bytes in both directions. A stream ends with its connection, or when either end closes it. */
export interface ByteStream {
  /** Called when there may be bytes to read or room to write, or the stream has ended. It must not call the endpoint. */
  onChange: (() => void) | undefined;
  /** When this end made the content that it sends. Set it before the first write. */
  madeAtMs: number;
  /** The other end's `madeAtMs`, once its first bytes have come. */
  readonly peerMade: Moment | undefined;
  readonly closed: boolean;
  /** To keep memory bounded, write only while this is true. */
  readonly writable: boolean;
  /** The bytes are not copied, and must not change afterwards. */
  write(bytes: Uint8Array): void;
  /** Returns the next bytes, if any have arrived. Reading lets the other end send more. */
  read(): Uint8Array | undefined;
  /** Ends both directions. What has not been delivered is discarded. */
  close(): void;
}

/** A byte stream as its channel sees it. */
export class StreamBuffers implements ByteStream {
  readonly number: number;
  onChange: (() => void) | undefined;
  madeAtMs: number;
  peerMade: Moment | undefined;
  readonly #output = new SendBuffer();
  readonly #input = new ReceiveBuffer();
  /** The highest limit that has been sent and is not known to be lost. */
  #sentLimit = WINDOW_BYTES;
  /** In "closing" the reset waits to be sent, and in "reset" to be acknowledged. */
  #state: "open" | "closing" | "reset" | "ended" = "open";

  constructor(number: number, nowMs: number) {
    this.number = number;
    this.madeAtMs = nowMs;
  }

  get closed(): boolean {
    return this.#state !== "open";
  }

  /** Nothing is left to tell the other end. */
  get ended(): boolean {
    return this.#state === "ended";
  }

  get writable(): boolean {
    return this.#output.writable;
  }

  /** It has a record to send. */
  get ready(): boolean {
    return this.closed ? this.#state === "closing" : this.#output.ready || this.#sentLimit < this.#input.limit;
  }

  write(bytes: Uint8Array): void {
    if (!this.closed) this.#output.write(bytes);
  }

  read(): Uint8Array | undefined {
    return this.closed ? undefined : this.#input.read();
  }

  close(): void {
    if (this.closed) return;
    this.#state = "closing";
    this.onChange?.();
  }

  /** Closes it without a word to the other end, which has ended it too. */
  end(): void {
    this.#state = "ended";
    this.onChange?.();
  }

  handleBytes(offset: number, bytes: Uint8Array): void {
    if (this.#input.add(offset, bytes)) this.onChange?.();
    else this.close();
  }

  handleCredit(limit: number): void {
    this.#output.raiseLimit(limit);
  }

  /** Adds one record to an empty packet, of at most `roomBytes` unless it is a repeat. Call it only while `ready`. */
  fill(packet: OutgoingPacket<FileRecord>, roomBytes: number): void {
    if (this.closed) this.#addReset(packet);
    else if (this.#sentLimit < this.#input.limit) this.#addCredit(packet);
    else this.#addPiece(packet, roomBytes);
  }

  #addReset(packet: OutgoingPacket<FileRecord>): void {
    this.#state = "reset";
    packet.add({ type: "reset", stream: this.number }, (arrived) => {
      if (!this.ended) this.#state = arrived ? "ended" : "closing";
    });
  }

  #addCredit(packet: OutgoingPacket<FileRecord>): void {
    const { limit } = this.#input;
    this.#sentLimit = limit;
    packet.add({ type: "credit", stream: this.number, limit }, (arrived) => {
      if (!arrived && this.#sentLimit === limit) this.#sentLimit = 0;
    });
  }

  #addPiece(packet: OutgoingPacket<FileRecord>, roomBytes: number): void {
    const piece = this.#output.take(roomBytes - DATA_HEAD_BYTES);
    const { offset, bytes } = piece;
    const stream = this.number;
    const record: FileRecord =
      offset === 0
        ? { type: "first_bytes", stream, madeAt: packet.wireTime(this.madeAtMs), bytes }
        : { type: "bytes", stream, offset, bytes };
    packet.add(record, (arrived) => this.#output.settle(piece, arrived));
    if (this.writable) this.onChange?.();
  }
}
