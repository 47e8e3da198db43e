import { REFUSAL_CODES, type Refusal } from "../server/refusals.js";
import { HostClock, PageClock } from "./clocks.js";
import type { ServerMessage, ViewerMessage } from "./messages.js";

const PING_MS = 250;
/** The receiver takes equally long to report a link as lost. */
const GONE_MS = 1500;
/** A socket that leaves a ping unanswered for this long is given up for a new one. */
const DEAD_MS = 8000;
const RETRY_MS = 500;
const REFUSALS = Object.keys(REFUSAL_CODES) as Refusal[];

export interface ConnectionListener {
  /** A new socket has had its first round trip. */
  ready(): void;
  message(message: ServerMessage): void;
  picture(bytes: ArrayBuffer): void;
  closed(): void;
}

/** The socket to the server, which reconnects by itself, and the clocks that go with it. */
export class Connection {
  readonly clock = new PageClock();
  /** The clock of the server at the other end of the newest socket. */
  host = new HostClock();
  refusal: Refusal | undefined;
  readonly #token: string;
  readonly #listener: ConnectionListener;
  #socket: WebSocket | undefined;
  #receivedAtMs = Number.NEGATIVE_INFINITY;
  #unansweredSinceMs: number | undefined;

  constructor(token: string, listener: ConnectionListener) {
    // Any other text is not allowed in a header, and cannot be a token.
    this.#token = /^[\w-]+$/.test(token) ? token : "";
    this.#listener = listener;
    this.#open();
    setInterval(() => this.#ping(), PING_MS);
  }

  get alive(): boolean {
    return this.#socket?.readyState === WebSocket.OPEN && this.clock.now() - this.#receivedAtMs < GONE_MS;
  }

  /** Drops the message if there is no socket. */
  send(message: ViewerMessage): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #open(): void {
    const url = new URL("socket", document.baseURI);
    const socket = new WebSocket(url.href.replace(/^http/, "ws"), ["emberlink-console", `token.${this.#token}`]);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#ping();
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = ({ code }) => this.#drop(REFUSALS.find((refusal) => REFUSAL_CODES[refusal] === code));
    this.#socket = socket;
    this.host = new HostClock();
    this.#unansweredSinceMs = this.clock.now();
  }

  #drop(refusal: Refusal | undefined): void {
    Object.assign(this.#socket!, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = undefined;
    this.refusal = refusal;
    setTimeout(() => this.#open(), refusal ? 4 * RETRY_MS : RETRY_MS);
    this.#listener.closed();
  }

  #ping(): void {
    if (!this.#socket) return;
    const nowMs = this.clock.now();
    this.#unansweredSinceMs ??= nowMs;
    if (nowMs - this.#unansweredSinceMs > DEAD_MS) this.#drop(undefined);
    else this.send({ type: "ping", sentAtMs: nowMs, visible: !document.hidden });
  }

  #receive(data: string | ArrayBuffer): void {
    this.#receivedAtMs = this.clock.now();
    this.#unansweredSinceMs = undefined;
    this.refusal = undefined;
    if (typeof data !== "string") {
      this.#listener.picture(data);
      return;
    }
    const message: ServerMessage = JSON.parse(data);
    if (message.type !== "pong") {
      this.#listener.message(message);
      return;
    }
    const first = !this.host.known;
    this.host.add({ sentAtMs: message.sentAtMs, hostMs: message.hostMs, backAtMs: this.#receivedAtMs });
    if (first) this.#listener.ready();
  }
}
