import type { PublishOptions, SubscribeOptions, TopicDescription, TopicValue } from "@emberlink/link";
import { EmberlinkError, MAX_TOPIC_BYTES } from "@emberlink/protocol";
import type { Handler } from "./client-connection.js";
import { fieldsOf } from "./fields.js";
import type { TimeOfLine } from "./line-server.js";
import type { TopicFeeds } from "./topic-feeds.js";

const DESCRIPTION = ["encoding", "schemaName", "schemaEncoding", "schema", "metadata"] as const;

/** The topic methods of a receiver. A sender's ignore the robot. */
export interface TopicEnd {
  publish(robot: string | undefined, topic: string, data: Uint8Array, options: PublishOptions): void;
  advertise(robot: string | undefined, topic: string, description: TopicDescription): void;
  subscribe(robot: string | undefined, topic: string, options: SubscribeOptions): AsyncIterableIterator<TopicValue>;
}

type TopicLine<Fields = unknown> = Fields & { readonly robot?: string; readonly topic: string };

/** `naming` lists the fields that name a topic on this socket. */
export function topicHandlers(
  end: TopicEnd,
  naming: readonly (keyof TopicLine)[],
  feeds: () => TopicFeeds,
  timeOf: TimeOfLine,
): Record<"publish" | "advertise" | "subscribe" | "unsubscribe", Handler> {
  return {
    publish(request, reply, data) {
      const known = [...naming, ...DESCRIPTION, "bytes", "madeAtMs"] as const;
      const { robot, topic, bytes, ...options } = fieldsOf<TopicLine<PublishOptions & { bytes: unknown }>>(
        request,
        known,
      );
      if (typeof bytes === "number" && bytes > MAX_TOPIC_BYTES)
        throw new EmberlinkError("too_large", `a value of ${bytes} bytes is past the limit of 8 MiB`);
      if (!data && bytes !== 0)
        throw new EmberlinkError("bad_input", `"publish" needs "bytes": how many follow its line`);
      end.publish(robot, topic, data ?? new Uint8Array(), { ...options, madeAtMs: timeOf(request) });
      if (reply.ref !== undefined) reply({ type: "taken", robot, topic });
    },
    advertise(request, reply) {
      const { robot, topic, ...description } = fieldsOf<TopicLine<TopicDescription>>(request, [
        ...naming,
        ...DESCRIPTION,
      ]);
      end.advertise(robot, topic, description);
      reply({ type: "applied", robot, topic });
    },
    subscribe(request, reply) {
      const { robot, topic, maxHz, weight } = fieldsOf<TopicLine<SubscribeOptions>>(request, [
        ...naming,
        "maxHz",
        "weight",
      ]);
      feeds().subscribe({ robot, topic }, () => end.subscribe(robot, topic, { maxHz, weight }));
      reply({ type: "applied", robot, topic });
    },
    unsubscribe(request, reply) {
      const { robot, topic } = fieldsOf<TopicLine>(request, naming);
      feeds().unsubscribe({ robot, topic });
      reply({ type: "applied", robot, topic });
    },
  };
}
