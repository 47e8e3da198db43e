import { type ByteReader, type ByteWriter, MalformedError } from "./bytes.js";
import { MAX_JSON_BYTES, MAX_NAME_BYTES } from "./constants.js";

/** How one type of record is written and read. */
export interface Format<Body> {
  readonly code: number;
  write(body: Body, writer: ByteWriter): Uint8Array;
  /** Leaves any bytes behind the known fields unread, so that a later version can append some. */
  read(reader: ByteReader): Body;
}

export type Formats<Bodies> = { readonly [Type in keyof Bodies]: Format<Bodies[Type]> };

/** Each body with its type. */
export type Tagged<Bodies> = { [Type in keyof Bodies]: { readonly type: Type } & Bodies[Type] }[keyof Bodies];

export function readName(reader: ByteReader): string {
  const length = reader.u8();
  if (length === 0 || length > MAX_NAME_BYTES) throw new MalformedError("a name has a bad length");
  return reader.text(length);
}

/** Reads a value to the end of the record. */
export function readJson(reader: ByteReader): string {
  if (reader.remaining > MAX_JSON_BYTES) throw new MalformedError("a value is too long");
  return reader.text();
}

/** A number that may be absent is written as one more than itself, or else as zero. */
export function optional(value: number | undefined): number {
  return value === undefined ? 0 : value + 1;
}

export function readOptional(reader: ByteReader): number | undefined {
  const written = reader.varint();
  return written === 0 ? undefined : written - 1;
}

/** Reads items to the end of the record. */
export function readList<Item>(reader: ByteReader, readItem: () => Item): Item[] {
  const items: Item[] = [];
  while (reader.remaining > 0) items.push(readItem());
  return items;
}

/** Content is too important to lose to another implementation's bad JSON, so such a value is handed over as text. */
export function parseOrKeep(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
