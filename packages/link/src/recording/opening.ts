import { EmberlinkError } from "@emberlink/protocol";
import { hasMcapPrefix, MCAP_MAGIC, Opcode } from "@mcap/core";
import { FORMAT_VERSION, MAKER } from "./format.js";
import { openingBytes } from "./mcap-encoder.js";
import type { RecordFile } from "./record-file.js";

export interface Opening {
  readonly formatVersion: number;
  readonly startedAt: Date;
  /** Where the next record starts. */
  readonly end: number;
}

/** Gives `undefined` if the file was cut within its opening. Throws an `EmberlinkError` if it is not ours, or is newer. */
export function readOpening(file: RecordFile, path: string): Opening | undefined {
  const refuse = (reason: string): never => {
    throw new EmberlinkError("bad_input", `${path} ${reason}`);
  };
  const expected = openingBytes();
  const found = file.read(0, expected.length);
  if (!found.equals(expected.subarray(0, found.length))) refuse(describeForeign(file, found));

  const place = file.placeAt(expected.length);
  if (!place && (file.read(expected.length, expected.length + 1)[0] ?? Opcode.METADATA) === Opcode.METADATA)
    return undefined;
  const record = place && file.parse(place);
  const metadata = record?.type === "Metadata" && record.name === MAKER ? record.metadata : undefined;
  const formatVersion = Number(metadata?.get("format_version"));
  if (formatVersion > FORMAT_VERSION) {
    refuse(
      `is a recording of format ${formatVersion}, and this version reads up to ${FORMAT_VERSION}; update Emberlink`,
    );
  }
  const startedAt = new Date(metadata?.get("started_at") ?? "");
  if (!(formatVersion >= 1) || Number.isNaN(startedAt.getTime()))
    refuse("is damaged at its start, where its version stands");
  return { formatVersion, startedAt, end: place!.end };
}

function describeForeign(file: RecordFile, found: Buffer): string {
  if (!hasMcapPrefix(new DataView(found.buffer, found.byteOffset, found.length))) {
    return "is not a recording: it is no MCAP file, as recv --record writes";
  }
  const place = file.placeAt(MCAP_MAGIC.length);
  const header = place && file.parse(place);
  const maker =
    header?.type === "Header" && header.library ? JSON.stringify(header.library.slice(0, 80)) : "another program";
  return `is an MCAP file written by ${maker}, not a recording from recv --record`;
}
