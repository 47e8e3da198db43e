import { TokenBucket } from "../token-bucket.js";
import { STRIP_WIRE_BYTES } from "./ladder.js";
import { DEPTH_MS, QUANTUM_MS, type TrafficClass } from "./pacer.js";
import type { Pace } from "./rate-controller.js";

/** Messages and topics fill every gap, so an error in the line rate would build a queue. A pause after each drains it. */
const BULK_AIRTIME = 1.25;
/** A path may run this far ahead of its rate, which lets the longest frame leave as one burst. */
const OVERDRAFT = { ms: 250, bytes: 2 * STRIP_WIRE_BYTES } as const;

/** Keeps one path within its own rate, and spaces its datagrams at the line rate. */
export class PathPacer {
  readonly #rate: TokenBucket;
  readonly #line: TokenBucket;
  #pace: Pace;

  constructor(pace: Pace, nowMs: number) {
    this.#pace = pace;
    this.#rate = new TokenBucket(1, 0, nowMs);
    this.#line = new TokenBucket(1, 0, nowMs);
    this.setPace(pace, nowMs);
  }

  get pace(): Pace {
    return this.#pace;
  }

  /** When the next datagram may leave. */
  get freeAtMs(): number {
    return Math.max(this.#line.readyAtMs(), this.#rate.readyAtMs(this.#overdraftBytes), this.#pace.pausedUntilMs);
  }

  setPace(pace: Pace, nowMs: number): void {
    if (pace.nominal < this.#pace.nominal) this.clearDebt(STRIP_WIRE_BYTES, nowMs);
    this.#pace = pace;
    this.#rate.resize(pace.refill, pace.refill * DEPTH_MS, nowMs);
    this.#line.resize(pace.line, pace.line * catchUpMs(pace.line), nowMs);
  }

  /** Returns the most that the path's rate allows from now until `untilMs`. */
  allowedBytes(untilMs: number, nowMs: number): number {
    return this.#rate.tokens(nowMs) + this.#overdraftBytes + this.#pace.refill * (untilMs - nowMs);
  }

  spend(trafficClass: TrafficClass, wireBytes: number, nowMs: number): void {
    this.#rate.spend(wireBytes, nowMs);
    const fillsGaps = trafficClass === "bulk" || trafficClass === "topics";
    this.#line.spend(fillsGaps ? BULK_AIRTIME * wireBytes : wireBytes, nowMs);
  }

  clearDebt(maxBytes: number, nowMs: number): void {
    this.#rate.clearDebt(maxBytes, nowMs);
    this.#line.clearDebt(maxBytes, nowMs);
  }

  get #overdraftBytes(): number {
    return this.#pace.refill * OVERDRAFT.ms + OVERDRAFT.bytes;
  }
}

/**
 * How far the line may catch up after a late timer. A slow line loses little by the lateness, and catching up would put
 * two datagrams in a buffer that may hold only one.
 */
function catchUpMs(lineBytesPerMs: number): number {
  return QUANTUM_MS * Math.min(1, (QUANTUM_MS * lineBytesPerMs) / STRIP_WIRE_BYTES);
}
