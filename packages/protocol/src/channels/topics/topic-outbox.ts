import type { Channel, Peer, RecordHandlers } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import type { Outbox } from "../../scheduler/outbox.js";
import { parse } from "../../wire/bytes.js";
import { DEFAULT_WEIGHT, MAX_TOPIC_BYTES, MAX_TOPICS } from "../../wire/constants.js";
import type { Compression } from "./compression.js";
import { describeTopic, sameType, type TopicDescription, type TopicInfo, writeDescription } from "./description.js";
import { combineLimits, type TopicLimits } from "./limits.js";
import { MAX_VALUE_BYTES, SUBSCRIPTIONS, type Subscription, type TopicBodies } from "./records.js";
import { type Flow, TopicScheduler } from "./topic-scheduler.js";
import type { Series, Value } from "./transfer.js";
import { ValueReceiver } from "./value-receiver.js";
import { ValueSender } from "./value-sender.js";

/** The most that the newest values of all topics may take together. */
const MAX_HELD_BYTES = 16 * MAX_TOPIC_BYTES;

export interface TopicOutboxSetup {
  readonly compression: Compression;
  /** Returns this end's own limits for a topic. */
  limitsOf(topic: string): TopicLimits;
  usesSpare(): boolean;
}

interface Published {
  readonly info: TopicInfo;
  /** Each new description has a higher id. */
  readonly id: number;
  readonly description: ValueSender;
  value: Value | undefined;
  subscriber: { readonly subscription: Subscription; readonly sender: ValueSender; readonly flow: Flow } | undefined;
}

/** Holds the newest value of each topic that this end publishes, and sends it while the other end subscribes. */
export class TopicOutbox implements Channel {
  readonly outboxes: readonly Outbox[];
  readonly handlers: RecordHandlers<TopicBodies> = {
    topic_subscriptions: (fragment, { date }) => this.#subscriptions?.add(fragment, date(fragment.madeAt)),
  };
  readonly #setup: TopicOutboxSetup;
  readonly #topics = new Map<string, Published>();
  readonly #ownSubscriptions: ValueSender;
  /** This end's list of subscriptions, and then the descriptions. */
  readonly #directory = { senders: [] as ValueSender[], weight: DEFAULT_WEIGHT, virtualFinish: 0 };
  /** Those that may have something to send. The scheduler walks them for each datagram, so idle ones are left out. */
  #flows: readonly Flow[] = [];
  #subscriptions: ValueReceiver | undefined;
  #nextNumber = 0;
  #nextId = 0;

