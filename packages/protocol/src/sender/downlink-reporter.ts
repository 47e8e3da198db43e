import { ArrivalLog } from "../receiver/arrival-log.js";
import type { Outgoing } from "./outgoing.js";

/** After this long unasked, what arrived meanwhile is of no interest to the site. */
const IDLE_MS = 1000;

/** Reports the site's packets as the site reports ours, but only when asked: the uplink has better uses. */
export class DownlinkReporter {
  readonly #log = new ArrivalLog();
  readonly #startMs: number;
  #askedAtMs = Number.NEGATIVE_INFINITY;
  #owed = false;

  /** `startMs` is the zero of the connection's clock. */
  constructor(startMs: number) {
    this.#startMs = startMs;
  }

  get dueAtMs(): number {
    return this.#owed ? this.#startMs + this.#log.dueAt : Number.POSITIVE_INFINITY;
  }

  record(number: number, asked: boolean, nowMs: number): void {
    if (asked && nowMs - this.#askedAtMs > IDLE_MS) this.#log.skipTo(number);
    if (asked) [this.#owed, this.#askedAtMs] = [true, nowMs];
    this.#log.record(number, nowMs - this.#startMs);
  }

  /** Call first, while there is room. */
  fill(outgoing: Outgoing, nowMs: number): void {
    if (!this.#owed) return;
    this.#owed = false;
    outgoing.add({ type: "report", ...this.#log.takeReport(nowMs - this.#startMs) });
  }
}
