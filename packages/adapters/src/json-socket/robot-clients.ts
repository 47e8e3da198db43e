import { deferReceipt, describeStop, internalsOf, type MessageEvent, type Sender } from "@emberlink/link";
import type { ClientConnection } from "./client-connection.js";

/** What a client acts on. It gets the stop and the failsafes regardless. */
export interface Interests {
  readonly commands: boolean;
  readonly messages: boolean;
}

interface ClientState {
  interests: Interests;
  /** The ids of the messages that are being written to it, which its buffer bounds. */
  readonly writing: Set<string>;
}

/** Forwards the operator's commands, messages and stops to every client, and the current state to each new one. */
export class RobotClients {
  readonly #sender: Sender;
  readonly #clients = new Map<ClientConnection, ClientState>();
  #released: object | undefined;

  readonly #broadcast = (event: object): void => {
    for (const client of this.#clients.keys()) client.reply(event);
  };

  readonly #sendCommand = (command: object): void => {
    for (const [client, { interests }] of this.#clients) if (interests.commands) client.reply(command);
    if (!this.#anyoneReads("commands")) this.#updateListeners();
  };

  /** A message counts as delivered once the system has accepted its whole line for a client that reads. */
  readonly #sendMessage = (message: MessageEvent): void => {
    const finish = deferReceipt(message);
    const clients = [...this.#clients].filter(
      ([, { interests, writing }]) => interests.messages && !writing.has(message.id),
    );
    const writes = clients.map(async ([client, state]) => {
      state.writing.add(message.id);
      const written = await new Promise<boolean>((resolve) => client.reply(message, resolve));
      // A new client may yet turn out to read nothing, or say that it takes no messages.
      const read = written && (await client.reads) && state.interests.messages;
      state.writing.delete(message.id);
      if (!read) throw new Error("the client did not take the message");
    });
    Promise.any(writes).then(
      () => finish(true),
      () => finish(false),
    );
    if (!this.#anyoneReads("messages")) this.#updateListeners();
  };

  constructor(sender: Sender) {
    this.#sender = sender;
    sender.on("failsafe", this.#broadcast).on("stop", this.#broadcast).on("missed_events", this.#broadcast);
    sender.on("release", (release) => {
      this.#released = release;
      this.#broadcast(release);
    });
  }

  /** Returns the function to call when the client has gone. */
  add(client: ClientConnection): () => void {
    this.#clients.set(client, { interests: { commands: true, messages: true }, writing: new Set() });
    this.#sendState(client);
    this.#updateListeners();
    client.output.on("close", () => this.#updateListeners());
    // The lines that a hung client missed may include a stop, a release or a failsafe.
    client.onCaughtUp = () => {
      if (this.#released && this.#sender.status().stop === null) client.reply(this.#released);
      this.#sendState(client);
      this.#updateListeners();
    };
    return () => {
      this.#clients.delete(client);
      this.#updateListeners();
    };
  }

  setInterests(client: ClientConnection, interests: Interests): void {
    const state = this.#clients.get(client);
    if (state) state.interests = interests;
    this.#updateListeners();
  }

  #anyoneReads(what: keyof Interests): boolean {
    return [...this.#clients].some(([{ reading }, { interests }]) => reading && interests[what]);
  }

  /**
   * The sender refuses a command that has no listener, and keeps a message until one is added. So the socket listens
   * only while a client can read, and listens anew whenever the clients change.
   */
  #updateListeners(): void {
    this.#sender.off("command", this.#sendCommand).off("message", this.#sendMessage);
    if (this.#anyoneReads("commands")) this.#sender.on("command", this.#sendCommand);
    if (this.#anyoneReads("messages")) this.#sender.on("message", this.#sendMessage);
  }

  #sendState(client: ClientConnection): void {
    const { stop, failsafes } = this.#sender.status();
    if (stop !== null) client.reply(describeStop(internalsOf(this.#sender).endpoint, stop));
    for (const failsafe of failsafes) client.reply({ type: "failsafe", ...failsafe });
  }
}
