import { readFileSync } from "node:fs";
import { uptime } from "node:os";
import * as z from "zod/mini";

/** Uptime is read in steps of 10 ms, once at each end of a span. */
const UPTIME_DOUBT_MS = 20;

/** A moment in a form that another process can date, also after a reboot. */
export const timestamp = z.object({ boot: z.nullable(z.string()), uptimeMs: z.number(), wallMs: z.number() });
export type Timestamp = z.output<typeof timestamp>;

let boot: string | null | undefined;

export function timestampAt(agoMs: number): Timestamp {
  if (boot === undefined) boot = readBootId();
  return { boot, uptimeMs: Math.floor(uptime() * 1000 - agoMs), wallMs: Math.floor(Date.now() - agoMs) };
}

/**
 * Within one boot the uptime counts, which cannot be set. After a reboot only the wall clock can tell how long the host
 * was off, and it may have been set back, so the time is at least all of the present boot.
 */
export function timeSince(then: Timestamp, now: Timestamp = timestampAt(0)): { elapsedMs: number; rebooted: boolean } {
  const sameBoot = then.boot !== null && then.boot === now.boot && then.uptimeMs <= now.uptimeMs;
  const elapsedMs = sameBoot ? now.uptimeMs - then.uptimeMs : Math.max(now.wallMs - then.wallMs, now.uptimeMs);
  return { elapsedMs: elapsedMs + UPTIME_DOUBT_MS, rebooted: !sameBoot };
}

/** Only Linux has one. Elsewhere each run counts as a new boot, which can only overstate an age. */
function readBootId(): string | null {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  } catch {
    return null;
  }
}