  constructor(setup: TopicOutboxSetup) {
    this.#setup = setup;
    this.#ownSubscriptions = this.#newSender({ type: "topic_subscriptions", series: 0 });
    this.outboxes = new TopicScheduler({ flows: () => this.#busyFlows(), usesSpare: setup.usesSpare }).outboxes;
  }

  /** The other end has the newest value of each topic that it subscribes to. */
  get delivered(): boolean {
    return [...this.#topics.values()].every(({ subscriber }) => subscriber?.sender.delivered ?? true);
  }

  /** Throws an `EmberlinkError`, and changes nothing, if it is refused. */
  advertise(topic: string, description: Partial<TopicDescription>, nowMs: number): void {
    const known = this.#topics.get(topic);
    const info = describeTopic(topic, description, known?.info);
    if (info === known?.info) return;
    if (!known && this.#topics.size >= MAX_TOPICS)
      throw new EmberlinkError("too_many_names", `the limit of ${MAX_TOPICS} topics has been reached`);
    const id = this.#nextId++;
    const sender = this.#newSender({ type: "topic_description", series: id });
    sender.offer({ data: writeDescription(info), madeAtMs: nowMs });
    const value = known && sameType(known.info, info) ? known.value : undefined;
    this.#topics.set(topic, { info, id, description: sender, value, subscriber: undefined });
    this.#listFlows();
  }

  /** Keeps a copy of the value. Throws an `EmberlinkError`, and changes nothing, if it is refused. */
  publish(topic: string, { data, madeAtMs }: Value, description: Partial<TopicDescription>, nowMs: number): void {
    this.#checkRoom(topic, data);
    this.advertise(topic, description, nowMs);
    const published = this.#topics.get(topic)!;
    published.value = { data: new Uint8Array(data), madeAtMs };
    if (!published.subscriber) return;
    const { sender, flow } = published.subscriber;
    sender.offer(published.value);
    if (!this.#flows.includes(flow)) this.#flows = [...this.#flows, flow];
  }

  /** Sends this end's own subscriptions, which share the link with its topics. */
  sendSubscriptions(list: Value): void {
    this.#ownSubscriptions.offer(list);
    this.#listFlows();
  }

  /** Call this when the results of `limitsOf` may have changed. */
  applyLimits(): void {
    for (const [topic, { subscriber }] of this.#topics) {
      if (!subscriber) continue;
      const { minIntervalMs, weight } = combineLimits(this.#setup.limitsOf(topic), subscriber.subscription);
      subscriber.sender.minIntervalMs = minIntervalMs;
      subscriber.flow.weight = weight;
    }
  }

  /** Publishes all that another outbox has published. */
  copyFrom(other: TopicOutbox, nowMs: number): void {
    for (const [topic, { info, value }] of other.#topics) {
      this.advertise(topic, info, nowMs);
      this.#topics.get(topic)!.value = value;
    }
  }

  /** Forgets every topic. */
  clear(): void {
    this.#topics.clear();
    this.#listFlows();
  }

  /** The directory is always sent again, since the other end may have forgotten this run while it served another. */
  handleConnect({ isNewRun }: Peer): void {
    if (isNewRun) {
      const receiver = new ValueReceiver(MAX_VALUE_BYTES.topic_subscriptions, this.#setup.compression, ({ data }) => {
        if (receiver === this.#subscriptions) this.#setSubscribers(parse(data, SUBSCRIPTIONS.read) ?? []);
      });
      this.#subscriptions = receiver;
      this.#setSubscribers([]);
    }
    this.#listFlows();
    for (const sender of this.#directory.senders) sender.resend();
    for (const { subscriber } of this.#topics.values()) subscriber?.sender.resume(true);
  }

  handleResume(): void {
    for (const { subscriber } of this.#topics.values()) subscriber?.sender.resume(false);
  }

  #setSubscribers(subscriptions: readonly Subscription[]): void {
    const byDescription = new Map(subscriptions.map((each) => [each.description, each]));
    for (const published of this.#topics.values()) {
      const [subscription, earlier] = [byDescription.get(published.id), published.subscriber];
      if (!subscription) published.subscriber = undefined;
      else if (subscription.id === earlier?.subscription.id) published.subscriber = { ...earlier, subscription };
      else {
        const sender = this.#newSender({ type: "topic_value", series: subscription.id });
        if (published.value) sender.offer(published.value);
        published.subscriber = { subscription, sender, flow: { senders: [sender], weight: 1, virtualFinish: 0 } };
      }
    }
    this.applyLimits();
    this.#listFlows();
  }

  #listFlows(): void {
    const topics = [...this.#topics.values()];
    this.#directory.senders = [this.#ownSubscriptions, ...topics.map(({ description }) => description)];
    this.#flows = [this.#directory, ...topics.flatMap(({ subscriber }) => subscriber?.flow ?? [])];
  }

  #busyFlows(): readonly Flow[] {
    const busy = (sender: ValueSender): boolean => !sender.delivered;
    this.#directory.senders = this.#directory.senders.filter(busy);
    this.#flows = this.#flows.filter(({ senders }) => senders.some(busy));
    return this.#flows;
  }

  #newSender(series: Series): ValueSender {
    return new ValueSender(series, { compression: this.#setup.compression, nextNumber: () => this.#nextNumber++ });
  }

  #checkRoom(topic: string, data: Uint8Array): void {
    if (!(data instanceof Uint8Array))
      throw new EmberlinkError("bad_input", "a topic's value must be bytes: a Uint8Array or a Buffer");
    if (data.length > MAX_TOPIC_BYTES)
      throw new EmberlinkError(
        "too_large",
        `a topic's value has ${data.length.toLocaleString("en")} bytes; the limit is 8 MiB`,
      );
    let heldBytes = data.length;
    for (const [name, { value }] of this.#topics) heldBytes += name === topic ? 0 : (value?.data.length ?? 0);
    if (heldBytes > MAX_HELD_BYTES)
      throw new EmberlinkError("buffer_full", "the newest values of all topics would exceed the limit of 128 MiB");
  }
}
