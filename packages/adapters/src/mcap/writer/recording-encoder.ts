import type { Message } from "@mcap/core";
import { EventMessages } from "../channels/event-messages.js";
import { compressedImage, oldestAgeMs } from "../channels/picture-messages.js";
import { IMAGE_SCHEMA, PICTURE_SCHEMA, type SchemaName, schemaOf } from "../channels/schemas.js";
import { nanosecondsAt, timestampOf } from "../channels/timestamp.js";
import { streamTopicName, topicName } from "../channels/topic-names.js";
import { FORMAT_VERSION, type PictureAges, type PictureFile, type RecordedEvent } from "../format.js";
import { packStrips } from "../packed-strips.js";
import { McapEncoder } from "./mcap-encoder.js";

/** MCAP allows 65,536. Past the first limit, events share one topic a type. Past the second, new streams are lost. */
const MAX_CHANNELS = { events: 32_768, pictures: 65_000 } as const;

interface Topic {
  readonly id: number;
  sequence: number;
}

/**
 * Turns events and pictures into the bytes of a recording. Times count from `startedAt`. Pictures have chunks of their own,
 * so that a reader of the events need not touch them.
 */
export class RecordingEncoder {
  readonly #mcap: McapEncoder;
  readonly #startNs: bigint;
  readonly #messages = new EventMessages();
  readonly #schemaIds = new Map<SchemaName, number>();
  readonly #topics = new Map<string, Topic>();
  #events: Message[] = [];
  #pictures: Message[] = [];
  #heldBytes = 0;

  constructor(startedAt: Date) {
    this.#mcap = new McapEncoder({ format_version: String(FORMAT_VERSION), started_at: startedAt.toISOString() });
    this.#startNs = BigInt(startedAt.getTime()) * 1_000_000n;
  }

  /** The size of the messages that `flush` has yet to return. */
  get heldBytes(): number {
    return this.#heldBytes;
  }

  addEvent(event: RecordedEvent, atMs: number): void {
    const madeAtMs = atMs - ("ageMs" in event ? event.ageMs : 0);
    for (const { topic: name, schema, content } of this.#messages.of(event, timestampOf(this.#nanoseconds(madeAtMs)))) {
      const topic = this.#topic(schema, name, MAX_CHANNELS.events) ?? this.#topic(schema, topicName(schema), Infinity)!;
      this.#events.push(this.#message(topic, content, atMs, madeAtMs));
    }
  }

  /** Without a file, the stream's last image stands for the picture. Returns `false` if no channel is left for it. */
  addPicture(ages: PictureAges, file: PictureFile | undefined, atMs: number): boolean {
    const { robot, stream } = ages;
    const topic = (schema: SchemaName, leaf: string): Topic | undefined =>
      this.#topic(schema, streamTopicName(robot, stream, leaf), MAX_CHANNELS.pictures, { robot, stream });
    const [agesTopic, imageTopic] = [topic(PICTURE_SCHEMA, "ages"), topic(IMAGE_SCHEMA, "image")];
    if (!agesTopic || !imageTopic) return false;
    const capturedAtMs = atMs - oldestAgeMs(ages);
    const add = (to: Topic, content: object): void =>
      void this.#pictures.push(this.#message(to, content, atMs, capturedAtMs));
    const image = (format: string, bytes: Uint8Array): object =>
      compressedImage(ages, format, bytes, timestampOf(this.#nanoseconds(capturedAtMs)));
    add(agesTopic, packStrips(ages));
    if (!file) return true;
    add(imageTopic, image(file.format, file.bytes));
    // Lichtblick opens the image topic whose name sorts first, as this one's does.
    const displayTopic = file.display && topic(IMAGE_SCHEMA, "display");
    if (displayTopic) add(displayTopic, image("jpeg", file.display!));
    return true;
  }

  /** Returns the file's next bytes, after which all that was added can be read. */
  flush(): Uint8Array {
    // The sort is stable, so each image stays straight behind its ages.
    this.#mcap.addChunk(this.#pictures.sort((a, b) => Number(a.logTime - b.logTime)));
    this.#mcap.addChunk(this.#events);
    [this.#pictures, this.#events, this.#heldBytes] = [[], [], 0];
    return this.#mcap.take();
  }

  /** Returns the file's last bytes. */
  end(): Uint8Array {
    return Buffer.concat([this.flush(), this.#mcap.end()]);
  }

  #topic(
    schema: SchemaName,
    name: string,
    limit: number,
    metadata: Readonly<Record<string, string>> = {},
  ): Topic | undefined {
    const key = schema + name;
    if (!this.#topics.has(key) && this.#topics.size < limit) {
      if (!this.#schemaIds.has(schema)) this.#schemaIds.set(schema, this.#mcap.addSchema(schema, schemaOf(schema)));
      this.#topics.set(key, { id: this.#mcap.addChannel(name, this.#schemaIds.get(schema)!, metadata), sequence: 0 });
    }
    return this.#topics.get(key);
  }

  #message(topic: Topic, content: object, atMs: number, madeAtMs: number): Message {
    const data = Buffer.from(JSON.stringify(content));
    this.#heldBytes += data.length;
    const times = { logTime: this.#nanoseconds(atMs), publishTime: this.#nanoseconds(madeAtMs) };
    return { channelId: topic.id, sequence: topic.sequence++ >>> 0, ...times, data };
  }

  #nanoseconds(atMs: number): bigint {
    return nanosecondsAt(this.#startNs, atMs);
  }
}
