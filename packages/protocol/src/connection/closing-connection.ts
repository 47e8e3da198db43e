import type { Session } from "../crypto/session.js";
import type { Transmit } from "../endpoint.js";
import { LONG_AGO } from "../time.js";

const REPEAT_INTERVAL_MS = 1000;

/**
 * What is left of a closed connection. Its packets are recognized and not handled. If this end closed it, they show that
 * the peer has missed the close, which is then sent again (RFC 9000, 10.2.1 and 10.2.2).
 */
export class ClosingConnection {
  readonly session: Session;
  readonly #close: readonly Transmit[];
  #repeatedAtMs = LONG_AGO;

  /** `close` is the datagrams with which this end closed it, if it did. */
  constructor(session: Session, close: readonly Transmit[] = []) {
    this.session = session;
    this.#close = close;
  }

  /** Call this for an authentic packet. Returns the datagrams to send. */
  handlePacket(nowMs: number): readonly Transmit[] {
    if (nowMs - this.#repeatedAtMs < REPEAT_INTERVAL_MS) return [];
    this.#repeatedAtMs = nowMs;
    return this.#close;
  }
}
