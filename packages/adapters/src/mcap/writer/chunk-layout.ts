// Lays out an uncompressed MCAP chunk. The library's builders copy each message three times, which for a topic's value of
// 8 MiB would keep the link waiting.

import { crc32 } from "node:zlib";
import { type Message, Opcode } from "@mcap/core";
import { IN_CHUNK, IN_MESSAGE, RECORD_HEAD_BYTES } from "../record-layout.js";

export interface ChunkLayout {
  /** The chunk's record. The messages' own bytes are among its parts, and are not copied. */
  readonly parts: Uint8Array[];
  readonly messageBytes: number;
  readonly startTime: bigint;
  readonly endTime: bigint;
  /** The log time and the offset of each message, by channel. */
  readonly offsets: ReadonlyMap<number, [logTime: bigint, offset: bigint][]>;
}

/** There must be at least one message. */
export function layOutChunk(messages: readonly Message[]): ChunkLayout {
  const head = Buffer.alloc(IN_CHUNK.messages);
  const parts: Uint8Array[] = [head];
  const offsets = new Map<number, [bigint, bigint][]>();
  let [messageBytes, crc, startTime, endTime] = [0, 0, messages[0]!.logTime, 0n];
  for (const message of messages) {
    const { channelId, logTime, data } = message;
    if (!offsets.has(channelId)) offsets.set(channelId, []);
    offsets.get(channelId)!.push([logTime, BigInt(messageBytes)]);
    for (const part of [messageHead(message), data].filter(({ length }) => length > 0)) {
      parts.push(part);
      messageBytes += part.length;
      crc = crc32(part, crc);
    }
    if (logTime < startTime) startTime = logTime;
    if (logTime > endTime) endTime = logTime;
  }
  writeRecordHead(head, Opcode.CHUNK, messageBytes);
  head.writeBigUInt64LE(startTime, IN_CHUNK.startTime);
  head.writeBigUInt64LE(endTime, IN_CHUNK.endTime);
  head.writeUInt32LE(crc, IN_CHUNK.crc);
  for (const at of [IN_CHUNK.size, IN_CHUNK.length]) head.writeBigUInt64LE(BigInt(messageBytes), at);
  return { parts, messageBytes, startTime, endTime, offsets };
}

function messageHead({ channelId, sequence, logTime, publishTime, data }: Message): Uint8Array {
  const head = Buffer.alloc(IN_MESSAGE.data);
  writeRecordHead(head, Opcode.MESSAGE, data.length);
  head.writeUInt16LE(channelId, IN_MESSAGE.channel);
  head.writeUInt32LE(sequence, IN_MESSAGE.sequence);
  head.writeBigUInt64LE(logTime, IN_MESSAGE.logTime);
  head.writeBigUInt64LE(publishTime, IN_MESSAGE.publishTime);
  return head;
}

/** `head` holds the record's fixed fields, and `followingBytes` more belong to it. */
function writeRecordHead(head: Buffer, opcode: Opcode, followingBytes: number): void {
  head[0] = opcode;
  head.writeBigUInt64LE(BigInt(head.length - RECORD_HEAD_BYTES + followingBytes), 1);
}
