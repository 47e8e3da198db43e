import type { Receiver, TopicInfo } from "@emberlink/link";
import { schemaEncodingOf } from "../../mcap/channels/topic-schema.js";
import type { Channel, Subscriber, Take } from "./channel.js";

/** A robot's topic, unconverted. It crosses the link for as long as a viewer subscribes. */
export function topicChannel(receiver: Receiver, robot: string, info: TopicInfo, name: string): Channel {
  const { topic, encoding, schemaName = "", schema = "" } = info;
  const schemaEncoding = schemaEncodingOf(info) || undefined;

  function subscribe({ signal, wake }: Subscriber): Take {
    const values = receiver.subscribe(robot, topic, { signal });
    let newest: Uint8Array[] = [];
    const read = async (): Promise<void> => {
      for await (const { data } of values) {
        newest = [data];
        wake();
      }
    };
    void read();
    return () => newest.splice(0);
  }

  const description = { topic: name, encoding, schemaName, schemaEncoding, schema };
  return { description, bulk: true, subscribe };
}
