import { reasonOf } from "@emberlink/config";
import type { WebSocket } from "ws";
import type { Channel, Take } from "../channels/channel.js";
import type { ChannelTable, TableWatcher } from "../channels/channel-table.js";
import { wallNs } from "../channels/wall-time.js";
import { type ClientMessage, parseClientMessage } from "../protocol/client-message.js";
import { advertise, messageHeader, serverInfo, unadvertise, warningStatus } from "../protocol/server-messages.js";
import { ConfirmedSocket } from "./confirmed-socket.js";

/** A round takes no further picture, topic or schema once it has this much of them. More would age in a slow client's socket. */
const ROUND_BYTES = 64 << 10;
/** An idle client gets an empty round this often, which shows whether it is alive. */
const IDLE_MS = 1000;

interface Subscription {
  readonly id: number;
  readonly channelId: number;
  readonly channel: Channel;
  readonly ending: AbortController;
  take: Take;
}

/**
 * Serves one viewer in rounds. A round has what is newest on each subscription, and the next begins only when the viewer
 * has read it, so nothing waits in a backlog.
 */
export class Client implements TableWatcher {
  readonly #socket: ConfirmedSocket;
  readonly #table: ChannelTable;
  /** A client may have one subscription to each channel, which bounds these. */
  readonly #byId = new Map<number, Subscription>();
  readonly #byChannel = new Map<number, Subscription>();
  /** The subscriptions with something to take, longest waiting first. */
  readonly #due = new Set<Subscription>();
  readonly #toAdvertise: Set<number>;
  readonly #toUnadvertise = new Set<number>();
  /** Only the newest is kept. */
  #warning: string | undefined;
  #wake = (): void => {};
  #closed = false;

  constructor(socket: WebSocket, table: ChannelTable, sessionId: string) {
    this.#socket = new ConfirmedSocket(socket);
    this.#table = table;
    this.#toAdvertise = new Set(table.ids);
    table.watchers.add(this);
    socket.on("message", (data: Buffer, binary) => this.#receive(parseClientMessage(data, binary)));
    socket.on("error", () => socket.terminate());
    socket.on("close", () => this.#close());
    this.#socket.sendText(serverInfo(sessionId));
    void this.#serve();
  }

  added(channelId: number): void {
    this.#toAdvertise.add(channelId);
    this.#wake();
  }

  removed(channelId: number): void {
    this.#end(this.#byChannel.get(channelId));
    if (!this.#toAdvertise.delete(channelId)) this.#toUnadvertise.add(channelId);
    this.#wake();
  }

  #receive(message: ClientMessage): void {
    if (message.op === "refused") this.#warn(message.reason);
    else if (message.op === "unsubscribe") for (const id of message.subscriptionIds) this.#end(this.#byId.get(id));
    else for (const { id, channelId } of message.subscriptions) this.#subscribe(id, channelId);
  }

  #subscribe(id: number, channelId: number): void {
    const channel = this.#table.get(channelId);
    // A subscription can cross the news that its channel is withdrawn.
    if (!channel && this.#table.wasOffered(channelId)) return;
    if (!channel) return void this.#warn(`there is no channel ${channelId}`);
    if (this.#byId.has(id)) return void this.#warn(`the subscription id ${id} is in use`);
    if (this.#byChannel.has(channelId)) return void this.#warn(`channel ${channelId} is subscribed to already`);
    const subscription: Subscription = { id, channelId, channel, ending: new AbortController(), take: () => [] };
    this.#byId.set(id, subscription);
    this.#byChannel.set(channelId, subscription);
    const { signal } = subscription.ending;
    const wake = (): void => {
      if (!signal.aborted) this.#due.add(subscription);
      this.#wake();
    };
    try {
      subscription.take = channel.subscribe({ client: this, signal, wake, warn: (text) => this.#warn(text) });
    } catch (error) {
      this.#end(subscription);
      this.#warn(`cannot subscribe to ${channel.description.topic}: ${reasonOf(error)}`);
    }
  }

  #end(subscription: Subscription | undefined): void {
    if (!subscription) return;
    this.#byId.delete(subscription.id);
    this.#byChannel.delete(subscription.channelId);
    this.#due.delete(subscription);
    subscription.ending.abort();
  }

  #warn(text: string): void {
    this.#warning = text;
    this.#wake();
  }

  #close(): void {
    this.#closed = true;
    this.#table.watchers.delete(this);
    for (const subscription of this.#byId.values()) this.#end(subscription);
    this.#wake();
  }

  async #serve(): Promise<void> {
    while (!this.#closed) {
      this.#sendNotices();
      await this.#sendMessages();
      await this.#socket.allRead();
      const waiting = this.#due.size + this.#toAdvertise.size + this.#toUnadvertise.size;
      if (waiting === 0 && this.#warning === undefined && !this.#closed) await this.#idle();
    }
  }

  async #idle(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      timer = setTimeout(resolve, IDLE_MS);
    });
    clearTimeout(timer);
  }

  #sendNotices(): void {
    if (this.#warning !== undefined) this.#socket.sendText(warningStatus(this.#warning));
    this.#warning = undefined;
    if (this.#toUnadvertise.size > 0) this.#socket.sendText(unadvertise([...this.#toUnadvertise]));
    this.#toUnadvertise.clear();
    const channels = [];
    let bytes = 0;
    for (const id of this.#toAdvertise) {
      if (bytes >= ROUND_BYTES) break;
      const { description } = this.#table.get(id)!;
      channels.push({ id, ...description });
      bytes += description.schema.length;
      this.#toAdvertise.delete(id);
    }
    if (channels.length > 0) this.#socket.sendText(advertise(channels));
  }

  async #sendMessages(): Promise<void> {
    const due = [...this.#due];
    for (const subscription of due) if (!subscription.channel.bulk) await this.#send(subscription);
    let bytes = 0;
    for (const subscription of due)
      if (subscription.channel.bulk && bytes < ROUND_BYTES) bytes += await this.#send(subscription);
  }

  /** Returns how many bytes it sent. */
  async #send(subscription: Subscription): Promise<number> {
    if (!this.#due.delete(subscription)) return 0;
    const { id, channel, ending, take } = subscription;
    try {
      const messages = await take();
      if (ending.signal.aborted) return 0;
      for (const message of messages) this.#socket.sendBinary(messageHeader(id, wallNs()), message);
      return messages.reduce((sum, { length }) => sum + length, 0);
    } catch (error) {
      this.#warn(`cannot encode a message on ${channel.description.topic}: ${reasonOf(error)}`);
      return 0;
    }
  }
}
