import type { Capacity } from "./capacity.js";
import { bytesPerMsOf, type Ladder, rungAbove, rungWithin } from "./ladder.js";

/** A rung may take this much of the link. The rest drains what bursts and alerts leave behind. */
export const UTILISATION = 0.92;
/** How far above the present sending rate one jump may go. */
const FIRST_LEAP = 5;
const LATER_LEAP = 2.5;
/** The wait before trying a rate that has caused congestion. It doubles with each try that fails. */
const MIN_HOLD_MS = 1500;
const MAX_HOLD_MS = 24_000;
/** Congestion this soon after a step past the known limit is that step's doing. */
const BLAME_MS = 4000;
/** Between steps that no measurement vouches for. Long enough for a slowly growing queue to show. */
const CAREFUL_STEP_MS = 500;
/** Pairs can understate a link that grants airtime on demand, so a rung beyond them is tried now and then. */
const DOUBT_CAPACITY_AFTER_MS = 12_000;
const MAX_BLIND_STEP = 1.2;

export interface Conditions {
  readonly rung: number;
  readonly capacity: Capacity;
  readonly sentBytesPerMs: number;
  /** How long packets sent at this rung have been seen to meet no queue. */
  readonly calmMs: number;
}

/** Decides when to climb and how far: by jumps to what was measured, and by careful steps past what has failed. */
export class Climb {
  readonly #ladder: Ladder;
  /** Where congestion last began, and what pairs measured then. */
  #limit: { readonly bytesPerMs: number; readonly measured: number; readonly holdUntilMs: number } | undefined;
  #holdMs = MIN_HOLD_MS;
  #steppedAtMs = Number.NEGATIVE_INFINITY;
  #stepsPassed = 0;
  #leap = FIRST_LEAP;

  constructor(ladder: Ladder) {
    this.#ladder = ladder;
  }

  /** Congestion showed that the link carries only `bytesPerMs` of ours. */
  noteLimit(bytesPerMs: number, capacity: Capacity | undefined, nowMs: number): void {
    const blamed = nowMs - this.#steppedAtMs < BLAME_MS && this.#stepsPassed <= 3;
    if (blamed) this.#holdMs = Math.min(MAX_HOLD_MS, 2 * this.#holdMs);
    this.#limit = { bytesPerMs, measured: capacity?.typical ?? bytesPerMs, holdUntilMs: nowMs + this.#holdMs };
    this.#steppedAtMs = Number.NEGATIVE_INFINITY;
    this.#stepsPassed = 0;
    this.#leap = LATER_LEAP;
  }

  /** What passed for congestion was not ours. */
  forgetLimit(): void {
    this.#limit = undefined;
    this.#holdMs = MIN_HOLD_MS;
  }

  /** The rung to be on, which is never below the present one. */
  next({ rung, capacity, sentBytesPerMs, calmMs }: Conditions, nowMs: number): number {
    if (this.#limit && this.#outgrown(this.#limit, rung, capacity)) this.forgetLimit();
    const vouched = UTILISATION * Math.min(capacity.low, this.#limit?.bytesPerMs ?? Number.POSITIVE_INFINITY);
    const jump = rungWithin(this.#ladder, Math.min(vouched, this.#leap * sentBytesPerMs));
    if (jump > rung) return jump;

    const usingRung = sentBytesPerMs > 0.6 * bytesPerMsOf(rung);
    if (!usingRung || calmMs < CAREFUL_STEP_MS || nowMs < (this.#limit?.holdUntilMs ?? 0)) return rung;
    const step = rungAbove(this.#ladder, rung, 1);
    const plausible = bytesPerMsOf(step) <= UTILISATION * capacity.high;
    const blind = step <= MAX_BLIND_STEP * rung && calmMs > Math.max(DOUBT_CAPACITY_AFTER_MS, 2 * this.#holdMs);
    if (step === rung || !(plausible || blind)) return rung;
    this.#steppedAtMs = nowMs;
    this.#stepsPassed += 1;
    return step;
  }

  /** The link has changed since the limit was found: it has carried well past it, or it measures much faster. */
  #outgrown(limit: { bytesPerMs: number; measured: number }, rung: number, capacity: Capacity): boolean {
    return (
      bytesPerMsOf(rung) > 1.5 * limit.bytesPerMs || capacity.low > 1.5 * Math.max(limit.measured, limit.bytesPerMs)
    );
  }
}
