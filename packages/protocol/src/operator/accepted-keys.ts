import { type HalfOpen, HandshakeResponder } from "../connection/handshake-responder.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import { keyHint } from "../crypto/handshake.js";
import { bothKeys, type Key } from "../crypto/key.js";

/** The keys of one robot at the operator: its key, and during a change the old one, until that is retired. */
export class AcceptedKeys {
  /** The robot has connected with its new key, so the old one is only recognized, and no longer accepted. */
  oldRetired = false;
  readonly #crypto: CryptoSuite;
  readonly #instance: Uint8Array;
  readonly #slot: number | undefined;
  /** The key's responder, and then the old key's. */
  #responders: readonly HandshakeResponder[] = [];

  constructor(crypto: CryptoSuite, instance: Uint8Array, slot: number | undefined) {
    this.#crypto = crypto;
    this.#instance = instance;
    this.#slot = slot;
  }

  get hints(): number[] {
    return this.#responders.map((responder) => responder.keyHint);
  }

  get awaitsChange(): boolean {
    return this.#responders.length > 1 && !this.oldRetired;
  }

  /** A key that stays keeps its handshakes and its rate limits. */
  set(key: Key, oldRetired: boolean, nowMs: number): void {
    this.oldRetired = oldRetired;
    this.#responders = bothKeys(key).map(
      (each) =>
        this.responderOf(keyHint(this.#crypto, each)) ??
        new HandshakeResponder(this.#crypto, each, this.#instance, nowMs, this.#slot),
    );
  }

  responderOf(hint: number): HandshakeResponder | undefined {
    return this.#responders.find((responder) => responder.keyHint === hint);
  }

  isOld(hint: number): boolean {
    return hint === this.#responders[1]?.keyHint;
  }

  accepts(hint: number): boolean {
    return this.isOld(hint) ? !this.oldRetired : this.responderOf(hint) !== undefined;
  }

  /** It may be that of a retired key. */
  halfOpen(connectionId: number): HalfOpen | undefined {
    return this.#responders[0]?.halfOpen(connectionId) ?? this.#responders[1]?.halfOpen(connectionId);
  }

  confirm({ session }: HalfOpen): void {
    this.responderOf(session.keyHint)?.confirm(session.connectionId);
  }

  forgetHalfOpen(): void {
    for (const responder of this.#responders) responder.forgetHalfOpen();
  }
}
