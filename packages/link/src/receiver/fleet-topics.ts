import { checkName, type TopicEvent, type TopicLimits, type TopicOutbox } from "@emberlink/protocol";
import { elapsedSince } from "../runtime/clock.js";
import { describeTopicEvent } from "../topics/describe.js";
import { TopicSubscribers } from "../topics/topic-subscribers.js";
import type { OperatorAdvertisedEvent, OperatorTopicValue } from "../topics/types.js";
import type { RobotRegistry } from "./robot-registry.js";
import type { Receiver } from "./types.js";

export interface FleetTopicsHost {
  registry(): RobotRegistry;
  now(): number;
  /** Throws once the receiver is closed. */
  checkOpen(): void;
  emit(event: OperatorTopicValue | OperatorAdvertisedEvent): void;
}

/** A receiver's topics, for all of its robots. A robot may be named before it has connected. */
export class FleetTopics {
  readonly #host: FleetTopicsHost;
  readonly #subscribers: TopicSubscribers<{ readonly robot: string }>;

  constructor(host: FleetTopicsHost) {
    this.#host = host;
    const peers = () => host.registry().sessions.flatMap(({ topicPeer }) => topicPeer ?? []);
    this.#subscribers = new TopicSubscribers(peers, host.now);
  }

  readonly publish: Receiver["publish"] = (robot, topic, data, { madeAtMs, ...description } = {}) => {
    const nowMs = this.#host.now();
    this.#outboxFor(robot).publish(topic, { data, madeAtMs: nowMs - elapsedSince(madeAtMs) }, description, nowMs);
  };

  readonly advertise: Receiver["advertise"] = (robot, topic, description) =>
    this.#outboxFor(robot).advertise(topic, { ...description }, this.#host.now());

  readonly subscribe: Receiver["subscribe"] = (robot, topic, options = {}) => {
    this.#check(robot);
    return this.#subscribers.subscribe(topic, options, robot);
  };

  readonly list: Receiver["topics"] = (robot) =>
    this.#host.registry().require(robot).endpoint.channels.topics.inbox.topics;

  demandFor(topic: string, robot: string | undefined): TopicLimits | undefined {
    return this.#subscribers.demandFor(topic, robot);
  }

  handleEvent(event: TopicEvent & { readonly robot: string }): void {
    if (event.type === "topic") this.#subscribers.notify(event.value.info.topic);
    this.#host.emit({ ...describeTopicEvent(event, this.#host.now()), robot: event.robot });
  }

  close(): void {
    this.#subscribers.close();
  }

  #outboxFor(robot: string | undefined): TopicOutbox {
    this.#check(robot);
    const registry = this.#host.registry();
    const session = registry.sole ?? registry.require(robot);
    session.wake();
    return session.endpoint.channels.topicsFor(robot);
  }

  #check(robot: string | undefined): void {
    this.#host.checkOpen();
    if (robot !== undefined) checkName(robot, "a robot");
  }
}
