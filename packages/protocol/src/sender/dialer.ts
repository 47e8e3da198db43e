import type { Address, Transmit } from "../endpoint.js";
import { RecentMap } from "../recent-map.js";
import type { CryptoSuite } from "../secure/crypto-suite.js";
import { type Call, makeCall } from "../secure/handshake.js";
import type { Session } from "../secure/session.js";
import type { EnvelopeOf } from "../wire/datagram.js";

/** Brisk and with no back-off: it costs 3 kbps, and on a bad link one round trip in five fails. */
const CALL_INTERVAL_MS = 250;
/** Six seconds of calls stay answerable. */
const MAX_OPEN_CALLS = 24;

export interface Established {
  readonly session: Session;
  /** The instance of the receiver that answered. */
  readonly site: string;
  readonly address: Address;
  readonly handshakeMs: number;
}

/** Calls the receiver's addresses in turn until one answers. Each call has a fresh key, so none is sent twice. */
export class Dialer {
  readonly #crypto: CryptoSuite;
  #key: Uint8Array;
  readonly #features: number;
  readonly #calls = new RecentMap<number, { call: Call; address: Address; sentAtMs: number }>(MAX_OPEN_CALLS);
  #addresses: readonly Address[] = [];
  #otherVersion: number | undefined;
  #turn = 0;
  #calledAtMs = Number.NEGATIVE_INFINITY;

  constructor(crypto: CryptoSuite, key: Uint8Array, features: number) {
    this.#features = features;
    this.#crypto = crypto;
    this.#key = key;
  }

  get readyAtMs(): number {
    return this.#addresses.length === 0 ? Number.POSITIVE_INFINITY : this.#calledAtMs + CALL_INTERVAL_MS;
  }

  /** The receiver's version of the wire, if its last answer was in another than ours. */
  get otherVersion(): number | undefined {
    return this.#otherVersion;
  }

  setKey(key: Uint8Array): void {
    this.#key = key;
    this.hangUp();
  }

  setAddresses(addresses: readonly Address[]): void {
    this.#addresses = addresses;
  }

  call(nowMs: number): Transmit {
    const address = this.#addresses[this.#turn++ % this.#addresses.length]!;
    const call = makeCall(this.#crypto, this.#key, this.#features);
    this.#calls.set(call.id, { call, address, sentAtMs: nowMs });
    this.#calledAtMs = nowMs;
    return { to: address, datagram: call.datagram };
  }

  /** Gives `undefined` unless this is the authentic answer to an open call. */
  handleAnswer(answer: EnvelopeOf<"answer">, nowMs: number): Established | undefined {
    const open = this.#calls.get(answer.callId);
    const finished = open?.call.finish(answer);
    if (!open || !finished) return undefined;
    this.#otherVersion = "version" in finished ? finished.version : undefined;
    if ("version" in finished) return undefined;
    this.hangUp();
    return { ...finished, address: open.address, handshakeMs: nowMs - open.sentAtMs };
  }

  /** Late answers to the calls made so far will be ignored. */
  hangUp(): void {
    this.#calls.clear();
  }
}
