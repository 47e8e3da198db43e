import type { Socket } from "node:net";
import { type AdvertisedEvent, monotonicMs, type TopicValue } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { ClientConnection } from "./client-connection.js";
import { loadUnreadMeter, type UnreadMeter, untilRead } from "./unread-meter.js";

/** The limit for one client. */
const MAX_SUBSCRIPTIONS = 1024;

type Labelled<Event> = Event & { readonly robot?: string };

interface Subscription {
  readonly values: AsyncIterableIterator<TopicValue>;
  /** The values that it has had. They pass to a subscription that replaces it, which would yield the newest again. */
  readonly seen: WeakSet<Uint8Array>;
}

let meter: Promise<UnreadMeter> | undefined;

/**
 * Writes topics to one client. A socket can buffer seconds of small values, so nothing is written until the client has
 * read what came before, and then only the newest of each topic.
 */
export class TopicFeeds {
  readonly #socket: Socket;
  readonly #connection: ClientConnection;
  /** The keys of these three are a robot and a topic. The limits on robots and on their topics bound the last two. */
  readonly #subscriptions = new Map<string, Subscription>();
  readonly #descriptions = new Map<string, AdvertisedEvent>();
  readonly #values = new Map<string, TopicValue>();
  #writing = false;
  #unread = 0;

  constructor(socket: Socket, connection: ClientConnection) {
    this.#socket = socket;
    this.#connection = connection;
    socket.on("close", () => {
      for (const key of this.#subscriptions.keys()) this.#end(key);
    });
  }

  get subscribed(): boolean {
    return this.#subscriptions.size > 0;
  }

  readonly advertise = (event: Labelled<AdvertisedEvent>): void => {
    this.#descriptions.set(keyOf(event), event);
    void this.#write();
  };

  /** It replaces an earlier subscription, and the topic goes on crossing meanwhile. */
  subscribe(choice: Labelled<{ readonly topic: string }>, open: () => AsyncIterableIterator<TopicValue>): void {
    const key = keyOf(choice);
    if (!this.#subscriptions.has(key) && this.#subscriptions.size >= MAX_SUBSCRIPTIONS)
      throw new EmberlinkError("too_many_names", `a client may have ${MAX_SUBSCRIPTIONS} subscriptions`);
    if (this.#socket.closed) return;
    const subscription = { values: open(), seen: this.#subscriptions.get(key)?.seen ?? new WeakSet() };
    this.#end(key);
    this.#subscriptions.set(key, subscription);
    void this.#collect(subscription);
  }

  unsubscribe(choice: Labelled<{ readonly topic: string }>): void {
    this.#end(keyOf(choice));
  }

  #end(key: string): void {
    void this.#subscriptions.get(key)?.values.return?.();
    this.#subscriptions.delete(key);
  }

  async #collect({ values, seen }: Subscription): Promise<void> {
    for await (const value of values) {
      if (seen.has(value.data)) continue;
      seen.add(value.data);
      this.#values.set(keyOf(value), value);
      void this.#write();
    }
  }

  async #write(): Promise<void> {
    if (this.#writing) return;
    this.#writing = true;
    meter ??= loadUnreadMeter();
    const measure = (await meter).bind(undefined, this.#socket);
    while (this.#descriptions.size + this.#values.size > 0) {
      await untilRead(measure, this.#unread);
      // The keys are copied, so that a topic that is updated meanwhile waits for the next round.
      for (const key of [...this.#descriptions.keys(), ...this.#values.keys()]) await this.#writeTopic(key);
      this.#unread = measure();
    }
    this.#writing = false;
  }

  async #writeTopic(key: string): Promise<void> {
    const [description, value] = [this.#descriptions.get(key), this.#values.get(key)];
    this.#descriptions.delete(key);
    this.#values.delete(key);
    if (description) await this.#connection.send(description);
    if (!value) return;
    if (!this.#subscriptions.has(key) && !this.#subscriptions.has(keyOf({ topic: value.topic }))) return;
    const { data, schema: _schema, metadata: _metadata, ageMs, ageMaxMs, ...line } = value;
    const waitedMs = Math.floor(monotonicMs()) - line.monotonicMs;
    const ages = { ageMs: ageMs + waitedMs, ageMaxMs: ageMaxMs + waitedMs, monotonicMs: line.monotonicMs + waitedMs };
    await this.#connection.send({ ...line, ...ages }, data);
  }
}

function keyOf({ robot, topic }: Labelled<{ readonly topic: string }>): string {
  return JSON.stringify([robot, topic]);
}
