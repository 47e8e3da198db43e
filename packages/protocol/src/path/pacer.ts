import { LONG_AGO, NEVER } from "../time.js";
import { TokenBucket } from "../token-bucket.js";
import { STRIP_WIRE_BYTES } from "./ladder.js";
import type { Pace } from "./rate-controller.js";
import { RateMeter } from "./rate-meter.js";

export type TrafficClass =
  "control" | "alert" | "reply" | "telemetry" | "topics" | "bulk" | "pixels" | "backfill" | "files" | "probe";

/** Returns whether the class is sent whatever congestion control says. */
export function isUrgent(trafficClass: TrafficClass): boolean {
  return trafficClass === "control" || trafficClass === "alert" || trafficClass === "reply";
}

/** The datagrams that wait to be sent, and the size of the first. */
export interface Backlog {
  readonly count: number;
  readonly wireBytes: number;
}

const ENDLESS_BACKLOG = { count: Number.POSITIVE_INFINITY, wireBytes: STRIP_WIRE_BYTES };

/** The paths that the pacer sends on. */
export interface Line {
  /** When the next datagram may leave, which is once the link has transmitted the last. */
  freeAtMs(backlog?: Backlog): number;
  readonly windowBytes: number;
}

/** A bucket this deep holds one frame of any source of 7 Hz or more that fits the rung. */
export const DEPTH_MS = 150;
/** Timers are no finer than this, so this much of a burst leaves at once. */
export const QUANTUM_MS = 4;
/** The share of the rung that all other traffic together may take while there are pixels to send. */
const NON_PIXEL_SHARE = 0.75;
/** The share that users' messages may take while there are pixels to send. */
const BULK_SHARE = 0.5;
/** Frames leave this multiple of the topics' rate free. Topics fill every gap, so without it a queue would stand. */
const TOPICS_HEADROOM = 1.25;
/** Backfill waits until the bucket is this full. A lower share backfills sooner, but takes from the next frame. */
const SPARE_SHARE = 0.95;
/** Files get this share of the rung even when other traffic could fill it. */
const FILE_SHARE = 0.1;
/** Frames shrink by what files take of their share, up to this. It bounds the cut after the rung has fallen. */
const MAX_FILE_CUT = 1.5 * FILE_SHARE;
/** Files go ahead of pixels once they have saved up this much of their share, for lack of a gap between frames. */
const FILE_OVERDUE = { ms: 400, bytes: STRIP_WIRE_BYTES } as const;
/** A new alert may overdraw the alerts' share by this much, so that it never waits behind retries. */
const NEW_ALERT_OVERDRAFT_BYTES = 3 * STRIP_WIRE_BYTES;

/**
 * Divides the rung among the traffic classes, with token buckets. Every class spends from the total, and pixels get
 * what is left of it. Alerts and telemetry do not wait for the total. They have smaller buckets of their own, which
 * leave each lower class a quarter. Requests and notices count as telemetry, and commands as alerts.
 */
export class Pacer {
  readonly #total: TokenBucket;
  readonly #nonPixel: TokenBucket;
  readonly #alerts: TokenBucket;
  readonly #bulk: TokenBucket;
  readonly #files: TokenBucket;
  readonly #line: Line;
  readonly #alertShare: number;
  readonly #nonPixelRate = new RateMeter();
  readonly #fileShareRate = new RateMeter();
  #pixelBytesPerMs = 0;
  #pixelRefillBytesPerMs = 0;
  /** The low-bandwidth mode's cap on pixels, while there is one. */
  #pixelCap: { readonly bytesPerMs: number; readonly bucket: TokenBucket } | undefined;
  #depthBytes = 0;
  #filesOverdueBytes = 0;
  #alertSentAtMs = LONG_AGO;
  #busyAtMs: number;
  #pace: Pace;
  #hasPixels = false;

  constructor(line: Line, pace: Pace, alertShare: number, nowMs: number) {
    this.#pace = pace;
    this.#busyAtMs = nowMs;
    const bucket = (): TokenBucket => new TokenBucket(1, 0, nowMs);
    this.#total = bucket();
    this.#nonPixel = bucket();
    this.#alerts = bucket();
    this.#bulk = bucket();
    this.#files = bucket();
    this.#line = line;
    this.#alertShare = alertShare;
  }

