import type { Refusal } from "../refusals.js";
import type { Traffic } from "../traffic-meter.js";
import { concat, expand16 } from "../wire/bytes.js";
import { dataHeader, type EnvelopeOf } from "../wire/datagram.js";
import { type PacketWriter, type RecordSize, readPacket, type WireRecord } from "../wire/packet.js";
import type { CryptoSuite } from "./crypto-suite.js";
import type { TransportKeys } from "./noise.js";
import { ReplayWindow } from "./replay-window.js";

export interface OpenedPacket {
  readonly number: number;
  /** No packet with a higher number has arrived. */
  readonly newest: boolean;
  readonly records: readonly WireRecord[];
}

/** The keys and packet numbers of one connection. */
export class Session {
  readonly connectionId: number;
  /** Where its packets are counted. */
  traffic: Traffic | undefined;
  /** The feature bits that both ends have. */
  readonly features: number;
  readonly #crypto: CryptoSuite;
  readonly #keys: TransportKeys;
  readonly #received = new ReplayWindow();
  #nextNumber = 0;

  constructor(crypto: CryptoSuite, connectionId: number, keys: TransportKeys, features: number = 0) {
    this.features = features;
    this.#crypto = crypto;
    this.connectionId = connectionId;
    this.#keys = keys;
  }

  seal(packet: PacketWriter): { number: number; datagram: Uint8Array } {
    const number = this.#nextNumber++;
    const header = dataHeader(this.connectionId, number);
    const datagram = concat(header, this.#crypto.seal(this.#keys.send, number, header, packet.finish()));
    this.traffic?.sent.countPacket(datagram.length, packet.sizes);
    return { number, datagram };
  }

  open({ header, body, lowPacketNumber }: EnvelopeOf<"data">): OpenedPacket | Refusal {
    const number = expand16(lowPacketNumber, this.#received.highest + 1);
    const plaintext = number < 0 ? undefined : this.#crypto.open(this.#keys.receive, number, header, body);
    if (!plaintext) return "unauthentic";
    if (!this.#received.admit(number)) return "replayed";
    const sizes: RecordSize[] = [];
    const records = readPacket(plaintext, sizes);
    if (!records) return "malformed";
    this.traffic?.received.countPacket(header.length + body.length, sizes);
    return { number, newest: number === this.#received.highest, records };
  }
}
