import type { OpenedPacket } from "../crypto/session.js";

/** A shorter time saves more reports, but forgets a slow camera between its frames. */
const IDLE_AFTER_MS = 3000;
/** The records that a robot sends without being busy. None of them needs more than one prompt report. */
const IDLE_RECORDS: ReadonlySet<string> = new Set([
  "report",
  "state",
  "sample",
  "retained",
  "alert",
  "restored_alert",
  "latch",
]);

/**
 * Decides whether a connection is idle: it has lately carried only telemetry and alerts. Frequent reports would
 * then tell the robot nothing, and they are most of what a large fleet costs.
 */
export class IdleDetector {
  #busyAtMs: number;

  constructor(nowMs: number) {
    this.#busyAtMs = nowMs;
  }

  notePacket({ records }: OpenedPacket, nowMs: number): void {
    if (records.some(({ type }) => !IDLE_RECORDS.has(type))) this.#busyAtMs = nowMs;
  }

  isIdle(nowMs: number): boolean {
    return nowMs - this.#busyAtMs > IDLE_AFTER_MS;
  }
}