  get pace(): Pace {
    return this.#pace;
  }

  /** Whether other traffic must leave room: for pixels at the robot, and for commands at the operator. */
  get hasPixels(): boolean {
    return this.#hasPixels;
  }

  /** When the last packet of the alert class left. */
  get alertSentAtMs(): number {
    return this.#alertSentAtMs;
  }

  /** When it last carried more than telemetry and urgent packets, or else when it was made. */
  get busyAtMs(): number {
    return this.#busyAtMs;
  }

  /** The part of the rung that other traffic has recently left for pixels, up to the cap. */
  get pixelBytesPerMs(): number {
    return Math.min(this.#pixelBytesPerMs, this.#pixelCap?.bytesPerMs ?? Number.POSITIVE_INFINITY);
  }

  /** The same with headroom, so that the debt of one frame is repaid before the next. */
  get pixelRefillBytesPerMs(): number {
    return Math.min(this.#pixelRefillBytesPerMs, this.#pixelCap?.bytesPerMs ?? Number.POSITIVE_INFINITY);
  }

  /** What pixels could have if they used more, since the rung rises only with what is sent. */
  get reachableBytesPerMs(): number {
    const bytesPerMs = this.#pixelBytesPerMs + this.#pace.reachable - this.#pace.nominal;
    return Math.min(bytesPerMs, this.#pixelCap?.bytesPerMs ?? Number.POSITIVE_INFINITY);
  }

  setPace(pace: Pace, hasPixels: boolean, nowMs: number): void {
    const { rung, nominal, refill } = pace;
    this.#pace = pace;
    this.#hasPixels = hasPixels;
    this.#pixelRefillBytesPerMs = Math.max((1 - NON_PIXEL_SHARE) * refill, refill - this.#nonPixelRate.bytesPerMs);
    this.#pixelBytesPerMs = Math.min(nominal, this.#pixelRefillBytesPerMs);
    this.#fileShareRate.add(0, nowMs);
    this.#pixelBytesPerMs *= 1 - Math.min(MAX_FILE_CUT, this.#fileShareRate.bytesPerMs / nominal);
    const nonPixel = hasPixels ? NON_PIXEL_SHARE * refill : refill;
    this.#depthBytes = refill * DEPTH_MS;
    this.#total.resize(refill, this.#depthBytes, nowMs);
    this.#nonPixel.resize(nonPixel, nonPixel * DEPTH_MS, nowMs);
    this.#bulk.resize(hasPixels ? BULK_SHARE * refill : refill, refill * QUANTUM_MS, nowMs);
    this.#alerts.resize(this.#alertShare * rung, STRIP_WIRE_BYTES, nowMs);
    this.#filesOverdueBytes = FILE_SHARE * rung * FILE_OVERDUE.ms + FILE_OVERDUE.bytes;
    this.#files.resize(FILE_SHARE * rung, this.#filesOverdueBytes, nowMs);
  }

  /** `Infinity` lifts the cap, and 0 stops the pixels. */
  capPixels(bytesPerMs: number, nowMs: number): void {
    if (bytesPerMs === Number.POSITIVE_INFINITY) this.#pixelCap = undefined;
    else if (bytesPerMs !== this.#pixelCap?.bytesPerMs)
      this.#pixelCap = { bytesPerMs, bucket: new TokenBucket(bytesPerMs, bytesPerMs * DEPTH_MS, nowMs) };
  }

  /** Cancels debts beyond `maxBytes`. Call it after an outage, or when the rate has fallen. */
  clearDebt(maxBytes: number, nowMs: number): void {
    for (const bucket of [this.#total, this.#nonPixel, this.#alerts, this.#bulk]) bucket.clearDebt(maxBytes, nowMs);
  }

  spend(trafficClass: TrafficClass, wireBytes: number, nowMs: number): void {
    this.#total.spend(wireBytes, nowMs);
    if (!isUrgent(trafficClass) && trafficClass !== "telemetry") this.#busyAtMs = nowMs;
    if (trafficClass === "files") {
      this.#spendOnFiles(wireBytes, nowMs);
      return;
    }
    if (trafficClass === "pixels") this.#pixelCap?.bucket.spend(wireBytes, nowMs);
    if (trafficClass === "pixels" || trafficClass === "backfill" || trafficClass === "probe") return;
    this.#nonPixel.spend(wireBytes, nowMs);
    this.#nonPixelRate.add(trafficClass === "topics" ? TOPICS_HEADROOM * wireBytes : wireBytes, nowMs);
    if (trafficClass === "alert") this.#alerts.spend(wireBytes, nowMs);
    if (trafficClass === "alert") this.#alertSentAtMs = nowMs;
    if (trafficClass === "bulk") this.#bulk.spend(wireBytes, nowMs);
  }

  /** Charges part of a control packet to the alert class as well. */
  spendAlertShare(wireBytes: number, nowMs: number): void {
    this.#alerts.spend(wireBytes, nowMs);
  }

  alertAtMs(isNew: boolean): number {
    return this.#alerts.readyAtMs(isNew ? NEW_ALERT_OVERDRAFT_BYTES : 0);
  }

  /** When a new command that feeds a deadman may leave. Its overdraft exceeds any that other traffic can cause. */
  deadmanCommandAtMs(): number {
    return this.#alerts.readyAtMs(NEW_ALERT_OVERDRAFT_BYTES + 2 * STRIP_WIRE_BYTES);
  }

  telemetryAtMs(): number {
    return Math.max(this.#nonPixel.readyAtMs(), this.#line.freeAtMs());
  }

  bulkAtMs(): number {
    return Math.max(this.#nonPixel.readyAtMs(), this.#bulk.readyAtMs(), this.#line.freeAtMs(ENDLESS_BACKLOG));
  }

  /** When the debt that holds back pixels will be down to `overdraftBytes`. */
  pixelsAtMs(overdraftBytes: number): number {
    const cap = this.#pixelCap;
    if (cap?.bytesPerMs === 0) return NEVER;
    return Math.max(this.#total.readyAtMs(overdraftBytes), cap?.bucket.readyAtMs(overdraftBytes) ?? LONG_AGO);
  }

  debtBytes(nowMs: number): number {
    return Math.max(0, -this.#total.tokens(nowMs), -(this.#pixelCap?.bucket.tokens(nowMs) ?? 0));
  }

  /** When the bucket will be nearly full, which shows that no other traffic wants the capacity. */
  spareAtMs(): number {
    return Math.max(this.#total.readyAtMs(-SPARE_SHARE * this.#depthBytes), this.#line.freeAtMs());
  }

  /** When files may send if nothing else wants to: within their share, or from spare capacity. */
  filesAtMs(): number {
    return Math.min(this.spareAtMs(), Math.max(this.#files.readyAtMs(), this.#line.freeAtMs()));
  }

  /** Keeps this much spare capacity idle, unless files are still within their share. */
  leaveSpare(wireBytes: number, nowMs: number): void {
    if (this.#files.tokens(nowMs) < 0) this.#total.spend(wireBytes, nowMs);
  }

  filesOverdueAtMs(): number {
    return Math.max(this.#files.readyAtMs(-this.#filesOverdueBytes), this.#line.freeAtMs());
  }

  /** What the windows still have room for. */
  get windowBytes(): number {
    return this.#line.windowBytes;
  }

  /** When the next datagram may leave. */
  lineFreeAtMs(backlog?: Backlog): number {
    return this.#line.freeAtMs(backlog);
  }

  /** Only the guaranteed share is taken from the pixels. What files send beyond it, the pixels had left unused. */
  #spendOnFiles(wireBytes: number, nowMs: number): void {
    if (this.#files.tokens(nowMs) < 0) return;
    this.#files.spend(wireBytes, nowMs);
    this.#fileShareRate.add(wireBytes, nowMs);
  }
}
