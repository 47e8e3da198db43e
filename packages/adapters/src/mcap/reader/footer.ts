// The end of a recording that was closed: the mark that the data is over, the index, the footer and the magic.

import { crc32 } from "node:zlib";
import { MCAP_MAGIC, Opcode } from "@mcap/core";
import { RECORD_HEAD_BYTES } from "../record-layout.js";
import type { RecordFile } from "./record-file.js";
import { lengthAt } from "./records.js";

const FOOTER_HEAD = Buffer.of(Opcode.FOOTER, 20, 0, 0, 0, 0, 0, 0, 0);
const IN_FOOTER = { summaryStart: 9, crc: 25, magic: 29, end: 37 } as const;
const DATA_END_BYTES = RECORD_HEAD_BYTES + 4;
const BLOCK_BYTES = 1 << 20;
const INDEX_OPCODES: ReadonlySet<number> = new Set([
  Opcode.SCHEMA,
  Opcode.CHANNEL,
  Opcode.STATISTICS,
  Opcode.METADATA_INDEX,
  Opcode.CHUNK_INDEX,
  Opcode.FOOTER,
]);

export interface Ending {
  /** True if either the footer or the magic is in place, so damage to one does not make the file look truncated. */
  readonly closed: boolean;
  /** Where the record that ends the data starts, if all that follows that record is sound. */
  readonly dataEnd: number | undefined;
}

/** `start` is where the data starts. */
export function readEnding(file: RecordFile, start: number): Ending {
  const footerStart = file.size - IN_FOOTER.end;
  if (footerStart < start + DATA_END_BYTES) return { closed: false, dataEnd: undefined };
  const footer = file.read(footerStart, file.size);
  const hasMagic = endsInMagic(footer);
  // A message index may hold the bytes of a footer's head by chance, but not a place in the file behind them as well.
  const indexStart = lengthAt(footer, IN_FOOTER.summaryStart) || footerStart;
  const placed =
    indexStart >= start + DATA_END_BYTES &&
    indexStart <= footerStart &&
    file.read(indexStart - DATA_END_BYTES, indexStart)[0] === Opcode.DATA_END;
  const closed = hasMagic || (placed && footer.subarray(0, RECORD_HEAD_BYTES).equals(FOOTER_HEAD));
  if (!hasMagic || indexStart < start + DATA_END_BYTES || indexStart > footerStart)
    return { closed, dataEnd: undefined };
  let crc = 0;
  for (let at = indexStart, end = footerStart + IN_FOOTER.crc; at < end; at += BLOCK_BYTES)
    crc = crc32(file.read(at, Math.min(end, at + BLOCK_BYTES)), crc);
  return { closed, dataEnd: crc === footer.readUInt32LE(IN_FOOTER.crc) ? indexStart - DATA_END_BYTES : undefined };
}

/**
 * Steps through an index that `readEnding` could not vouch for. It is "cut" if it stops short, as after a kill during the
 * close, and "padded" if it is complete and other bytes follow it.
 */
export function classifyIndex(file: RecordFile, start: number): "cut" | "padded" | "damaged" {
  for (let at = start; at < file.size; ) {
    const head = file.read(at, at + IN_FOOTER.end);
    if (!INDEX_OPCODES.has(head[0]!)) return "damaged";
    if (head[0] === Opcode.FOOTER && head.length === IN_FOOTER.end) return endsInMagic(head) ? "padded" : "damaged";
    if (head[0] === Opcode.FOOTER || head.length < RECORD_HEAD_BYTES) break;
    at += RECORD_HEAD_BYTES + lengthAt(head, 1);
  }
  return "cut";
}

function endsInMagic(footer: Buffer): boolean {
  return footer.subarray(IN_FOOTER.magic).equals(Uint8Array.from(MCAP_MAGIC));
}
