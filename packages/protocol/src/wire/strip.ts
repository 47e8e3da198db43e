import { type ByteReader, ByteWriter } from "./bytes.js";
import { LAYOUT_SLOTS } from "./constants.js";
import type { EncodedRecord } from "./records.js";

/** A run of a layout's cells, counted in reading order. */
export interface Region {
  readonly firstCell: number;
  readonly cellCount: number;
}

/** The short form exists because a 1,200-byte strip leaves five bytes for its record's header. */
export interface StripRecord extends Region {
  readonly type: "strip";
  readonly form: "short" | "long";
  readonly slot: number;
  /** Only the low 16 bits cross the wire in the short form. */
  readonly capturedAt: number;
  readonly payload: Uint8Array;
}

const SHORT_CODE = 0x40;
const LONG_CODE = SHORT_CODE + LAYOUT_SLOTS;

export const SHORT_FORM_MAX_CELLS = 256;
/** The most that each form's type byte and fields take. */
export const STRIP_HEADER_BYTES = { short: 5, long: 13 } as const;

export function writeStrip(strip: StripRecord): EncodedRecord {
  const writer = new ByteWriter();
  const moreCells = strip.cellCount - 1;
  if (strip.form === "short") writer.u16(strip.capturedAt).u8(strip.firstCell).u8(moreCells);
  else writer.signed(strip.capturedAt).varint(strip.firstCell).varint(moreCells);
  return { code: (strip.form === "short" ? SHORT_CODE : LONG_CODE) + strip.slot, body: writer.finish(strip.payload) };
}

/** Gives `undefined` if `code` is not a strip's. */
export function readStrip(code: number, reader: ByteReader): StripRecord | undefined {
  if (code < SHORT_CODE) return undefined;
  const short = code < LONG_CODE;
  return {
    type: "strip",
    form: short ? "short" : "long",
    slot: code % LAYOUT_SLOTS,
    capturedAt: short ? reader.u16() : reader.signed(),
    firstCell: short ? reader.u8() : reader.varint(),
    cellCount: 1 + (short ? reader.u8() : reader.varint()),
    payload: reader.bytes(),
  };
}
