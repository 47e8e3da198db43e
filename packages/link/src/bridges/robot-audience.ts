import { monotonicMs } from "../clock.js";
import type { MessageEvent } from "../exchange/types.js";
import type { Sender } from "../sender/types.js";
import type { Conversation } from "./conversation.js";

/** Of messages that came while no client was connected. The oldest make room, and are counted. */
const MAX_KEPT = { count: 256, bytes: 768 * 1024 } as const;

/** Tells every client of the robot's socket what the site says, and each new one the state that holds. */
export class RobotAudience {
  readonly #sender: Sender;
  readonly #clients = new Set<Conversation>();
  #kept: { readonly message: MessageEvent; readonly bytes: number }[] = [];
  #dropped = 0;
  #released: object | undefined;
  readonly #tell = (event: object): void => {
    for (const client of this.#clients) client.reply(event);
  };

  constructor(sender: Sender) {
    this.#sender = sender;
    const tell = this.#tell;
    sender.on("failsafe", tell).on("stop", tell);
    sender.on("release", (release) => {
      this.#released = release;
      tell(release);
    });
    sender.on("message", (message) => (this.#anyoneListens ? tell(message) : this.#keep(message)));
  }

  /** Gives the function to call when the client has gone. */
  join(client: Conversation): () => void {
    this.#clients.add(client);
    this.#updateListeners();
    client.output.on("close", () => this.#updateListeners());
    this.#tellState(client);
    this.#tellKept(client);
    // Among the lines that a hung client missed may be just those that it must not.
    client.onCaughtUp = () => {
      if (this.#released && this.#sender.status().stop === null) client.reply(this.#released);
      this.#tellState(client);
    };
    return () => {
      this.#clients.delete(client);
      this.#updateListeners();
    };
  }

  /** The sender refuses a command that has no listener, so the socket listens only while a client can read. */
  #updateListeners(): void {
    this.#sender.off("command", this.#tell);
    if (this.#anyoneListens) this.#sender.on("command", this.#tell);
  }

  get #anyoneListens(): boolean {
    return [...this.#clients].some(({ output }) => output.writable);
  }

  #tellState(client: Conversation): void {
    const { stop, failsafes } = this.#sender.status();
    if (stop !== null) client.reply({ type: "stop", id: stop });
    for (const failsafe of failsafes) client.reply({ type: "failsafe", ...failsafe });
  }

  #keep(message: MessageEvent): void {
    this.#kept.push({ message, bytes: Buffer.byteLength(JSON.stringify(message)) });
    while (
      this.#kept.length > MAX_KEPT.count ||
      this.#kept.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_KEPT.bytes
    ) {
      this.#kept.shift();
      this.#dropped += 1;
    }
  }

  #tellKept(client: Conversation): void {
    const nowMs = Math.floor(monotonicMs());
    const current = this.#kept.filter(({ message }) => nowMs <= (message.expiresAtMs ?? nowMs));
    const count = this.#dropped + this.#kept.length - current.length;
    [this.#kept, this.#dropped] = [[], 0];
    if (count > 0) client.reply({ type: "missed_events", of: "message", count });
    for (const { message } of current) {
      const waitedMs = nowMs - message.monotonicMs;
      client.reply({
        ...message,
        ageMs: message.ageMs + waitedMs,
        ageMaxMs: message.ageMaxMs + waitedMs,
        monotonicMs: nowMs,
      });
    }
  }
}
