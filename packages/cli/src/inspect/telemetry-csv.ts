import type { RecordedEvent, Timed } from "@emberlink/adapters/mcap";
import { printable } from "../terminal/text.js";

export const CSV_HEADING = "time,elapsed_s,robot,name,field,value,age_ms,backfill\r\n";

/** Where a formula could begin: at the start, or after a semicolon, at which spreadsheets of many locales split a line. */
const FORMULA_START = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

export type Sample = Extract<RecordedEvent, { type: "telemetry" | "backfill" }>;

/** A plain value in a sample, and the keys that lead to it. */
export type Field = readonly [path: readonly string[], value: unknown];

export function isSample(event: RecordedEvent): event is Sample {
  return event.type === "telemetry" || event.type === "backfill";
}

/** Returns a row for each plain value in a sample. Other events have no rows. */
export function csvRows({ atMs, value: event }: Timed<RecordedEvent>, startedAt: Date): string {
  if (!isSample(event)) return "";
  const [before, after] = sampleCells({ atMs, value: event }, startedAt);
  const dotted = (path: Field[0]): string => path.reduce((field, key) => (field === "" ? key : `${field}.${key}`), "");
  return fieldsOf(event.value)
    .map(([path, value]) => `${before},${cell(dotted(path))},${cell(value)},${after}\r\n`)
    .join("");
}

/** Returns the cells from `time` to `name`, and those of `age_ms` and `backfill`. The time is when the robot had it. */
export function sampleCells({ atMs, value: sample }: Timed<Sample>, startedAt: Date): [origin: string, age: string] {
  const elapsedMs = Math.round(atMs - sample.ageMs);
  const time = new Date(startedAt.getTime() + elapsedMs).toJSON() ?? "";
  return [
    `${time},${elapsedMs / 1000},${cell(sample.robot)},${cell(sample.name)}`,
    `${sample.ageMs},${sample.type === "backfill"}`,
  ];
}

export function fieldsOf(value: unknown, path: Field[0] = []): Field[] {
  const parts = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return parts.length === 0 ? [[path, value]] : parts.flatMap(([key, part]) => fieldsOf(part, [...path, key]));
}

export function cell(value: unknown): string {
  if (value === null || value === undefined || value === "") return "";
  if (typeof value !== "string") return JSON.stringify(value);
  // An integer past 2^53 comes as its digits. It is no formula, and a mark before its sign would change it.
  if (/^-\d{16,}$/.test(value)) return `"${value}"`;
  return `"${printable(value).replace(FORMULA_START, "$1'").replaceAll('"', '""')}"`;
}
