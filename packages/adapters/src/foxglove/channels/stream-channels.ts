import type { Picture, StreamStatus } from "@emberlink/link";
import { jsonBytes } from "../../mcap/channels/json-bytes.js";
import {
  type AgedSize,
  ageOverlay,
  compressedImage,
  oldestAgeMs,
  rawImage,
} from "../../mcap/channels/picture-messages.js";
import {
  IMAGE_SCHEMA,
  OVERLAY_SCHEMA,
  PICTURE_SCHEMA,
  RAW_IMAGE_SCHEMA,
  type SchemaName,
} from "../../mcap/channels/schemas.js";
import type { Timestamp } from "../../mcap/channels/timestamp.js";
import { streamTopicName } from "../../mcap/channels/topic-names.js";
import type { PictureFile } from "../../mcap/format.js";
import { packStrips } from "../../mcap/packed-strips.js";
import { displayImageOf, imageOf } from "../../mcap/picture-file.js";
import type { ChannelDescription } from "../protocol/server-messages.js";
import { type Channel, describeJson, enlist, type Subscriber, type Take } from "./channel.js";
import type { ChannelTable } from "./channel-table.js";
import type { Encode, HeldPicture, PictureFeed } from "./picture-feed.js";
import { wallTimestamp } from "./wall-time.js";

interface Shown {
  readonly size: AgedSize;
  readonly atMs: number;
}

/** A stream's overlay of its age, which is itself a channel, and the channels of its pictures. */
export class StreamChannels implements Channel {
  readonly description: ChannelDescription;
  readonly bulk = false;
  readonly #robot: string;
  readonly #stream: string;
  readonly #feed: PictureFeed;
  readonly #now: () => number;
  readonly #subscribers = new Set<Subscriber>();
  /** The last image that each client was sent. A slow client's is older than the receiver's. */
  readonly #sent = new WeakMap<object, Shown>();
  #atReceiver: Shown | undefined;

  constructor(robot: string, stream: string, feed: PictureFeed, now: () => number) {
    this.description = describeJson(streamTopicName(robot, stream, "overlay"), OVERLAY_SCHEMA);
    this.#robot = robot;
    this.#stream = stream;
    this.#feed = feed;
    this.#now = now;
  }

  /** Offers the channels that the stream's format has, and renews the overlay. */
  update({ picture, pictureAgeMs, pictureAgeMaxMs }: StreamStatus, table: ChannelTable): void {
    this.#atReceiver = picture ? { size: { ...picture, pictureAgeMs, pictureAgeMaxMs }, atMs: this.#now() } : undefined;
    for (const subscriber of this.#subscribers) subscriber.wake();
    if (!picture) return;
    const offer = (leaf: string, schema: SchemaName, encode: Encode): void => {
      const topic = streamTopicName(this.#robot, this.#stream, leaf);
      table.touch(this.#robot, "streams", topic, () => this.#channelOf(topic, schema, encode));
    };
    if (picture.pixelFormat === "gray16le") {
      offer("display", IMAGE_SCHEMA, (held) => this.#compressed(held, displayImageOf));
      // A browser decodes a PNG to 8 bits, so only this gives a viewer the values themselves.
      offer("raw", RAW_IMAGE_SCHEMA, async (held) => {
        const { picture } = held;
        return picture.pixelFormat === "gray16le"
          ? jsonBytes(rawImage(picture, picture.data, this.#captured(held)))
          : undefined;
      });
    }
    offer("image", IMAGE_SCHEMA, (held) => this.#compressed(held, imageOf));
    offer("ages", PICTURE_SCHEMA, async ({ picture: { data, receivedBytes, ...ages } }) => jsonBytes(packStrips(ages)));
  }

  subscribe(subscriber: Subscriber): Take {
    enlist(this.#subscribers, subscriber);
    subscriber.wake();
    return () => {
      const shown = this.#sent.get(subscriber.client) ?? this.#atReceiver;
      if (!shown) return [];
      const aged = (ageMs: number | null): number | null => (ageMs === null ? null : ageMs + this.#now() - shown.atMs);
      const { size } = shown;
      const ages = { pictureAgeMs: aged(size.pictureAgeMs), pictureAgeMaxMs: aged(size.pictureAgeMaxMs) };
      return [jsonBytes(ageOverlay({ ...size, ...ages }, wallTimestamp()))];
    };
  }

  #channelOf(topic: string, schema: SchemaName, encode: Encode): Channel {
    const subscribe = (subscriber: Subscriber): Take => {
      if (schema === PICTURE_SCHEMA) return this.#feed.subscribe(subscriber, encode);
      const { client, signal } = subscriber;
      signal.addEventListener("abort", () => this.#sent.delete(client));
      return this.#feed.subscribe(subscriber, encode, ({ picture, atMs }) => {
        const { width, height, pictureAgeMs, pictureAgeMaxMs } = picture;
        if (!signal.aborted) this.#sent.set(client, { size: { width, height, pictureAgeMs, pictureAgeMaxMs }, atMs });
      });
    };
    return { description: describeJson(topic, schema), bulk: schema !== PICTURE_SCHEMA, subscribe };
  }

  async #compressed(held: HeldPicture, encode: (picture: Picture) => Promise<PictureFile>): Promise<Uint8Array> {
    const { format, bytes } = await encode(held.picture);
    return jsonBytes(compressedImage(held.picture, format, bytes, this.#captured(held)));
  }

  #captured({ picture, atMs }: HeldPicture): Timestamp {
    return wallTimestamp(oldestAgeMs(picture) + this.#now() - atMs);
  }
}
