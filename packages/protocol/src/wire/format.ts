import type { ByteReader, ByteWriter } from "./bytes.js";
import * as field from "./fields.js";

/** What a record's bytes are counted as. These are label values of a metric, so none is ever renamed. */
export type TrafficKind =
  "picture" | "alert" | "telemetry" | "backfill" | "command" | "message" | "topic" | "file" | "control";

/** The part of a packet that one channel writes and reads, like a frame in QUIC. */
export interface WireRecord {
  readonly type: string;
}

/** How one type of record is written and read. */
export interface Format<Body> {
  readonly code: number;
  /** Set for a type that takes a range of codes from `code` on, and so carries a few bits in its type byte. */
  readonly range?: { readonly count: number; offsetOf(body: Body): number };
  /** The default is "control". */
  readonly traffic?: TrafficKind;
  /** The robot reports the operator's packets only after one that holds such a record (as in RFC 9000, 13.2.1). */
  readonly ackEliciting?: true;
  write(body: Body, writer: ByteWriter): Uint8Array;
  /** Returns a new object, and ignores any bytes after the known fields. `offset` is the code's place in `range`. */
  read(reader: ByteReader, offset: number): Body;
}

export type Formats<Bodies> = { readonly [Type in keyof Bodies]: Format<Bodies[Type]> };

/** The records of the given types, or of all types in `Bodies`. */
export type RecordOf<Bodies, Types extends keyof Bodies = keyof Bodies> = {
  [Type in Types]: { readonly type: Type } & Bodies[Type];
}[Types];

/** The format of a record that consists of these fields, in this order. */
export function format<Fields extends Record<string, field.Field<unknown>>>(
  code: number,
  traffic: TrafficKind,
  fields: Fields,
): Format<field.Values<Fields>> {
  const body = field.struct(fields);
  return { code, traffic, write: (values, writer) => field.encode(body, values, writer), read: body.read };
}

/** The fields of an alert or a telemetry sample. */
export const NAMED_VALUE = { number: field.varint, madeAt: field.signed, name: field.name, json: field.json };

/** The format of a record that has no fields. */
export function emptyFormat(code: number): Format<Record<never, never>> {
  return format(code, "control", {});
}

/** Returns invalid JSON as text, so that another implementation's mistake does not lose the value. */
export function parseOrKeep(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
