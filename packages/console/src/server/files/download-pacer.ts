// Flow control for one viewer's transfers. They have connections of their own, but share the page's network path, where
// TCP would fill the queue in front of pictures and stops. So they yield to delay on the page's socket, as in LEDBAT
// (RFC 6817), and at a lower target than pictures do.

/** The target is higher by one and a half times the jitter (RFC 3550, section 6.4.1), which is no queue. */
const TARGET_DELAY_MS = { least: 20, most: 50 } as const;
const JITTER_WEIGHT = 1 / 16;
/** Nothing is sent while a probe's answer is this late, which bounds the queue when the path slows suddenly. */
const MAX_DELAY_MS = 60;
const PROBE_INTERVAL_MS = 20;
const MAX_UNANSWERED = 64;
/** The rate falls once this many probes in a row are late. Fewer would take jitter, or one picture, for a queue. */
const LATE_PROBES = 4;
const DECREASE = 0.7;
const BYTES_PER_MS = { first: 16, least: 2 } as const;
/** A rate that is used in full grows e-fold in `fastMs`, or in `slowMs` for `cautionMs` after it has fallen. */
const GROWTH = { fastMs: 600, slowMs: 3000, cautionMs: 3000, leastRoundTrips: 10 } as const;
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
  /** A probe is known by the time at which it was sent. */
  readonly #unanswered: number[] = [];
  #probedAtMs = Number.NEGATIVE_INFINITY;
  #least = { period: 0, thisMs: Number.POSITIVE_INFINITY, lastMs: Number.POSITIVE_INFINITY };
  #roundTripMs: number | undefined;
  #jitterMs = 0;
  #lateProbes = 0;
  #decreasedAtMs = Number.NEGATIVE_INFINITY;

  /** Returns whether to send a probe now. */
  takeProbe(nowMs: number): boolean {
    if (nowMs - this.#probedAtMs < PROBE_INTERVAL_MS || this.#unanswered.length === MAX_UNANSWERED) return false;
    this.#probedAtMs = nowMs;
    this.#unanswered.push(nowMs);
    return true;
  }

  /** A browser may answer only the last of several probes (RFC 6455, section 5.5.3). */
  noteAnswer(sentAtMs: number, nowMs: number): void {
    const index = this.#unanswered.indexOf(sentAtMs);
    if (index < 0) return;
    this.#unanswered.splice(0, index + 1);
    const roundTripMs = nowMs - sentAtMs;
    this.#jitterMs += JITTER_WEIGHT * (Math.abs(roundTripMs - (this.#roundTripMs ?? roundTripMs)) - this.#jitterMs);
    this.#roundTripMs = roundTripMs;
    const period = Math.floor(nowMs / PERIOD_MS);
    if (period !== this.#least.period) this.#least = { period, thisMs: roundTripMs, lastMs: this.#least.thisMs };
    this.#least.thisMs = Math.min(this.#least.thisMs, roundTripMs);

    // Such a probe shows the queue that the last decrease has answered already.
    if (sentAtMs < this.#decreasedAtMs) return;
    const targetMs = Math.min(TARGET_DELAY_MS.most, TARGET_DELAY_MS.least + 1.5 * this.#jitterMs);
    this.#lateProbes = roundTripMs - this.#leastRoundTripMs > targetMs ? this.#lateProbes + 1 : 0;
    if (this.#lateProbes < LATE_PROBES) return;
    this.#bytesPerMs = Math.max(BYTES_PER_MS.least, DECREASE * this.#bytesPerMs);
    [this.#lateProbes, this.#decreasedAtMs] = [0, nowMs];
  }

  /** Returns how many of `wanted` bytes may be written now, and counts them as sent. */
  takeBytes(wanted: number, nowMs: number): number {
    const overdue = nowMs - (this.#unanswered[0] ?? nowMs) > this.#leastRoundTripMs + MAX_DELAY_MS;
    // The first probe measures the path before any transfer loads it.
    if (this.#roundTripMs === undefined || overdue || this.#idleAtMs - nowMs > SLICE_MS) return 0;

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
