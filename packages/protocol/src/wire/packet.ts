import { ByteReader, ByteWriter, parse } from "./bytes.js";
import { type EncodedRecord, type PlainRecord, readPlain, writePlain } from "./records.js";
import { readPixels, type SliceRecord, type StripRecord, writePixels } from "./strip.js";

export type WireRecord = PlainRecord | StripRecord | SliceRecord;
export type RecordOf<Type extends WireRecord["type"]> = Extract<WireRecord, { type: Type }>;

export interface RecordSize {
  readonly type: WireRecord["type"];
  readonly bodyBytes: number;
}

/** Set in a record's type byte when a length follows. The last record runs to the end and has none. */
const HAS_LENGTH = 0x80;

/** Fills the plaintext of one datagram with records. */
export class PacketWriter {
  readonly sizes: RecordSize[] = [];
  readonly #records: EncodedRecord[] = [];
  readonly #roomBytes: number;
  #bytes = 0;

  constructor(roomBytes: number) {
    this.#roomBytes = roomBytes;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get freeBytes(): number {
    return this.#roomBytes - this.#bytes;
  }

  get empty(): boolean {
    return this.#records.length === 0;
  }

  /** Appends the record if it fits, and tells whether it did. */
  add(record: WireRecord): boolean {
    const encoded = record.type === "strip" || record.type === "slice" ? writePixels(record) : writePlain(record);
    const last = this.#records.at(-1);
    const lastLengthBytes = last === undefined ? 0 : last.body.length < 0x80 ? 1 : 2;
    const neededBytes = lastLengthBytes + 1 + encoded.body.length;
    if (this.#bytes + neededBytes > this.#roomBytes) return false;
    this.#bytes += neededBytes;
    this.#records.push(encoded);
    this.sizes.push({ type: record.type, bodyBytes: encoded.body.length });
    return true;
  }

  finish(): Uint8Array {
    const plaintext = new Uint8Array(this.#bytes);
    let at = 0;
    for (const record of this.#records) {
      const { code, body } = record;
      if (record === this.#records.at(-1)) {
        plaintext[at++] = code;
      } else {
        const head = new ByteWriter().u8(code | HAS_LENGTH).varint(body.length);
        for (const byte of head.finish()) plaintext[at++] = byte;
      }
      plaintext.set(body, at);
      at += body.length;
    }
    return plaintext;
  }
}

/** The records of known types, or `undefined` if any part is malformed. Their sizes are appended to `sizes`. */
export function readPacket(plaintext: Uint8Array, sizes?: RecordSize[]): WireRecord[] | undefined {
  return parse(plaintext, (reader) => {
    const records: WireRecord[] = [];
    while (reader.remaining > 0) {
      const head = reader.u8();
      const body = new ByteReader(head & HAS_LENGTH ? reader.bytes(reader.varint()) : reader.bytes());
      const bodyBytes = body.remaining;
      const code = head & ~HAS_LENGTH;
      const record = readPixels(code, body) ?? readPlain(code, body);
      if (!record) continue;
      records.push(record);
      sizes?.push({ type: record.type, bodyBytes });
    }
    return records;
  });
}
