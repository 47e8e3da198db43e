// Flow control for one viewer's transfers. They have connections of their own, but share the page's network path, where
// TCP would fill the queue in front of pictures and stops. So they yield to delay on the page's socket, as in LEDBAT
// (RFC 6817), and at a lower target than pictures do.

const TARGET_DELAY_MS = 30;
/** Nothing is sent while a probe's answer is this late, which bounds the queue when the path slows suddenly. */
const MAX_DELAY_MS = 80;
const PROBE_INTERVAL_MS = 30;
/** The rate falls once this many probes in a row are late. Fewer would take jitter, or one picture, for a queue. */
const LATE_PROBES = 4;
const DECREASE = 0.7;
const BYTES_PER_MS = { first: 24, least: 2 } as const;
/** A rate that is used in full grows e-fold in `fastMs`, or in `slowMs` for `cautionMs` after it has fallen. */
const GROWTH = { fastMs: 600, slowMs: 3000, cautionMs: 3000, leastRoundTrips: 6 } as const;
/** The rate stays within twice what was sent over about this long, since a rate that was never used is untested. */
const RECENT_MS = 400;
/** The least round trip is that of two such periods, so that it follows a change of route. */
const PERIOD_MS = 30_000;
/** Each write takes about this long at the rate, and sending may get as far ahead of it. */
const SLICE_MS = 5;
const MIN_SLICE_BYTES = 1024;

/** Decides when a viewer's transfers may write, and when to probe its socket. It has no clock of its own. */
export class DownloadPacer {
  #bytesPerMs: number = BYTES_PER_MS.first;
  /** When all that was sent would have left, at the rate. */
  #idleAtMs = Number.NEGATIVE_INFINITY;
  /** A sum that decays. */
  #recent = { bytes: 0, atMs: Number.NEGATIVE_INFINITY };
  #probe = { sentAtMs: Number.NEGATIVE_INFINITY, answered: true };
  #least = { period: 0, thisMs: Number.POSITIVE_INFINITY, lastMs: Number.POSITIVE_INFINITY };
  #lateProbes = 0;
  #decreasedAtMs = Number.NEGATIVE_INFINITY;

  /** Returns whether to send a probe now. Call `noteAnswer` when its answer comes. */
  takeProbe(nowMs: number): boolean {
    if (!this.#probe.answered || nowMs - this.#probe.sentAtMs < PROBE_INTERVAL_MS) return false;
    this.#probe = { sentAtMs: nowMs, answered: false };
    return true;
  }

  noteAnswer(nowMs: number): void {
    const roundTripMs = nowMs - this.#probe.sentAtMs;
    this.#probe.answered = true;
    const period = Math.floor(nowMs / PERIOD_MS);
    if (period !== this.#least.period) this.#least = { period, thisMs: roundTripMs, lastMs: this.#least.thisMs };
    this.#least.thisMs = Math.min(this.#least.thisMs, roundTripMs);

    this.#lateProbes = roundTripMs - this.#leastRoundTripMs > TARGET_DELAY_MS ? this.#lateProbes + 1 : 0;
    if (this.#lateProbes < LATE_PROBES) return;
    this.#bytesPerMs = Math.max(BYTES_PER_MS.least, DECREASE * this.#bytesPerMs);
    [this.#lateProbes, this.#decreasedAtMs] = [0, nowMs];
  }

  /** Returns how many of `wanted` bytes may be written now, and counts them as sent. */
  takeBytes(wanted: number, nowMs: number): number {
    const { answered, sentAtMs } = this.#probe;
    const overdue = !answered && nowMs - sentAtMs > this.#leastRoundTripMs + MAX_DELAY_MS;
    // The first probe measures the path before any transfer loads it.
    if (this.#leastRoundTripMs === Number.POSITIVE_INFINITY || overdue || this.#idleAtMs - nowMs > SLICE_MS) return 0;

    const recentBytes = this.#recent.bytes * Math.exp((this.#recent.atMs - nowMs) / RECENT_MS);
    this.#bytesPerMs = Math.min(this.#bytesPerMs, BYTES_PER_MS.first + (2 * recentBytes) / RECENT_MS);
    const bytes = Math.min(wanted, Math.max(MIN_SLICE_BYTES, Math.floor(SLICE_MS * this.#bytesPerMs)));
    this.#idleAtMs = Math.max(this.#idleAtMs, nowMs - SLICE_MS) + bytes / this.#bytesPerMs;
    this.#recent = { bytes: recentBytes + bytes, atMs: nowMs };
    const growthMs = nowMs - this.#decreasedAtMs < GROWTH.cautionMs ? GROWTH.slowMs : GROWTH.fastMs;
    if (this.#lateProbes === 0)
      this.#bytesPerMs += bytes / Math.max(growthMs, GROWTH.leastRoundTrips * this.#leastRoundTripMs);
    return bytes;
  }

  /** How long to wait after `takeBytes` has given none. */
  waitMs(nowMs: number): number {
    return Math.min(PROBE_INTERVAL_MS, Math.max(SLICE_MS, this.#idleAtMs - nowMs - SLICE_MS));
  }

  /** It is infinite until the first answer. */
  get #leastRoundTripMs(): number {
    return Math.min(this.#least.thisMs, this.#least.lastMs);
  }
}
