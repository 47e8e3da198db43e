import type { EmitFinding } from "./findings.js";

/** A call that is this much later than its alarm shows that the process was not running. */
const LATE_MS = 20;
/** Shorter pauses are normal on a busy host. They are subtracted, but cause no event. */
const MIN_DROPOUT_MS = 500;
/** Most of a dropout must be certain. The time before the alarm may have been spent waiting for it. */
const MIN_CERTAIN_MS = 400;

/** A clock that stops while the robot's process is paused, so that such time does not count towards a stall. */
export class AwakeClock {
  readonly #emit: EmitFinding;
  #pausedMs = 0;
  #readAtMs: number;
  #alarmAtMs: number;

  constructor(emit: EmitFinding, nowMs: number) {
    this.#emit = emit;
    this.#readAtMs = nowMs;
    this.#alarmAtMs = nowMs;
  }

  /** When the owner must next call `read`, on the host's clock. A late call counts as a pause. */
  get alarmAtMs(): number {
    return this.#alarmAtMs;
  }

  setAlarm(awakeMs: number): void {
    this.#alarmAtMs = awakeMs + this.#pausedMs;
  }

  /** Sets the alarm, unless it is earlier already. */
  advanceAlarm(awakeMs: number): void {
    this.#alarmAtMs = Math.min(this.#alarmAtMs, awakeMs + this.#pausedMs);
  }

  read(nowMs: number): number {
    const lateMs = nowMs - Math.max(this.#alarmAtMs, this.#readAtMs);
    if (lateMs > LATE_MS) {
      // The pause may have begun at any time since the last reading, so none of that time counts.
      const durationMs = nowMs - this.#readAtMs;
      this.#pausedMs += durationMs;
      if (durationMs >= MIN_DROPOUT_MS && lateMs >= MIN_CERTAIN_MS)
        this.#emit({ type: "dropout", durationMs: Math.round(durationMs) }, this.#readAtMs);
    }
    this.#readAtMs = nowMs;
    return nowMs - this.#pausedMs;
  }
}
