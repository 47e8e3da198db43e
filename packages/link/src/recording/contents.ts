import { MCAP_MAGIC, Opcode } from "@mcap/core";
import { RECORD_HEAD_BYTES, type RecordFile, type RecordPlace } from "./record-file.js";
import { EVENT_SCHEMA_PREFIX, IMAGE_SCHEMA, PICTURE_SCHEMA } from "./schemas.js";

/** Where an uncompressed chunk has its two times, and the channel of its first message. */
const IN_CHUNK = { startTime: RECORD_HEAD_BYTES, endTime: RECORD_HEAD_BYTES + 8, channel: 2 * RECORD_HEAD_BYTES + 40 };

export interface ChunkPlace extends RecordPlace {
  readonly fromMs: number;
  readonly toMs: number;
}

export interface RecordedStream {
  readonly robot: string;
  readonly stream: string;
  /** Of its ages, each of which is followed by its image. */
  readonly channelId: number;
  pictures: number;
  /** The chunks that hold any of its pictures, with the time of the first there. */
  readonly chunks: { readonly atMs: number; readonly place: ChunkPlace }[];
}

/** Where everything is. It takes some hundred bytes for each second of each stream. */
export interface Contents {
  readonly eventChannels: Set<number>;
  readonly eventChunks: ChunkPlace[];
  /** By `channelId`. */
  readonly streams: Map<number, RecordedStream>;
  /** It ends as a file does that was closed in good order. */
  closed: boolean;
  /** How far whole records go. */
  end: number;
}

export function emptyContents(): Contents {
  return { eventChannels: new Set(), eventChunks: [], streams: new Map(), closed: false, end: 0 };
}

/** Steps from record to record without reading the chunks. A file that was cut has no index, so none is ever relied on. */
export function scanContents(
  file: RecordFile,
  start: number,
  toMs: (logTime: bigint) => number,
  onProgress: (share: number) => void,
): Contents {
  const contents = { ...emptyContents(), end: start };
  const schemas = new Map<number, string>();
  const pictureChannels = new Set<number>();
  let pictureChunk: ChunkPlace | undefined;

  for (let place = file.placeAt(start); place; place = file.placeAt(place.end)) {
    contents.end = place.end;
    if (place.opcode === Opcode.FOOTER) {
      contents.closed = file.read(place.end, place.end + MCAP_MAGIC.length).equals(Uint8Array.from(MCAP_MAGIC));
      if (contents.closed) contents.end += MCAP_MAGIC.length;
      break;
    }
    if (place.opcode === Opcode.CHUNK) {
      const head = file.read(place.start, Math.min(place.end, place.start + IN_CHUNK.channel + 2));
      if (head.length < IN_CHUNK.channel + 2) continue;
      const timeAt = (at: number): number => toMs(head.readBigUInt64LE(at));
      const chunk = { ...place, fromMs: timeAt(IN_CHUNK.startTime), toMs: timeAt(IN_CHUNK.endTime) };
      pictureChunk = pictureChannels.has(head.readUInt16LE(IN_CHUNK.channel)) ? chunk : undefined;
      if (!pictureChunk) contents.eventChunks.push(chunk);
      onProgress(place.start / file.size);
      continue;
    }
    const wanted = place.opcode === Opcode.SCHEMA || place.opcode === Opcode.CHANNEL;
    const record = wanted || (pictureChunk && place.opcode === Opcode.MESSAGE_INDEX) ? file.parse(place) : undefined;
    if (record?.type === "Schema") schemas.set(record.id, record.name);
    if (record?.type === "Channel") {
      const { id: channelId, metadata } = record;
      const schema = schemas.get(record.schemaId);
      if (schema === PICTURE_SCHEMA || schema === IMAGE_SCHEMA) pictureChannels.add(channelId);
      else if (schema?.startsWith(EVENT_SCHEMA_PREFIX)) contents.eventChannels.add(channelId);
      // A closed file lists its channels again at its end.
      if (schema !== PICTURE_SCHEMA || contents.streams.has(channelId)) continue;
      const names = { robot: metadata.get("robot") ?? "", stream: metadata.get("stream") ?? "" };
      contents.streams.set(channelId, { ...names, channelId, pictures: 0, chunks: [] });
    }
    if (record?.type === "MessageIndex" && record.records[0]) {
      const stream = contents.streams.get(record.channelId);
      if (!stream) continue;
      stream.pictures += record.records.length;
      stream.chunks.push({ atMs: toMs(record.records[0][0]), place: pictureChunk! });
    }
  }
  return contents;
}
