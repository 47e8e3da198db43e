import {
  type Established,
  type HandshakeInitiator,
  MAX_HANDSHAKE_MS,
  RETRY_INTERVAL_MS,
} from "../connection/handshake-initiator.js";

/** After this many unanswered initiations to each, the other receivers share the rate of one. */
const FAST_ATTEMPTS = 6;
/**
 * A response from another receiver shows that the radio works. The robot moves once it has had this many, over this
 * long, and the current receiver has stayed silent. Less moves sooner, but more often leaves a receiver that lives.
 */
const HOLD_DOWN = { responses: 3, ms: 400 } as const;
/** Responses that are further apart than this count anew, since the radio was out between them. */
const MAX_RESPONSE_GAP_MS = 2000;

interface Responses {
  readonly count: number;
  readonly firstAtMs: number;
  readonly lastAtMs: number;
}

/**
 * Chooses among the robot's receivers, which it knows by their places in the list. The robot starts with the first, and
 * leaves one only when that is silent while another responds. It does not revert.
 */
export class Failover {
  readonly count: number;
  /** The receiver of the last connection, or the first. */
  current = 0;
  /** The responses of each other receiver since the current one was last heard. */
  readonly #responses = new Map<number, Responses>();

  constructor(count: number) {
    this.count = count;
  }

  /** When `initiator`, which leads to a receiver other than the current one, may send again. */
  retryAtMs({ readyAtMs, unanswered }: HandshakeInitiator): number {
    return readyAtMs + (unanswered < FAST_ATTEMPTS ? 0 : (this.count - 2) * RETRY_INTERVAL_MS);
  }

  /** Returns whether to connect with this response. `currentClosed` means that there is nothing to wait for. */
  handleResponse(receiver: number, { handshakeMs }: Established, currentClosed: boolean, nowMs: number): boolean {
    if (receiver === this.current) return true;
    if (handshakeMs > MAX_HANDSHAKE_MS) return false;
    const last = this.#responses.get(receiver);
    const { count, firstAtMs } =
      last && nowMs - last.lastAtMs <= MAX_RESPONSE_GAP_MS ? last : { count: 0, firstAtMs: nowMs };
    this.#responses.set(receiver, { count: count + 1, firstAtMs, lastAtMs: nowMs });
    return currentClosed || (count + 1 >= HOLD_DOWN.responses && nowMs - firstAtMs >= HOLD_DOWN.ms);
  }

  forgetResponses(): void {
    this.#responses.clear();
  }
}
