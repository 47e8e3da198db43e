import { crc32 } from "node:zlib";
import { type Channel, McapRecordBuilder, type Message, type Schema } from "@mcap/core";
import { MAKER } from "../format.js";
import { layOutChunk } from "./chunk-layout.js";

/** This holds about two weeks of one robot. A longer file gets no index, which MCAP allows and our reader tolerates. */
const MAX_INDEX_BYTES = 256 << 20;
const INDEX_BLOCK_BYTES = 1 << 16;
/** The footer's own checksum, and the closing magic. */
const UNCHECKED_TAIL_BYTES = 4 + 8;

export interface ChannelCursor {
  readonly id: number;
  /** The number of its next message. */
  sequence: number;
}

/** How every recording starts, whatever its version. */
export function openingRecords(): McapRecordBuilder {
  const records = new McapRecordBuilder();
  records.writeMagic();
  records.writeHeader({ profile: "", library: MAKER });
  return records;
}

/** MCAP gives a metadata record no checksum, so ours carries this one of its other fields. */
export function checksumOf(metadata: Readonly<Record<string, string>>): string {
  return crc32(JSON.stringify(Object.entries(metadata)))
    .toString(16)
    .padStart(8, "0");
}

/**
 * Lays out an indexed MCAP file. The library's own writer ends a chunk only when it is full, so a crash on a quiet link
 * would lose minutes. Here the caller says where chunks end. Schemas and channels stand outside them, where a reader finds
 * them without an index.
 */
export class McapEncoder {
  readonly #records = openingRecords();
  /** The bytes that come before those in `#records`, and have yet to be taken. */
  readonly #parts: Uint8Array[] = [];
  readonly #schemas: Schema[] = [];
  readonly #channels: Channel[] = [];
  readonly #messageCounts = new Map<number, bigint>();
  readonly #metadataPlace: { readonly offset: bigint; readonly length: bigint };
  readonly #index = { blocks: [] as Uint8Array[], open: new McapRecordBuilder(), bytes: 0 };
  #bytesBeforeRecords = 0;
  #chunkCount = 0;
  #startTime = 0n;
  #endTime = 0n;

  constructor(metadata: Readonly<Record<string, string>>) {
    const offset = this.#position;
    const fields = new Map(Object.entries({ ...metadata, checksum: checksumOf(metadata) }));
    const length = this.#records.writeMetadata({ name: MAKER, metadata: fields });
    this.#metadataPlace = { offset, length };
  }

  /** Returns the schema's id. */
  addSchema(name: string, encoding: string, data: Uint8Array): number {
    const schema = { id: this.#schemas.length + 1, name, encoding, data };
    this.#schemas.push(schema);
    this.#records.writeSchema(schema);
    return schema.id;
  }

  addChannel(fields: Omit<Channel, "metadata"> & { metadata: Readonly<Record<string, string>> }): ChannelCursor {
    const channel = { ...fields, metadata: new Map(Object.entries(fields.metadata)) };
    this.#channels.push(channel);
    this.#records.writeChannel(channel);
    return { id: channel.id, sequence: 0 };
  }

  addChunk(messages: readonly Message[]): void {
    if (messages.length === 0) return;
    const {
      parts,
      messageBytes,
      startTime: messageStartTime,
      endTime: messageEndTime,
      offsets,
    } = layOutChunk(messages);
    const size = BigInt(messageBytes);
    const about = { messageStartTime, messageEndTime, uncompressedSize: size, compression: "" };
    const chunkStartOffset = this.#position;
    this.#addParts(parts);
    const chunkLength = this.#position - chunkStartOffset;
    const messageIndexOffsets = new Map<number, bigint>();
    for (const [channelId, records] of offsets) {
      this.#messageCounts.set(channelId, (this.#messageCounts.get(channelId) ?? 0n) + BigInt(records.length));
      messageIndexOffsets.set(channelId, this.#position);
      this.#records.writeMessageIndex({ channelId, records });
    }
    const messageIndexLength = this.#position - chunkStartOffset - chunkLength;
    const place = { chunkStartOffset, chunkLength, compressedSize: size, messageIndexOffsets, messageIndexLength };
    this.#addToIndex({ ...about, ...place });
    if (this.#chunkCount === 0 || messageStartTime < this.#startTime) this.#startTime = messageStartTime;
    if (messageEndTime > this.#endTime) this.#endTime = messageEndTime;
    this.#chunkCount += 1;
  }

  /** Returns the bytes that follow those that were taken before. */
  take(): Uint8Array[] {
    this.#addParts([]);
    return this.#parts.splice(0);
  }

  /** Returns the file's last bytes. */
  end(): Uint8Array {
    this.#records.writeDataEnd({ dataSectionCrc: 0 });
    const data = Buffer.concat(this.take());
    const indexed = this.#index.bytes <= MAX_INDEX_BYTES;
    const tail = new McapRecordBuilder();
    tail.writeFooter({ summaryStart: indexed ? this.#position : 0n, summaryOffsetStart: 0n, summaryCrc: 0 });
    tail.writeMagic();
    const bytes = Buffer.concat([data, ...(indexed ? this.#summary() : []), tail.buffer]);
    const crcAt = bytes.length - UNCHECKED_TAIL_BYTES;
    bytes.writeUInt32LE(crc32(bytes.subarray(data.length, crcAt)), crcAt);
    return bytes;
  }

  get #position(): bigint {
    return BigInt(this.#bytesBeforeRecords + this.#records.length);
  }

  #addParts(parts: readonly Uint8Array[]): void {
    for (const part of [Buffer.from(this.#records.buffer), ...parts]) {
      this.#parts.push(part);
      this.#bytesBeforeRecords += part.length;
    }
    this.#records.reset();
  }

  #addToIndex(entry: Parameters<McapRecordBuilder["writeChunkIndex"]>[0]): void {
    const index = this.#index;
    if (index.bytes > MAX_INDEX_BYTES) {
      index.blocks = [];
      return;
    }
    index.bytes += Number(index.open.writeChunkIndex(entry));
    if (index.open.length < INDEX_BLOCK_BYTES) return;
    index.blocks.push(index.open.buffer.slice());
    index.open.reset();
  }

  #summary(): Uint8Array[] {
    const records = new McapRecordBuilder();
    for (const schema of this.#schemas) records.writeSchema(schema);
    for (const channel of this.#channels) records.writeChannel(channel);
    records.writeStatistics({
      messageCount: [...this.#messageCounts.values()].reduce((sum, count) => sum + count, 0n),
      schemaCount: this.#schemas.length,
      channelCount: this.#channels.length,
      attachmentCount: 0,
      metadataCount: 1,
      chunkCount: this.#chunkCount,
      messageStartTime: this.#startTime,
      messageEndTime: this.#endTime,
      channelMessageCounts: this.#messageCounts,
    });
    records.writeMetadataIndex({ name: MAKER, ...this.#metadataPlace });
    return [records.buffer, ...this.#index.blocks, this.#index.open.buffer];
  }
}
