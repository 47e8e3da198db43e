import { MAX_TOPICS, RecentMap } from "@emberlink/protocol";
import type { TopicArrival, TopicEnded } from "../topics/index.js";
import type { Instruments } from "./instruments.js";
import { labelOf } from "./label.js";

interface TopicCount {
  values: number;
  bytes: number;
  /** When the newest value was made, and a lower bound on that. It is `undefined` once the topic has stopped crossing. */
  made: { readonly atMs: number; readonly earliestMs: number } | undefined;
}

/** One robot's topics that have crossed. */
export class TopicCounts {
  readonly byTopic = new RecentMap<string, TopicCount>(MAX_TOPICS);

  add(event: TopicArrival | TopicEnded, nowMs: number): void {
    const count = this.byTopic.touch(event.topic, () => ({ values: 0, bytes: 0, made: undefined }));
    count.made = undefined;
    if (event.type === "topic_ended") return;
    count.values += 1;
    count.bytes += event.bytes;
    count.made = { atMs: nowMs - event.ageMs, earliestMs: nowMs - event.ageMaxMs };
  }
}

export function topicMetrics(make: Instruments): (robot: string, counts: TopicCounts, nowMs: number) => void {
  const values = make.counter("emberlink_topic_values_total", "Values of the topic that arrived.", "topic");
  const bytes = make.counter("emberlink_topic_bytes_total", "The size of those values, uncompressed.", "topic");
  const age = make.gauge("emberlink_topic_age_seconds", "The age of the topic's newest value.", "topic");
  const ageMax = make.gauge("emberlink_topic_age_max_seconds", "An upper bound on that age.", "topic");
  return (robot, { byTopic }, nowMs) => {
    for (const name of byTopic.keys()) {
      const [labels, count] = [{ robot, topic: labelOf(name) }, byTopic.get(name)!];
      values.inc(labels, count.values);
      bytes.inc(labels, count.bytes);
      if (!count.made) continue;
      age.set(labels, Math.round(nowMs - count.made.atMs) / 1000);
      ageMax.set(labels, Math.round(nowMs - count.made.earliestMs) / 1000);
    }
  };
}
