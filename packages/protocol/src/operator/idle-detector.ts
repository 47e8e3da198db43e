import type { OpenedPacket } from "../crypto/session.js";

/** A shorter time saves more reports, but forgets a slow camera between its frames. */
const IDLE_AFTER_MS = 3000;
/** Heartbeats come more often than this. A longer gap is an outage, which says nothing of what the robot sends. */
const MAX_GAP_MS = 500;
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
  #heardAtMs: number;
  #quietMs = 0;

  constructor(nowMs: number) {
    this.#heardAtMs = nowMs;
  }

  get idle(): boolean {
    return this.#quietMs > IDLE_AFTER_MS;
  }

  notePacket({ records }: OpenedPacket, nowMs: number): void {
    const isQuiet = records.every(({ type }) => IDLE_RECORDS.has(type));
    this.#quietMs = isQuiet ? this.#quietMs + Math.min(MAX_GAP_MS, nowMs - this.#heardAtMs) : 0;
    this.#heardAtMs = nowMs;
  }
}
