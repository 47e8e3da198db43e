import type { Feedback, Outcome } from "../control/feedback.js";
import { STRIP_WIRE_BYTES } from "../control/ladder.js";
import { REPORT_INTERVAL_MS } from "../wire/constants.js";
import { type Report, TICK_MS } from "../wire/records.js";

/** Hears what became of a record. One that was given up for lost may still be heard to have arrived. */
export type Receipt = (arrived: boolean, timing?: Timing) => void;

/** Of a packet that arrived. */
export interface Timing {
  /** On the receiver's clock. */
  readonly arrivedAt: number;
  readonly reportedAtMs: number;
}

/** Well above a second of the highest rung. */
const CAPACITY = 8192;
const MAX_REORDER_MS = 2 * REPORT_INTERVAL_MS;

interface Entry {
  readonly number: number;
  readonly sentAtMs: number;
  readonly wireBytes: number;
  readonly receipts: readonly Receipt[];
  /** "written off" is given up for a reason that says nothing about the link's loss. */
  fate: "flying" | "arrived" | "lost" | "written off";
}

/** The packets of one connection whose fate a report may still tell. */
export class SentLog {
  /** Consecutive packet numbers, oldest first. */
  readonly #entries: Entry[] = [];
  #end = 0;
  #flyingBytes = 0;
  /** How long a gap must stay open to count as a loss. It grows when the link is seen to reorder. */
  #reorderMs = 0;

  /** When the oldest unreported packet left. `undefined` unless more than heartbeats is in flight. */
  get flightSinceMs(): number | undefined {
    if (this.#flyingBytes < STRIP_WIRE_BYTES) return undefined;
    return this.#entries.find((entry) => entry.fate === "flying")?.sentAtMs;
  }

  add(number: number, wireBytes: number, receipts: readonly Receipt[], nowMs: number): void {
    this.#entries.push({ number, sentAtMs: nowMs, wireBytes, receipts, fate: "flying" });
    this.#end = number + 1;
    this.#flyingBytes += wireBytes;
    this.#forgetBefore(this.#end - CAPACITY);
  }

  /** Stops waiting for everything in flight, as after an outage. */
  writeOff(): void {
    for (const entry of this.#entries) if (entry.fate === "flying") this.#settle(entry, "written off");
  }

  handleReport({ sentAt, end, heldTicks }: Report, nowMs: number): Feedback {
    const outcomes: Outcome[] = [];
    const feedback = { outcomes, returnDelayMs: nowMs - sentAt };
    if (end > this.#end) return feedback;
    this.#forgetBefore(end - heldTicks.length);

    this.#reorderMs = Math.min(MAX_REORDER_MS, Math.max(this.#reorderMs, worstReorderMs(heldTicks)));

    const first = this.#entries[0]?.number ?? end;
    let overtakenMs = 0;
    for (let number = end - 1; number >= first; number--) {
      const entry = this.#entries[number - first]!;
      const { sentAtMs, wireBytes, fate } = entry;
      const ticks = heldTicks[end - 1 - number];
      if (ticks === undefined) {
        if (fate !== "flying" || overtakenMs < this.#reorderMs) continue;
        outcomes.push({ number, sentAtMs, wireBytes, arrivedAt: undefined });
        this.#settle(entry, "lost");
        continue;
      }
      const heldMs = ticks * TICK_MS;
      overtakenMs = Math.max(overtakenMs, heldMs);
      if (fate === "flying") outcomes.push({ number, sentAtMs, wireBytes, arrivedAt: sentAt - heldMs });
      if (fate !== "arrived") this.#settle(entry, "arrived", { arrivedAt: sentAt - heldMs, reportedAtMs: nowMs });
    }
    outcomes.reverse();
    return feedback;
  }

  #forgetBefore(number: number): void {
    const count = number - (this.#entries[0]?.number ?? number);
    for (const entry of this.#entries.splice(0, count)) if (entry.fate === "flying") this.#settle(entry, "written off");
  }

  #settle(entry: Entry, fate: Exclude<Entry["fate"], "flying">, timing?: Timing): void {
    if (entry.fate === "flying") this.#flyingBytes -= entry.wireBytes;
    entry.fate = fate;
    for (const receipt of entry.receipts) receipt(fate === "arrived", timing);
  }
}

/** The longest by which a packet in a report arrived after one that was sent later. */
function worstReorderMs(heldTicks: Report["heldTicks"]): number {
  let [longestHeld, worst] = [Number.NEGATIVE_INFINITY, 0];
  for (const ticks of heldTicks) {
    if (ticks === undefined) continue;
    worst = Math.max(worst, longestHeld - ticks);
    longestHeld = Math.max(longestHeld, ticks);
  }
  return worst * TICK_MS;
}
