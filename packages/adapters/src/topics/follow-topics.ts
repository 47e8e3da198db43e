import { type OperatorTopicValue, type Receiver, registryOf, type StatusEvent } from "@emberlink/link";
import { MAX_ROBOTS, MAX_TOPICS, RecentMap } from "@emberlink/protocol";

/** A description may hold texts of 256 KiB, which must not be repeated with each value. */
const MAX_TEXT_LENGTH = 200;

/** What is shown and summed up of a topic's value: all but its bytes and its schema. */
export interface TopicArrival extends Omit<OperatorTopicValue, "data" | "schema" | "schemaEncoding" | "metadata"> {
  readonly bytes: number;
}

/** A topic no longer crosses, because its last subscriber has left or its description has changed. */
export interface TopicEnded {
  readonly type: "topic_ended";
  readonly robot: string;
  readonly topic: string;
}

export function arrivalOf({ data, schema, schemaEncoding, metadata, ...rest }: OperatorTopicValue): TopicArrival {
  const [encoding, schemaName] = [rest.encoding.slice(0, MAX_TEXT_LENGTH), rest.schemaName?.slice(0, MAX_TEXT_LENGTH)];
  return { ...rest, encoding, schemaName, bytes: data.length };
}

/** Reports the topics that cross for others' subscriptions, and subscribes to none. Returns a function that stops it. */
export function followTopics(
  receiver: Receiver,
  listener: (event: OperatorTopicValue | TopicEnded) => void,
): () => void {
  /** The keys are robots, and then topics. */
  const crossing = new RecentMap<string, RecentMap<string, true>>(MAX_ROBOTS);
  const handleValue = (value: OperatorTopicValue): void => {
    crossing.touch(value.robot, () => new RecentMap(MAX_TOPICS)).set(value.topic, true);
    listener(value);
  };
  const findEnded = ({ robot }: StatusEvent): void => {
    if (robot === null) return;
    const topics = crossing.get(robot);
    for (const topic of topics?.keys() ?? []) {
      if (registryOf(receiver).find(robot)?.topicPeer?.inbox.newest(topic)) continue;
      topics!.delete(topic);
      listener({ type: "topic_ended", robot, topic });
    }
  };
  receiver.on("topic", handleValue).on("status", findEnded);
  return () => void receiver.off("topic", handleValue).off("status", findEnded);
}
