import type { Channel, Peer, RecordHandlers } from "../../connection/channel.js";
import { RecentMap } from "../../recent-map.js";
import { sameBytes } from "../../wire/bytes.js";
import { MAX_TOPICS } from "../../wire/constants.js";
import { encode } from "../../wire/fields.js";
import type { Compression } from "./compression.js";
import { readDescription, sameDescription, type TopicInfo } from "./description.js";
import type { TopicLimits } from "./limits.js";
import { MAX_VALUE_BYTES, SUBSCRIPTIONS, type Subscription, type TopicBodies } from "./records.js";
import { type ReceivedValue, ValueReceiver } from "./value-receiver.js";

export interface ReceivedTopic extends ReceivedValue {
  readonly info: TopicInfo;
}

export type TopicEvent =
  | { readonly type: "topic"; readonly value: ReceivedTopic }
  /** The topic is new, or its description has changed. */
  | { readonly type: "advertised"; readonly info: TopicInfo };

export interface TopicInboxSetup {
  readonly compression: Compression;
  /** Returns what this end's subscribers ask of a topic, or `undefined` if it has none. */
  demandFor(topic: string): TopicLimits | undefined;
  sendSubscriptions(list: Uint8Array): void;
  emit(event: TopicEvent): void;
}

interface Offered {
  readonly info: TopicInfo;
  /** The id of the description. It is `undefined` if only an earlier run of the other end has offered the topic. */
  id: number | undefined;
  subscriptionId: number | undefined;
  newest: ReceivedTopic | undefined;
}

/** Lists the other end's topics, subscribes to those that are in demand, and holds the newest value of each. */
export class TopicInbox implements Channel {
  readonly handlers: RecordHandlers<TopicBodies> = {
    topic_description: (fragment, { date }) =>
      this.#descriptions
        .touch(fragment.series, () => this.#descriptionReceiver(fragment.series))
        .add(fragment, date(fragment.madeAt)),
    topic_value: (fragment, { date }) => this.#values.get(fragment.series)?.add(fragment, date(fragment.madeAt)),
  };
  readonly #setup: TopicInboxSetup;
  readonly #topics = new RecentMap<string, Offered>(MAX_TOPICS);
  /** The key is the id of the description. */
  #descriptions = new RecentMap<number, ValueReceiver>(2 * MAX_TOPICS);
  /** The key is the id of the subscription. */
  #values = new Map<number, ValueReceiver>();
  #sentList: Uint8Array = new Uint8Array();
  #nextId = 0;

  constructor(setup: TopicInboxSetup) {
    this.#setup = setup;
  }

  get topics(): TopicInfo[] {
    return this.#topics.values().map(({ info }) => info);
  }

  /** There is a value only while the topic is in demand. */
  newest(topic: string): ReceivedTopic | undefined {
    return this.#topics.get(topic)?.newest;
  }

  /** Call this when the results of `demandFor` may have changed. */
  updateSubscriptions(): void {
    const subscriptions: Subscription[] = [];
    const values = new Map<number, ValueReceiver>();
    for (const offered of this.#topics.values()) {
      const demand = this.#setup.demandFor(offered.info.topic);
      if (!demand) offered.newest = undefined;
      if (!demand || offered.id === undefined) {
        offered.subscriptionId = undefined;
        continue;
      }
      offered.subscriptionId ??= this.#nextId++;
      const id = offered.subscriptionId;
      values.set(id, this.#values.get(id) ?? this.#valueReceiver(offered, id));
      const { minIntervalMs, weight } = demand;
      subscriptions.push({ id, description: offered.id, minIntervalMs: Math.round(minIntervalMs), weight });
    }
    this.#values = values;
    const list = encode(SUBSCRIPTIONS, subscriptions);
    if (!sameBytes(list, this.#sentList)) this.#setup.sendSubscriptions(list);
    this.#sentList = list;
  }

  /** Forgets every topic. */
  clear(): void {
    this.#topics.clear();
  }

  /** The topics and values of an earlier run stay until the new one replaces them. */
  handleConnect({ isNewRun }: Peer): void {
    if (!isNewRun) return;
    this.#descriptions = new RecentMap(2 * MAX_TOPICS);
    for (const offered of this.#topics.values()) offered.id = undefined;
    this.updateSubscriptions();
  }

  #descriptionReceiver(id: number): ValueReceiver {
    const descriptions = this.#descriptions;
    return new ValueReceiver(MAX_VALUE_BYTES.topic_description, this.#setup.compression, ({ data }) => {
      const info = descriptions === this.#descriptions && readDescription(data);
      if (info) this.#handleDescription(id, info);
    });
  }

  #handleDescription(id: number, info: TopicInfo): void {
    const known = this.#topics.get(info.topic);
    if (id <= (known?.id ?? -1)) return;
    const same = known !== undefined && sameDescription(known.info, info);
    this.#topics.set(info.topic, { info, id, subscriptionId: undefined, newest: same ? known.newest : undefined });
    if (!same) this.#setup.emit({ type: "advertised", info });
    this.updateSubscriptions();
  }

  #valueReceiver(offered: Offered, id: number): ValueReceiver {
    return new ValueReceiver(MAX_VALUE_BYTES.topic_value, this.#setup.compression, (received) => {
      if (!this.#values.has(id)) return;
      offered.newest = { ...received, info: offered.info };
      this.#setup.emit({ type: "topic", value: offered.newest });
    });
  }
}
