import type { Channel } from "../../connection/channel.js";
import { type Compression, NO_COMPRESSION } from "./compression.js";
import { combineLimits, type TopicLimits } from "./limits.js";
import { type TopicEvent, TopicInbox } from "./topic-inbox.js";
import { TopicOutbox, type TopicOutboxSetup } from "./topic-outbox.js";

/** What the driver provides for topics. */
export interface TopicsHost {
  readonly compression: Compression;
  /** Returns what this end's subscribers ask of a topic, or `undefined` if it has none. */
  demandFor(topic: string): TopicLimits | undefined;
}

const NO_HOST: TopicsHost = { compression: NO_COMPRESSION, demandFor: () => undefined };

export interface TopicsChannelSetup extends Omit<TopicOutboxSetup, "compression"> {
  emit(event: TopicEvent): void;
}

/** Carries topics both ways. It is the same at both ends, and sends nothing until an end has a topic. */
export class TopicsChannel implements Channel {
  readonly outbox: TopicOutbox;
  readonly inbox: TopicInbox;
  readonly parts: readonly Channel[];

  constructor({ limitsOf, usesSpare, emit }: TopicsChannelSetup, { compression, demandFor }: TopicsHost = NO_HOST) {
    this.outbox = new TopicOutbox({ compression, limitsOf, usesSpare });
    this.inbox = new TopicInbox({
      compression,
      emit,
      demandFor(topic) {
        const demand = demandFor(topic);
        return demand && combineLimits(demand, limitsOf(topic));
      },
      // The list has no age that matters.
      sendSubscriptions: (data) => this.outbox.sendSubscriptions({ data, madeAtMs: 0 }),
    });
    this.parts = [this.inbox, this.outbox];
  }

  /** Call this when the results of `limitsOf` may have changed. */
  applyLimits(): void {
    this.outbox.applyLimits();
    this.inbox.updateSubscriptions();
  }
}
