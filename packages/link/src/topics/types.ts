import type { TopicDescription, TopicInfo } from "@emberlink/protocol";
import type { Aged, MadeAt } from "../events/types.js";

export type { TopicDescription, TopicInfo };

/** A topic needs an `encoding` once. After that, a field that is left out stays as it was. */
export type PublishOptions = Partial<TopicDescription> & MadeAt;

/** If a topic has several subscribers at one end, the highest of each figure holds for all of them. */
export interface SubscribeOptions {
  readonly maxHz?: number | undefined;
  /** It multiplies the weight in the robot's settings. */
  readonly weight?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** One whole value of a topic. */
export interface TopicValue extends TopicInfo, Aged {
  readonly type: "topic";
  /** All subscribers get the same bytes, so do not change them. */
  readonly data: Uint8Array;
}

/** The other end has a new topic, or has changed a topic's description. */
export interface AdvertisedEvent extends TopicInfo {
  readonly type: "advertised";
}

export interface OperatorTopicValue extends TopicValue {
  readonly robot: string;
}

export interface OperatorAdvertisedEvent extends AdvertisedEvent {
  readonly robot: string;
}
