// The kinds of field that records are made of. A record lists its fields once, in the order of the wire, and its
// writer, its reader and its type all follow from that list.

import { type ByteReader, ByteWriter, hex, malformed, unhex, utf8 } from "./bytes.js";
import { MAX_JSON_BYTES, MAX_NAME_BYTES } from "./constants.js";

export interface Field<Value> {
  write(value: Value, writer: ByteWriter): void;
  read(reader: ByteReader): Value;
}

/** The value of each of a set of fields, or the body of each of a set of formats. */
export type Values<Fields> = {
  readonly [Name in keyof Fields]: Fields[Name] extends { read(...given: never[]): infer Value } ? Value : never;
};

function integer(kind: "u8" | "u32" | "varint" | "signed"): Field<number> {
  return { write: (value, writer) => writer[kind](value), read: (reader) => reader[kind]() };
}

export const u8 = integer("u8");
export const u32 = integer("u32");
export const varint = integer("varint");
export const signed = integer("signed");
export const flag = convert(u8, (byte) => byte !== 0, Number);

/** An optional number is written as its value plus one, or as zero if it is absent. */
export const optional = convert<number, number | undefined>(
  varint,
  (written) => (written === 0 ? undefined : written - 1),
  (value) => (value === undefined ? 0 : value + 1),
);

/** A name, after its length in one byte. */
export const name: Field<string> = {
  write: (value, writer) => writer.name(value),
  read(reader) {
    const length = reader.u8();
    return length > 0 && length <= MAX_NAME_BYTES ? reader.text(length) : malformed("a name has a bad length");
  },
};
export const nameOrEmpty: Field<string> = { ...name, read: (reader) => reader.text(reader.u8()) };

// These three run to the end of the record, as a `list` does.
export const rest: Field<Uint8Array> = {
  write: (value, writer) => writer.tail(value),
  read: (reader) => reader.bytes(),
};
export const text: Field<string> = {
  write: (value, writer) => writer.tail(utf8(value)),
  read: (reader) => reader.text(),
};
export const json: Field<string> = {
  ...text,
  read: (reader) => (reader.remaining > MAX_JSON_BYTES ? malformed("a value is too long") : reader.text()),
};

export function bytes(count: number): Field<Uint8Array> {
  return { write: (value, writer) => writer.bytes(value), read: (reader) => reader.bytes(count) };
}

/** An id of `count` bytes, which is held as hex digits. */
export function id(count: number): Field<string> {
  return convert(bytes(count), hex, unhex);
}

/** One of `values`, written as its index in one byte. `otherwise` deals with an index that is not known. */
export function oneOf<Value>(values: readonly Value[], otherwise: () => NoInfer<Value>): Field<Value> {
  return convert(
    u8,
    (index) => values[index] ?? otherwise(),
    (value) => values.indexOf(value),
  );
}

/** A number that is rounded to steps of `1 / steps`. */
export function fixedPoint(field: Field<number>, steps: number, max: number = Number.POSITIVE_INFINITY): Field<number> {
  return convert(
    field,
    (written) => Math.min(max, written / steps),
    (value) => Math.round(value * steps),
  );
}

export function convert<Written, Value>(
  field: Field<Written>,
  toValue: (written: Written) => Value,
  toWritten: (value: Value) => Written,
): Field<Value> {
  return {
    write: (value, writer) => field.write(toWritten(value), writer),
    read: (reader) => toValue(field.read(reader)),
  };
}

/** A last field of `count` bytes, which is absent if the record ends before it. */
export function trailing<Value>(field: Field<Value>, count: number): Field<Value | undefined> {
  return {
    write: (value, writer) => value === undefined || field.write(value, writer),
    read: (reader) => (reader.remaining < count ? undefined : field.read(reader)),
  };
}

/** Items to the end of the record. */
export function list<Item>(item: Field<Item>): Field<readonly Item[]> {
  return {
    write(items, writer) {
      for (const each of items) item.write(each, writer);
    },
    read: (reader) => reader.list(() => item.read(reader)),
  };
}

export function encode<Value>(field: Field<Value>, value: Value, writer: ByteWriter = new ByteWriter()): Uint8Array {
  field.write(value, writer);
  return writer.finish();
}

/** Named fields, one after another. */
export function struct<Fields extends Record<string, Field<unknown>>>(fields: Fields): Field<Values<Fields>> {
  const entries = Object.entries(fields);
  return {
    write(values, writer) {
      for (const [key, field] of entries) field.write(values[key], writer);
    },
    read(reader) {
      const values: Record<string, unknown> = {};
      for (const [key, field] of entries) values[key] = field.read(reader);
      return values as Values<Fields>;
    },
  };
}
