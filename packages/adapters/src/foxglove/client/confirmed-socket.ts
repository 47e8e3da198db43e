import { randomBytes } from "node:crypto";
import type { WebSocket } from "ws";

/** A ping follows this many bytes, so that a client shows progress through a large message. */
const FRAGMENT_BYTES = 32 << 10;
/** A client that confirms nothing for this long is taken for dead. Its subscriptions cost the link until then. */
export const SILENCE_MS = 10_000;

/**
 * A WebSocket that knows when the client has read what was sent. The kernel's buffers hold seconds of data and hide
 * that, but a client answers a ping only once it has read all that came before it (RFC 6455, section 5.5.2).
 */
export class ConfirmedSocket {
  readonly #socket: WebSocket;
  /** The payloads of the unanswered pings, oldest first. They are random, so that a client cannot answer unread ones. */
  readonly #pings: Buffer[] = [];
  #bytesSincePing = 0;
  #deadline: NodeJS.Timeout | undefined;
  #onAllRead = (): void => {};
  #pongUnwritten = false;

  constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("pong", (payload) => this.#notePong(payload));
    socket.on("ping", (payload) => this.#answerPing(payload));
    socket.on("close", () => this.#settle());
  }

  sendText(text: string): void {
    this.#send([Buffer.from(text)], false);
  }

  /** Sends one message, without copying its parts. */
  sendBinary(...parts: Uint8Array[]): void {
    this.#send(parts, true);
  }

  /** Resolves once the client has read all that was sent, or has gone. Make one call at a time, and send nothing meanwhile. */
  allRead(): Promise<void> {
    if (this.#socket.readyState === this.#socket.CLOSED) return Promise.resolve();
    this.#ping();
    this.#deadline = setTimeout(() => this.#socket.terminate(), SILENCE_MS);
    return new Promise((resolve) => {
      this.#onAllRead = resolve;
    });
  }

  #send(parts: readonly Uint8Array[], binary: boolean): void {
    const bytes = parts.reduce((sum, { length }) => sum + length, 0);
    const fragments = bytes <= FRAGMENT_BYTES ? [Buffer.concat(parts)] : parts.flatMap(fragmentsOf);
    for (const [index, fragment] of fragments.entries()) {
      this.#socket.send(fragment, { binary, fin: index === fragments.length - 1 });
      this.#bytesSincePing += fragment.length;
      if (this.#bytesSincePing >= FRAGMENT_BYTES) this.#ping();
    }
  }

  #ping(): void {
    const payload = randomBytes(8);
    this.#pings.push(payload);
    this.#bytesSincePing = 0;
    this.#socket.ping(payload);
  }

  /** A client may answer only the newest of several pings. */
  #notePong(payload: Buffer): void {
    const answered = this.#pings.findIndex((ping) => ping.equals(payload)) + 1;
    if (answered === 0) return;
    this.#pings.splice(0, answered);
    if (this.#pings.length > 0) this.#deadline?.refresh();
    else this.#settle();
  }

  /** Answers must not pile up for a client that pings and does not read. */
  #answerPing(payload: Buffer): void {
    if (this.#pongUnwritten) return;
    this.#pongUnwritten = true;
    this.#socket.pong(payload, undefined, () => {
      this.#pongUnwritten = false;
    });
  }

  #settle(): void {
    clearTimeout(this.#deadline);
    this.#deadline = undefined;
    this.#onAllRead();
  }
}

function fragmentsOf(bytes: Uint8Array): Uint8Array[] {
  return Array.from({ length: Math.ceil(bytes.length / FRAGMENT_BYTES) }, (_, index) =>
    bytes.subarray(index * FRAGMENT_BYTES, (index + 1) * FRAGMENT_BYTES),
  );
}
