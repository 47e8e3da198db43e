import * as field from "../../wire/fields.js";
import { type Format, format, type RecordOf, type TrafficKind } from "../../wire/format.js";

/** The feature bit of a robot that shares a folder. */
export const SHARE_FEATURE = 2;
/** An end may send this far beyond what the other has read. It covers several round trips of the fastest rung. */
export const WINDOW_BYTES = 2 << 20;
/** The most bytes that the type and fields of a record with data take. */
export const DATA_HEAD_BYTES = 1 + 4 + 7;

function eliciting<Fields extends Record<string, field.Field<unknown>>>(
  code: number,
  traffic: TrafficKind,
  fields: Fields,
): Format<field.Values<Fields>> {
  return { ...format(code, traffic, fields), ackEliciting: true };
}

export const FILE_FORMATS = {
  /** The data at offset 0, and the time at which the stream's content was made. */
  first_bytes: eliciting(40, "file", { stream: field.varint, madeAt: field.signed, bytes: field.rest }),
  bytes: eliciting(41, "file", { stream: field.varint, offset: field.varint, bytes: field.rest }),
  /** The other end may send up to this offset, as with QUIC's MAX_STREAM_DATA (RFC 9000, 4.1). */
  credit: eliciting(42, "control", { stream: field.varint, limit: field.varint }),
  /** Ends both directions at once. */
  reset: eliciting(43, "control", { stream: field.varint }),
};

export type FileBodies = field.Values<typeof FILE_FORMATS>;
export type FileRecord = RecordOf<FileBodies>;
