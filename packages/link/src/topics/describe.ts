import type { ReceivedTopic, TopicEvent } from "@emberlink/protocol";
import { describeAge } from "../events/describe.js";
import type { AdvertisedEvent, TopicValue } from "./types.js";

export function describeTopicValue({ info, data, made }: ReceivedTopic, nowMs: number): TopicValue {
  return { type: "topic", ...info, data, ...describeAge(made, nowMs) };
}

export function describeTopicEvent(event: TopicEvent, nowMs: number): TopicValue | AdvertisedEvent {
  return event.type === "topic" ? describeTopicValue(event.value, nowMs) : { type: "advertised", ...event.info };
}
