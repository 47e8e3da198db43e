import * as z from "zod/mini";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const SPAN = /^(\d+(?:\.\d+)?) ?(s|m|min|h|d)$/;
const TIME = z.iso.datetime({ local: true, offset: true });
/** A later year has no ISO 8601 form of four digits. */
const LATEST_MS = Date.UTC(9999, 0);

/**
 * Returns the wall-clock time that `text` names, or `undefined` unless that is in the future. A time without a zone is
 * local, and a date alone is the start of that day.
 */
export function parseExpiry(text: string, nowMs: number): number | undefined {
  const [, count, unit] = SPAN.exec(text) ?? [];
  const time = z.iso.date().safeParse(text).success ? `${text}T00:00` : text.replace(" ", "T");
  const atMs = unit
    ? nowMs + Math.round(Number(count) * UNIT_MS[unit[0] as keyof typeof UNIT_MS])
    : Date.parse(TIME.safeParse(time).data ?? "");
  return atMs > nowMs && atMs < LATEST_MS ? atMs : undefined;
}
