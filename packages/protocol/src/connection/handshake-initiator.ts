import type { CryptoSuite } from "../crypto/crypto-suite.js";
import { makeInitiation, type PendingInitiation } from "../crypto/handshake.js";
import type { Session } from "../crypto/session.js";
import type { Address, Transmit } from "../endpoint.js";
import { RecentMap } from "../recent-map.js";
import { LONG_AGO, NEVER } from "../time.js";
import type { EnvelopeOf } from "../wire/datagram.js";

/** There is no back-off. Retries cost 3 kbps, and on a bad link one round trip in five fails. */
export const RETRY_INTERVAL_MS = 250;
/** A response is accepted for any initiation of this long ago. */
export const MAX_HANDSHAKE_MS = 6000;
const MAX_PENDING = MAX_HANDSHAKE_MS / RETRY_INTERVAL_MS;

export interface Established {
  readonly session: Session;
  /** The instance of the operator that responded. */
  readonly operator: string;
  readonly address: Address;
  readonly handshakeMs: number;
}

/** Sends initiations to the operator's addresses in turn until one responds. Each has a fresh ephemeral key. */
export class HandshakeInitiator {
  addresses: readonly Address[] = [];
  readonly #crypto: CryptoSuite;
  #key: Uint8Array;
  readonly #features: () => number;
  readonly #pending = new RecentMap<number, { initiation: PendingInitiation; address: Address; sentAtMs: number }>(
    MAX_PENDING,
  );
  readonly #abandoned = new RecentMap<number, true>(MAX_PENDING);
  #otherVersion: number | undefined;
  #turn = 0;
  #unanswered = 0;
  #initiatedAtMs = LONG_AGO;

  constructor(crypto: CryptoSuite, key: Uint8Array, features: () => number) {
    this.#features = features;
    this.#crypto = crypto;
    this.#key = key;
  }

  get readyAtMs(): number {
    return this.addresses.length === 0 ? NEVER : this.#initiatedAtMs + RETRY_INTERVAL_MS;
  }

  /** The operator's version of the wire, if its last response named a version other than ours. */
  get otherVersion(): number | undefined {
    return this.#otherVersion;
  }

  /** How many initiations were sent since the last response that could make a connection, or since `abandon`. */
  get unanswered(): number {
    return this.#unanswered;
  }

  setKey(key: Uint8Array): void {
    this.#key = key;
    this.abandon();
  }

  /** `silentId` is the id of a connection that has fallen silent. An operator that still has it does not respond. */
  initiate(nowMs: number, silentId?: number): Transmit {
    const address = this.addresses[this.#turn++ % this.addresses.length]!;
    const initiation = makeInitiation(this.#crypto, this.#key, this.#features(), silentId);
    this.#pending.set(initiation.id, { initiation, address, sentAtMs: nowMs });
    this.#initiatedAtMs = nowMs;
    this.#unanswered += 1;
    return { to: address, datagram: initiation.datagram };
  }

  /** Returns `undefined` unless this is an authentic response to a pending initiation. Call `abandon` if it is used. */
  handleResponse(response: EnvelopeOf<"response">, nowMs: number): Established | undefined {
    const open = this.#pending.get(response.initiationId);
    const finished = open?.initiation.finish(response);
    if (!open || !finished) return undefined;
    this.#otherVersion = "version" in finished ? finished.version : undefined;
    if ("version" in finished) return undefined;
    this.#pending.delete(response.initiationId);
    this.#unanswered = 0;
    return { ...finished, address: open.address, handshakeMs: nowMs - open.sentAtMs };
  }

  /** Returns whether this responds to an initiation that was abandoned, which is routine. */
  isLate({ initiationId }: EnvelopeOf<"response">): boolean {
    return this.#abandoned.delete(initiationId);
  }

  /** Ignores any late response to the initiations sent so far. */
  abandon(): void {
    for (const id of this.#pending.keys()) this.#abandoned.set(id, true);
    this.#pending.clear();
    this.#unanswered = 0;
  }
}
