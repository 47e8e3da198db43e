import type { TimeRange } from "@emberlink/console/export";
import * as z from "zod/mini";
import { usageError } from "../flags.js";
import { clock } from "../inspect/clock-text.js";

/** Seconds, M:SS or H:MM:SS, with any fraction. */
const ELAPSED = /^\d{1,9}(:[0-5]\d){0,2}(\.\d+)?$/;
/** A time without a zone is refused, because the run may have been in another. */
const WALL_CLOCK = z.iso.datetime({ offset: true });

export interface RangeFlags {
  readonly from?: string;
  readonly to?: string;
}

/** Returns the range that the flags ask for. Its end is infinite without `--to`. */
export function parseRange({ from, to }: RangeFlags, startedAt: Date): TimeRange {
  const fromMs = from === undefined ? 0 : parseTime("--from", from, startedAt);
  const toMs = to === undefined ? Number.POSITIVE_INFINITY : parseTime("--to", to, startedAt);
  if (toMs <= fromMs) throw usageError(`--to ${to} must be later than ${from ? `--from ${from}` : "the run's start"}`);
  return { fromMs, toMs };
}

/** Ends the range no later than the run. */
export function withinRun({ fromMs, toMs }: TimeRange, startedAt: Date, durationMs: number): TimeRange {
  if (fromMs < durationMs) return { fromMs, toMs: Math.min(toMs, durationMs) };
  const run = `which lasts ${clock(durationMs)} from ${startedAt.toISOString()}`;
  throw usageError(`--from is ${clock(fromMs)} into the run, ${run}`);
}

function parseTime(flag: string, text: string, startedAt: Date): number {
  if (ELAPSED.test(text)) return Math.round(1000 * text.split(":").reduce((sum, part) => 60 * sum + Number(part), 0));
  const start = startedAt.toISOString();
  // The form that `--show-time` draws is taken too.
  const iso = text.replace(/ UTC$/, "Z").replace(" ", "T");
  if (!WALL_CLOCK.safeParse(iso).success) {
    const forms = `a time into the run, such as 90, 1:30 or 0:01:30.5, or a date and time with its zone, such as ${start}`;
    throw usageError(`${flag} must be ${forms}; got ${JSON.stringify(text)}`);
  }
  const elapsedMs = Date.parse(iso) - startedAt.getTime();
  if (elapsedMs < 0) throw usageError(`${flag} ${text} is before the run, which starts at ${start}`);
  return elapsedMs;
}
