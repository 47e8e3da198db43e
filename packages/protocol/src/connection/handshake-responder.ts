import type { CryptoSuite } from "../crypto/crypto-suite.js";
import { checkInitiation, keyHint, randomId } from "../crypto/handshake.js";
import type { Session } from "../crypto/session.js";
import { type Address, sameAddress } from "../endpoint.js";
import { RecentMap } from "../recent-map.js";
import { TokenBucket } from "../token-bucket.js";
import { hex } from "../wire/bytes.js";
import { MAX_PATHS, VERSION } from "../wire/constants.js";
import type { EnvelopeOf } from "../wire/datagram.js";
import type { Refusal } from "../wire/refusals.js";

/** A robot sends four initiations a second. This limit keeps one source from using up the key's. */
const SOURCE_LIMIT = { perSecond: 10, burst: 20 };
const KEY_LIMIT = { perSecond: 50, burst: 100 };
/**
 * Limits initiations that have the key's hint but fail authentication. A lower limit sheds a flood sooner, but drops
 * more genuine initiations with it.
 */
const FORGERY_LIMIT = { perSecond: 500, burst: 500 };
const MAX_SOURCES = 256;
/** Holds every handshake that the key's limit allows during a slow round trip. */
const MAX_HALF_OPEN = 256;
const MAX_REMEMBERED_INITIATIONS = 4096;
/** This much of an ephemeral key identifies an initiation. */
const FINGERPRINT_BYTES = 12;

/**
 * An attacker can race a copy ahead of an initiation, and so receive the response. For this long, the same initiation
 * from another address therefore gets the same response.
 */
const REPEAT_RESPONSE_MS = 1000;

const SLOT_FACTOR = 2 ** 24;

/** Returns the slot in the `ConnectionTable` of the responder that issued this id. */
export function slotOf(connectionId: number): number {
  return Math.floor(connectionId / SLOT_FACTOR);
}

interface SentResponse {
  readonly datagram: Uint8Array;
  readonly to: Address;
  readonly atMs: number;
}

export interface HalfOpen {
  readonly session: Session;
  /** Where the first response was sent. */
  readonly address: Address;
  readonly answeredAtMs: number;
  /** The connection that the robot still had. */
  readonly silentId: number;
}

/**
 * Responds to handshake initiations. An initiation may be a replay, so responding changes nothing for a connected
 * robot: the new session stays half open until its first data packet arrives.
 *
 * Only new, authentic initiations count against the source's and the key's rate limits, so neither junk nor replays can
 * keep a robot from reconnecting. Checking forgeries has a rate limit too. The host that the robot last connected from
 * has its own, so that a flood from elsewhere does not slow that robot.
 */
export class HandshakeResponder {
  readonly keyHint: number;
  readonly #crypto: CryptoSuite;
  readonly #key: Uint8Array;
  readonly #slot: number;
  readonly #instance: Uint8Array;
  readonly #halfOpen = new RecentMap<number, HalfOpen>(MAX_HALF_OPEN);
  readonly #responses = new RecentMap<string, SentResponse>(MAX_REMEMBERED_INITIATIONS);
  readonly #sourceLimits = new RecentMap<string, TokenBucket>(MAX_SOURCES);
  readonly #keyLimit: TokenBucket;
  readonly #forgeryLimits: Record<"lastHost" | "elsewhere", TokenBucket>;
  #lastHost: string | undefined;

  constructor(crypto: CryptoSuite, key: Uint8Array, instance: Uint8Array, nowMs: number, slot: number = 0) {
    this.#slot = slot;
    this.#instance = instance;
    this.#crypto = crypto;
    this.#key = key;
    this.keyHint = keyHint(crypto, key);
    this.#keyLimit = limiter(KEY_LIMIT, nowMs);
    this.#forgeryLimits = { lastHost: limiter(FORGERY_LIMIT, nowMs), elsewhere: limiter(FORGERY_LIMIT, nowMs) };
  }

  /**
   * Returns the response, or why it was refused. An initiation of another version gets a response but no session. One
   * that names `currentId` is only from an outage. It gets neither, so that the robot keeps that connection.
   */
  respond(
    initiation: EnvelopeOf<"initiation">,
    from: Address,
    nowMs: number,
    onOtherVersion?: (version: number) => void,
    currentId?: number,
  ): Uint8Array | Refusal | undefined {
    if (initiation.keyHint !== this.keyHint) return "unauthentic";
    const fingerprint = hex(initiation.body.subarray(0, FINGERPRINT_BYTES));
    const earlier = this.#responses.get(fingerprint);
    if (earlier && (sameAddress(earlier.to, from) || nowMs - earlier.atMs > REPEAT_RESPONSE_MS)) return "replayed";
    const forgeries = this.#forgeryLimits[from.host === this.#lastHost ? "lastHost" : "elsewhere"];
    if (forgeries.tokens(nowMs) < 1) return "rateLimited";
    const incoming = checkInitiation(this.#crypto, this.#key, initiation);
    if (!incoming) {
      forgeries.spend(1, nowMs);
      return "unauthentic";
    }
    if (earlier) return earlier.datagram;
    if (incoming.version === VERSION && incoming.silentId === currentId) return undefined;

    const limits = [this.#sourceLimits.touch(from.host, () => limiter(SOURCE_LIMIT, nowMs)), this.#keyLimit];
    if (limits.some((limit) => limit.tokens(nowMs) < 1)) return "rateLimited";
    for (const limit of limits) limit.spend(1, nowMs);

    const response = incoming.respond(
      this.#slot * SLOT_FACTOR + MAX_PATHS * (1 + (randomId(this.#crypto) % (SLOT_FACTOR / MAX_PATHS - 1))),
      this.#instance,
    );
    if (!response) return "malformed";
    this.#responses.set(fingerprint, { datagram: response.datagram, to: from, atMs: nowMs });
    if (incoming.version !== VERSION) onOtherVersion?.(incoming.version);
    else
      this.#halfOpen.set(response.session.connectionId, {
        session: response.session,
        address: from,
        answeredAtMs: nowMs,
        silentId: incoming.silentId,
      });
    return response.datagram;
  }

  halfOpen(connectionId: number): HalfOpen | undefined {
    return this.#halfOpen.get(connectionId);
  }

  /** The session has become the connection. Older sessions are dropped, so that a late packet cannot displace it. */
  confirm(connectionId: number): void {
    this.#lastHost = this.#halfOpen.get(connectionId)?.address.host;
    this.#halfOpen.deleteThrough(connectionId);
  }

  forgetHalfOpen(): void {
    this.#halfOpen.clear();
  }
}

function limiter({ perSecond, burst }: typeof KEY_LIMIT, nowMs: number): TokenBucket {
  return new TokenBucket(perSecond / 1000, burst, nowMs);
}
