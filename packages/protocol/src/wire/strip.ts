import { type ByteReader, ByteWriter } from "./bytes.js";
import { LAYOUT_SLOTS } from "./constants.js";
import type { EncodedRecord } from "./records.js";

/** A run of a layout's cells, counted in reading order. */
export interface Region {
  readonly firstCell: number;
  readonly cellCount: number;
}

/** The short form exists because a 1,200-byte strip leaves five bytes for its record's header. */
export type Form = "short" | "long";

interface Pixels {
  readonly form: Form;
  readonly slot: number;
  /** Only the low 16 bits cross the wire in the short form. */
  readonly capturedAt: number;
  readonly payload: Uint8Array;
}

export interface StripRecord extends Pixels, Region {
  readonly type: "strip";
}

/** Part of a frame whose codec says for itself what the payload covers, or that it is parity. */
export interface SliceRecord extends Pixels {
  readonly type: "slice";
}

const FIRST_CODE = 0x40;
const LONG = LAYOUT_SLOTS;
const SLICE = 2 * LAYOUT_SLOTS;

export const SHORT_FORM_MAX_CELLS = 256;
/** The most that each form's type byte and fields take. */
export const HEADER_BYTES_OF = { strip: { short: 5, long: 13 }, slice: { short: 3, long: 7 } } as const;

export function writePixels(record: StripRecord | SliceRecord): EncodedRecord {
  const short = record.form === "short";
  const writer = short ? new ByteWriter().u16(record.capturedAt) : new ByteWriter().signed(record.capturedAt);
  if (record.type === "strip" && short) writer.u8(record.firstCell).u8(record.cellCount - 1);
  else if (record.type === "strip") writer.varint(record.firstCell).varint(record.cellCount - 1);
  const code = FIRST_CODE + (record.type === "slice" ? SLICE : 0) + (short ? 0 : LONG) + record.slot;
  return { code, body: writer.finish(record.payload) };
}

/** Gives `undefined` if `code` is neither a strip's nor a slice's. */
export function readPixels(code: number, reader: ByteReader): StripRecord | SliceRecord | undefined {
  if (code < FIRST_CODE) return undefined;
  const short = (code & LONG) === 0;
  const form = short ? "short" : "long";
  const [slot, capturedAt] = [code % LAYOUT_SLOTS, short ? reader.u16() : reader.signed()];
  if (code & SLICE) return { type: "slice", form, slot, capturedAt, payload: reader.bytes() };
  const firstCell = short ? reader.u8() : reader.varint();
  const cellCount = 1 + (short ? reader.u8() : reader.varint());
  return { type: "strip", form, slot, capturedAt, firstCell, cellCount, payload: reader.bytes() };
}
