import { randomBytes } from "node:crypto";
import { Clock, monotonicMs } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";

/** It bounds what two hosts' clocks can drift apart in `afterMs` to a few milliseconds. */
const MAX_AFTER_MS = 10_000;
const STAMP = /^([0-9a-f]{16})-(\d{1,15})$/;

/**
 * A request may have waited in NATS for any time, and its sender shares no clock with the receiver. So each reply has a
 * reading of the receiver's clock, and a request that quotes one was made after that reading.
 */
export class Stamps {
  /** A stamp of another receiver, or of another run, proves nothing. */
  readonly #run = randomBytes(8).toString("hex");
  readonly #clock = new Clock();

  issue(): string {
    return `${this.#run}-${Math.floor(this.#clock.now())}`;
  }

  /**
   * Returns the earliest time, on the monotonic clock, at which a request can have been made `afterMs` after its
   * sender received `stamp`. Throws an `EmberlinkError` if they prove nothing.
   */
  earliestMs(stamp: unknown, afterMs: unknown = 0): number {
    const [, run, issuedAtMs] = (typeof stamp === "string" && STAMP.exec(stamp)) || [];
    if (run === undefined)
      throw new EmberlinkError("bad_input", `"stamp" must be that of a recent reply, such as to "ping"`);
    if (run !== this.#run)
      throw new EmberlinkError("stale_stamp", "the stamp is from another receiver or an earlier run; use this reply's");
    if (!(typeof afterMs === "number" && afterMs >= 0 && afterMs <= MAX_AFTER_MS))
      throw new EmberlinkError("bad_input", `"afterMs" must be a number from 0 to ${MAX_AFTER_MS}`);
    const ageMs = this.#clock.now() - Number(issuedAtMs) - afterMs;
    if (ageMs < 0) throw new EmberlinkError("bad_input", `"afterMs" is more than the time since the stamp was issued`);
    return monotonicMs() - ageMs;
  }
}
