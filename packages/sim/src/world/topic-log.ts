import { deflateRawSync, inflateRawSync } from "node:zlib";
import {
  type Age,
  ageOf,
  type Compression,
  orUndefined,
  type TopicEvent,
  type TopicInfo,
  type TopicLimits,
  type TopicsHost,
} from "@emberlink/protocol";
import type { EventScheduler } from "./event-scheduler.js";

/** A value as an end delivered it, with the true time of delivery. */
interface Received extends TopicInfo, Age {
  readonly data: Uint8Array;
  readonly atMs: number;
}

/** One end's subscriptions in virtual time, and what they brought. Compression takes no time. */
export class TopicLog implements TopicsHost {
  readonly advertised: TopicInfo[] = [];
  readonly compression: Compression = {
    deflate: (data, done) => done(deflateRawSync(data)),
    inflate: (bytes, maxOutputLength, done) => done(orUndefined(() => inflateRawSync(bytes, { maxOutputLength }))),
  };
  readonly #values: Received[] = [];
  readonly #demand = new Map<string, TopicLimits>();
  readonly #scheduler: EventScheduler;
  readonly #onDemand: () => void;

  constructor(scheduler: EventScheduler, onDemand: () => void) {
    this.#scheduler = scheduler;
    this.#onDemand = onDemand;
  }

  readonly demandFor = (topic: string): TopicLimits | undefined => this.#demand.get(topic);

  subscribe(topic: string, limits: Partial<TopicLimits> = {}): void {
    this.#demand.set(topic, { minIntervalMs: 0, weight: 1, ...limits });
    this.#onDemand();
  }

  unsubscribe(topic: string): void {
    this.#demand.delete(topic);
    this.#onDemand();
  }

  valuesOf(topic: string): Received[] {
    return this.#values.filter((value) => value.topic === topic);
  }

  /** `nowMs` is on the end's own clock. */
  note(event: TopicEvent, nowMs: number): void {
    if (event.type === "advertised") this.advertised.push(event.info);
    if (event.type !== "topic") return;
    const { info, data, made } = event.value;
    this.#values.push({ ...info, data, ...ageOf(made, nowMs), atMs: this.#scheduler.nowMs });
  }
}
