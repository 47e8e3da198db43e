import { concat, expand16 } from "../wire/bytes.js";
import { HEADER_BYTES, MAX_DATAGRAM_BYTES, MAX_PATHS, TAG_BYTES } from "../wire/constants.js";
import { dataHeader, type EnvelopeOf } from "../wire/datagram.js";
import type { WireRecord } from "../wire/format.js";
import { type PacketWriter, type RecordSize, readPacket } from "../wire/packet.js";
import type { RecordTable } from "../wire/record-table.js";
import type { Refusal } from "../wire/refusals.js";
import { SegmentAssembler, splitPacket } from "../wire/segments.js";
import type { TrafficMeters } from "../wire/traffic-meter.js";
import type { CryptoSuite } from "./crypto-suite.js";
import type { TransportKeys } from "./noise.js";
import { ReplayWindow } from "./replay-window.js";

export interface OpenedPacket {
  /** The path that it was sealed for, whichever way it came. */
  readonly path: number;
  readonly number: number;
  /** No packet with a higher number has arrived, by any path. */
  readonly newest: boolean;
  readonly records: readonly WireRecord[];
}

export interface SealedDatagram {
  readonly number: number;
  readonly datagram: Uint8Array;
}

/** What one handshake yields. */
interface Epoch {
  readonly connectionId: number;
  readonly keys: TransportKeys;
  readonly keyHint: number;
}

/**
 * The keys and packet numbers of one connection. All its paths draw on one sequence of numbers, so no nonce can be used
 * twice, and a number gives the order of sending across paths. A later handshake can replace the keys and the id,
 * while the numbers go on.
 */
export class Session {
  /** The meters that count its packets. */
  traffic: TrafficMeters | undefined;
  /** The feature bits of the optional channels that the robot has. */
  readonly features: number;
  readonly #crypto: CryptoSuite;
  #epoch: Epoch;
  /** Packets in flight at a change of keys still open, but none that is newer than one with the new keys (RFC 9001, 6.4). */
  #previous: (Epoch & { endNumber: number }) | undefined;
  /** Each path has its own, so that a fast path does not push a slow one's packets out of the window. */
  readonly #replayWindows: (ReplayWindow | undefined)[] = Array(MAX_PATHS);
  readonly #segments = new SegmentAssembler();
  #highest = -1;
  #nextNumber = 0;

  constructor(
    crypto: CryptoSuite,
    connectionId: number,
    keys: TransportKeys,
    features: number = 0,
    keyHint: number = 0,
  ) {
    this.features = features;
    this.#crypto = crypto;
    this.#epoch = { connectionId, keys, keyHint };
  }

  get connectionId(): number {
    return this.#epoch.connectionId;
  }

  /** The hint of the pre-shared key that its last handshake was made with. */
  get keyHint(): number {
    return this.#epoch.keyHint;
  }

  /** Whether packets with this id are for it. */
  has(connectionId: number): boolean {
    return connectionId === this.connectionId || connectionId === this.#previous?.connectionId;
  }

  /** Takes the keys and the id of a session that has sent nothing, and that must never be used again. */
  rekey(next: Session): void {
    this.#previous = { ...this.#epoch, endNumber: Number.POSITIVE_INFINITY };
    this.#epoch = next.#epoch;
  }

  /** Packets with the keys from before the last `rekey` no longer open. */
  discardPrevious(): void {
    this.#previous = undefined;
  }

  /** Whether the other end has sealed this packet after a `rekey` to `next`. */
  isRekeyed({ header, body, lowPacketNumber }: EnvelopeOf<"data">, next: Session): boolean {
    const number = expand16(lowPacketNumber, this.#highest + 1);
    return number >= 0 && this.#crypto.open(next.#epoch.keys.receive, number, header, body) !== undefined;
  }

  /** Returns one datagram, or several if the packet does not fit `maxDatagramBytes`. */
  seal(packet: PacketWriter, path: number = 0, maxDatagramBytes: number = MAX_DATAGRAM_BYTES): SealedDatagram[] {
    const sealed = splitPacket(packet.finish(), maxDatagramBytes - HEADER_BYTES - TAG_BYTES).map((plaintext) => {
      const number = this.#nextNumber++;
      const header = dataHeader(this.connectionId, path, number);
      return { number, datagram: concat(header, this.#crypto.seal(this.#epoch.keys.send, number, header, plaintext)) };
    });
    for (const [index, { datagram }] of sealed.entries())
      this.traffic?.sent.countPacket(datagram.length, index === 0 ? packet.sizes : []);
    return sealed;
  }

  open(data: EnvelopeOf<"data">, table: RecordTable): OpenedPacket | Refusal {
    const { connectionId, header, body, path, lowPacketNumber } = data;
    const number = expand16(lowPacketNumber, this.#highest + 1);
    const previous = this.#previous;
    const epoch = connectionId === previous?.connectionId && number < previous.endNumber ? previous : this.#epoch;
    const opened = number < 0 ? undefined : this.#crypto.open(epoch.keys.receive, number, header, body);
    if (!opened) return "unauthentic";
    if (previous && epoch !== previous) previous.endNumber = Math.min(previous.endNumber, number);
    this.#replayWindows[path] ??= new ReplayWindow();
    if (!this.#replayWindows[path].admit(number)) return "replayed";
    this.#highest = Math.max(this.#highest, number);
    const plaintext = this.#segments.add(number, opened);
    const sizes: RecordSize[] = [];
    const records = plaintext === "malformed" ? undefined : readPacket(table, plaintext, sizes);
    if (!records) return "malformed";
    this.traffic?.received.countPacket(header.length + body.length, sizes);
    return { path, number, newest: number === this.#highest, records };
  }
}
