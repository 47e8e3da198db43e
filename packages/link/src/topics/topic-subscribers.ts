import { parseSettings, topicDemand } from "@emberlink/config";
import {
  checkTopicName,
  EmberlinkError,
  type ReceivedTopic,
  type TopicInbox,
  type TopicLimits,
} from "@emberlink/protocol";
import { WakeSignal } from "../runtime/wake-signal.js";
import { describeTopicValue } from "./describe.js";
import type { SubscribeOptions, TopicValue } from "./types.js";

const MAX_SUBSCRIBERS = 16_384;

/** The other end of one link. `Label` is what its values are marked with. */
export interface TopicPeer<Label> {
  readonly label: Label;
  readonly inbox: TopicInbox;
  wake(): void;
}

interface Subscriber extends TopicLimits {
  /** It is `undefined` for every peer. */
  readonly robot: string | undefined;
}

/** An end's own subscribers. They outlive links, and together decide which topics cross. */
export class TopicSubscribers<Label extends { readonly robot?: string }> {
  readonly #peers: () => readonly TopicPeer<Label>[];
  readonly #now: () => number;
  readonly #topics = new Map<string, { readonly subscribers: Set<Subscriber>; readonly arrivals: WakeSignal }>();
  #count = 0;

  constructor(peers: () => readonly TopicPeer<Label>[], now: () => number) {
    this.#peers = peers;
    this.#now = now;
  }

  demandFor(topic: string, robot?: string): TopicLimits | undefined {
    const subscribers = [...(this.#topics.get(topic)?.subscribers ?? [])].filter((each) => follows(each, robot));
    if (subscribers.length === 0) return undefined;
    return {
      minIntervalMs: Math.min(...subscribers.map(({ minIntervalMs }) => minIntervalMs)),
      weight: Math.max(...subscribers.map(({ weight }) => weight)),
    };
  }

  /** The subscription starts now, and ends when the signal aborts or the iterator is returned. */
  subscribe(
    topic: string,
    { signal, ...given }: SubscribeOptions,
    robot?: string,
  ): AsyncIterableIterator<TopicValue & Label> {
    checkTopicName(topic);
    const { maxHz = Number.POSITIVE_INFINITY, weight = 1 } = parseSettings(topicDemand, given);
    const subscriber = { robot, minIntervalMs: 1000 / maxHz, weight };
    const ending = new AbortController();
    const arrivals = this.#add(topic, subscriber);
    ending.signal.addEventListener("abort", () => this.#remove(topic, subscriber));
    signal?.addEventListener("abort", () => ending.abort(), { signal: ending.signal });
    if (signal?.aborted) ending.abort();
    const values = arrivals.follow(this.#reader(topic, subscriber), ending.signal);
    return {
      next: () => values.next(),
      return() {
        ending.abort();
        return values.return();
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /** Call this when a value has arrived. */
  notify(topic: string): void {
    this.#topics.get(topic)?.arrivals.notify();
  }

  close(): void {
    for (const { arrivals } of this.#topics.values()) arrivals.close();
  }

  /** Peers take turns, so that a busy one cannot keep a slow reader from the others' values. */
  #reader(topic: string, subscriber: Subscriber): () => (TopicValue & Label) | undefined {
    const seen = new WeakSet<ReceivedTopic>();
    let turn = 0;
    return () => {
      const peers = this.#peers();
      for (let left = peers.length; left > 0; left--) {
        const { label, inbox } = peers[turn++ % peers.length]!;
        const value = follows(subscriber, label.robot) && inbox.newest(topic);
        if (!value || seen.has(value)) continue;
        seen.add(value);
        return { ...describeTopicValue(value, this.#now()), ...label };
      }
      return undefined;
    };
  }

  #add(topic: string, subscriber: Subscriber): WakeSignal {
    if (this.#count >= MAX_SUBSCRIBERS)
      throw new EmberlinkError("too_many_names", `the limit of ${MAX_SUBSCRIBERS} subscriptions has been reached`);
    const entry = this.#topics.get(topic) ?? { subscribers: new Set(), arrivals: new WakeSignal() };
    this.#topics.set(topic, entry);
    entry.subscribers.add(subscriber);
    this.#count += 1;
    this.#update(subscriber);
    return entry.arrivals;
  }

  #remove(topic: string, subscriber: Subscriber): void {
    const { subscribers } = this.#topics.get(topic)!;
    subscribers.delete(subscriber);
    if (subscribers.size === 0) this.#topics.delete(topic);
    this.#count -= 1;
    this.#update(subscriber);
  }

  #update(changed: Subscriber): void {
    for (const { label, inbox, wake } of this.#peers()) {
      if (!follows(changed, label.robot)) continue;
      inbox.updateSubscriptions();
      wake();
    }
  }
}

function follows(subscriber: Subscriber, robot: string | undefined): boolean {
  return subscriber.robot === undefined || subscriber.robot === robot;
}
