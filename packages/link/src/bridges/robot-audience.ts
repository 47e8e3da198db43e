import { deferReceipt } from "../exchange/handover.js";
import type { MessageEvent } from "../exchange/types.js";
import type { Sender } from "../sender/types.js";
import type { Conversation } from "./conversation.js";

/** Tells every client of the robot's socket what the site says, and each new one the state that holds. */
export class RobotAudience {
  readonly #sender: Sender;
  /** Each with the ids of the messages that are being written to it, which its buffer bounds. */
  readonly #clients = new Map<Conversation, Set<string>>();
  #released: object | undefined;

  readonly #tell = (event: object): void => {
    for (const client of this.#clients.keys()) client.reply(event);
    if (!this.#anyoneReads) this.#updateListeners();
  };

  /** It is delivered once the system has taken its whole line for some client. */
  readonly #tellMessage = (message: MessageEvent): void => {
    const finish = deferReceipt(message);
    const clients = [...this.#clients].filter(([, writing]) => !writing.has(message.id));
    const writes = clients.map(([client, writing]) => {
      writing.add(message.id);
      return new Promise<void>((resolve, reject) =>
        client.reply(message, (written) => {
          writing.delete(message.id);
          (written ? resolve : reject)();
        }),
      );
    });
    Promise.any(writes).then(
      () => finish(true),
      () => finish(false),
    );
    if (!this.#anyoneReads) this.#updateListeners();
  };

  constructor(sender: Sender) {
    this.#sender = sender;
    sender.on("failsafe", this.#tell).on("stop", this.#tell).on("missed_events", this.#tell);
    sender.on("release", (release) => {
      this.#released = release;
      this.#tell(release);
    });
  }

  /** Gives the function to call when the client has gone. */
  join(client: Conversation): () => void {
    this.#clients.set(client, new Set());
    this.#tellState(client);
    this.#updateListeners();
    client.output.on("close", () => this.#updateListeners());
    // Among the lines that a hung client missed may be just those that it must not.
    client.onCaughtUp = () => {
      if (this.#released && this.#sender.status().stop === null) client.reply(this.#released);
      this.#tellState(client);
      this.#updateListeners();
    };
    return () => {
      this.#clients.delete(client);
      this.#updateListeners();
    };
  }

  get #anyoneReads(): boolean {
    return [...this.#clients.keys()].some(({ reading }) => reading);
  }

  /**
   * The sender refuses a command that has no listener, and keeps a message until one is added. So the socket listens
   * only while a client can read, and listens anew whenever the clients change.
   */
  #updateListeners(): void {
    this.#sender.off("command", this.#tell).off("message", this.#tellMessage);
    if (this.#anyoneReads) this.#sender.on("command", this.#tell).on("message", this.#tellMessage);
  }

  #tellState(client: Conversation): void {
    const { stop, failsafes } = this.#sender.status();
    if (stop !== null) client.reply({ type: "stop", id: stop });
    for (const failsafe of failsafes) client.reply({ type: "failsafe", ...failsafe });
  }
}
