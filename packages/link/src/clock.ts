import { uptime } from "node:os";

/** A gap this large between the wall clock and the monotonic one is worth a look. */
const SUSPICIOUS_MS = 50;
/** Uptime is read in steps of 10 ms, once at the start and once after the suspend. */
const UPTIME_DOUBT_MS = 20;

export interface TimeSources {
  /** Stops while the host is suspended. */
  monotonicMs(): number;
  /** Runs through a suspend, but can also be set. */
  wallMs(): number;
  /** Runs through a suspend and cannot be set, but is coarse and slow to read. */
  uptimeMs(): number;
}

/** The host's monotonic clock, which other programs on it can read too. */
export function monotonicMs(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

const HOST: TimeSources = { monotonicMs, wallMs: () => Date.now(), uptimeMs: () => uptime() * 1000 };

/** A monotonic clock that also counts the time for which the host was suspended, so that what is held ages truly. */
export class Clock {
  readonly #sources: TimeSources;
  #wallLeadMs: number;
  #uptimeLeadMs: number;
  #suspendedMs = 0;
  #suspends = 0;

  constructor(sources: TimeSources = HOST) {
    this.#sources = sources;
    this.#wallLeadMs = sources.wallMs() - sources.monotonicMs();
    this.#uptimeLeadMs = sources.uptimeMs() - sources.monotonicMs();
  }

  /** How many suspends `now` has noticed. */
  get suspends(): number {
    return this.#suspends;
  }

  now(): number {
    const nowMs = this.#sources.monotonicMs();
    const wallLeadMs = this.#sources.wallMs() - nowMs;
    if (Math.abs(wallLeadMs - this.#wallLeadMs) > SUSPICIOUS_MS) {
      this.#wallLeadMs = wallLeadMs;
      this.#countSuspend();
    }
    return nowMs + this.#suspendedMs;
  }

  #countSuspend(): void {
    const uptimeLeadMs = this.#sources.uptimeMs() - this.#sources.monotonicMs();
    const missedMs = uptimeLeadMs - this.#uptimeLeadMs;
    if (missedMs <= UPTIME_DOUBT_MS) return;
    this.#uptimeLeadMs = uptimeLeadMs;
    this.#suspendedMs += missedMs + UPTIME_DOUBT_MS;
    this.#suspends += 1;
  }
}
