import type { OperatorTopicValue, TopicDescription } from "@emberlink/link";
import { sameDescription } from "@emberlink/protocol";
import { publishedTopicName } from "../channels/topic-names.js";
import { schemaBytesOf, schemaEncodingOf } from "../channels/topic-schema.js";
import { FIRST_TOPIC_CHANNEL } from "../format.js";
import type { ChannelCursor, McapEncoder } from "./mcap-encoder.js";

const LAST_CHANNEL = 0xffff;
/** Descriptions are held until the file's index repeats them. */
const MAX_DESCRIPTION_BYTES = 32 << 20;

interface Current {
  readonly name: string;
  readonly description: TopicDescription;
  readonly cursor: ChannelCursor;
}

/** Gives each robot's topic a channel, and a new one whenever its description changes. */
export class TopicChannels {
  readonly #mcap: McapEncoder;
  /** The keys are robot and topic. There are no more of them than of channels. */
  readonly #current = new Map<string, Current>();
  /** The robots of a fleet share their schemas. */
  readonly #schemaIds = new Map<string, number>();
  #nextId = FIRST_TOPIC_CHANNEL;
  #descriptionBytes = 0;

  constructor(mcap: McapEncoder) {
    this.#mcap = mcap;
  }

  /** Returns `undefined` if the file has room for no more channels. */
  channelFor({ robot, topic, data, ...description }: OperatorTopicValue): ChannelCursor | undefined {
    const keyOf = (each: string): string => JSON.stringify([robot, each]);
    const current = this.#current.get(keyOf(topic));
    if (current && sameDescription(current.description, description)) return current.cursor;
    if (this.#nextId > LAST_CHANNEL || this.#descriptionBytes >= MAX_DESCRIPTION_BYTES) return undefined;
    const { encoding: messageEncoding, metadata = {} } = description;
    const name = publishedTopicName(robot, topic, (each) => this.#current.get(keyOf(each))?.name);
    const channel = { id: this.#nextId++, topic: name, messageEncoding, metadata };
    this.#descriptionBytes += JSON.stringify(channel).length;
    const cursor = this.#mcap.addChannel({ ...channel, schemaId: this.#schemaIdOf(description) });
    this.#current.set(keyOf(topic), { name, description, cursor });
    return cursor;
  }

  /** The id 0 stands for no schema. */
  #schemaIdOf(description: TopicDescription): number {
    const { schemaName = "", schema = "" } = description;
    if (schemaName === "" && schema === "") return 0;
    const encoding = schemaEncodingOf(description);
    const key = JSON.stringify([schemaName, encoding, schema]);
    if (!this.#schemaIds.has(key)) {
      this.#descriptionBytes += key.length;
      this.#schemaIds.set(key, this.#mcap.addSchema(schemaName, encoding, schemaBytesOf(description)));
    }
    return this.#schemaIds.get(key)!;
  }
}
