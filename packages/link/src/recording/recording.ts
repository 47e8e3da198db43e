import { crc32 } from "node:zlib";
import { Opcode } from "@mcap/core";
import { type ChunkPlace, type Contents, emptyContents, type RecordedStream, scanContents } from "./contents.js";
import { isPictureAges, isRecordedEvent } from "./event-shapes.js";
import type { PictureFile, RecordedEvent, StoredPicture, Timed } from "./format.js";
import { type Opening, readOpening } from "./opening.js";
import { RECORD_HEAD_BYTES, RecordFile } from "./record-file.js";

/** Where a message record has its channel, its log time and its data. */
const IN_MESSAGE = { channel: RECORD_HEAD_BYTES, logTime: RECORD_HEAD_BYTES + 6, data: RECORD_HEAD_BYTES + 22 };
/** Some thirty years. A time beyond it is damage. */
const MAX_TIME_MS = 1e12;

interface StoredMessage {
  readonly channelId: number;
  readonly atMs: number;
  readonly data: Buffer;
}

/** A recording, whether it was closed or cut. It holds one chunk at a time. Times count from its start. */
export class Recording {
  /** `undefined` if it was cut before it said anything. */
  readonly opening: Opening | undefined;
  readonly #file: RecordFile;
  readonly #contents: Contents;
  readonly #startNs: bigint;
  /** By where they start. */
  readonly #damaged = new Map<number, number>();
  #held: { readonly place: ChunkPlace; readonly messages: readonly StoredMessage[] } | undefined;

  /** Throws an `EmberlinkError` unless it is a recording that this version reads. */
  constructor(path: string, onProgress: (share: number) => void = () => {}) {
    this.#file = new RecordFile(path);
    try {
      this.opening = readOpening(this.#file, path);
      this.#startNs = BigInt(this.opening?.startedAt.getTime() ?? 0) * 1_000_000n;
      this.#contents = this.opening
        ? scanContents(this.#file, this.opening.end, (logTime) => this.#toMs(logTime), onProgress)
        : emptyContents();
    } catch (error) {
      this.#file.close();
      throw error;
    }
  }

  get closed(): boolean {
    return this.#contents.closed;
  }

  get bytes(): number {
    return this.#file.size;
  }

  /** Those after a cut, and those of the chunks so far found damaged. */
  get unreadBytes(): number {
    return [...this.#damaged.values()].reduce((sum, bytes) => sum + bytes, this.#file.size - this.#contents.end);
  }

  /** On average, of the chunks that hold events. Each is a second long at most. */
  get eventChunkBytes(): number {
    const { eventChunks } = this.#contents;
    return eventChunks.reduce((sum, { start, end }) => sum + end - start, 0) / Math.max(1, eventChunks.length);
  }

  get streams(): readonly RecordedStream[] {
    return [...this.#contents.streams.values()];
  }

  /** In order, from the first after `afterMs`. A chunk that fails its checksum is passed over. */
  *events(afterMs = -1, onProgress?: (share: number) => void): Generator<Timed<RecordedEvent>, void> {
    const { eventChunks, eventChannels } = this.#contents;
    for (const [index, place] of eventChunks.entries()) {
      if (place.toMs <= afterMs) continue;
      onProgress?.(index / eventChunks.length);
      for (const { channelId, atMs, data } of this.#messagesIn(place)) {
        const value = atMs > afterMs && eventChannels.has(channelId) ? parseJson(data) : undefined;
        if (isRecordedEvent(value)) yield { atMs, value };
      }
    }
  }

  /** The picture that stood on the screen at `atMs`, unless that is one from `sinceMs` or before. */
  pictureAt({ channelId, chunks }: RecordedStream, atMs: number, sinceMs = -1): Timed<StoredPicture> | undefined {
    for (let index = countUpTo(chunks, atMs) - 1; index >= 0; index--) {
      const { place } = chunks[index]!;
      if (place.toMs <= sinceMs) break;
      const messages = this.#messagesIn(place);
      const at = messages.findLastIndex((message) => message.channelId === channelId && message.atMs <= atMs);
      const [first, second] = [messages[at], messages[at + 1]];
      if (!first || !second) continue;
      if (first.atMs <= sinceMs) break;
      const [ages, file] = [parseJson(first.data), fileIn(parseJson(second.data))];
      if (isPictureAges(ages) && file) return { atMs: first.atMs, value: { ages, file } };
    }
    return undefined;
  }

  close(): void {
    this.#file.close();
  }

  #toMs(logTime: bigint): number {
    return Number(logTime - this.#startNs) / 1e6;
  }

  #messagesIn(place: ChunkPlace): readonly StoredMessage[] {
    if (this.#held?.place === place) return this.#held.messages;
    const chunk = this.#file.parse(place);
    if (chunk?.type !== "Chunk" || chunk.compression !== "" || crc32(chunk.records) !== chunk.uncompressedCrc) {
      this.#damaged.set(place.start, place.end - place.start);
      return [];
    }
    // The library parses a chunk's messages only as part of a stream from the file's start, and copies each.
    const records = Buffer.from(chunk.records.buffer, chunk.records.byteOffset, chunk.records.length);
    const messages: StoredMessage[] = [];
    for (let start = 0, end = 0; start + IN_MESSAGE.data <= records.length; start = end) {
      end = start + RECORD_HEAD_BYTES + Number(records.readBigUInt64LE(start + 1));
      const atMs = this.#toMs(records.readBigUInt64LE(start + IN_MESSAGE.logTime));
      if (records[start] !== Opcode.MESSAGE || atMs > MAX_TIME_MS) continue;
      const channelId = records.readUInt16LE(start + IN_MESSAGE.channel);
      messages.push({ channelId, atMs, data: records.subarray(start + IN_MESSAGE.data, end) });
    }
    this.#held = { place, messages };
    return messages;
  }
}

function countUpTo(rising: readonly { readonly atMs: number }[], atMs: number): number {
  let [low, high] = [0, rising.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rising[middle]!.atMs <= atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}

function parseJson(data: Buffer): unknown {
  try {
    return JSON.parse(data.toString());
  } catch {
    return undefined;
  }
}

function fileIn(image: unknown): PictureFile | undefined {
  const { format, data } = (image ?? {}) as { format?: unknown; data?: unknown };
  const known = format === "png" || format === "jpeg";
  return known && typeof data === "string" ? { format, bytes: Buffer.from(data, "base64") } : undefined;
}
