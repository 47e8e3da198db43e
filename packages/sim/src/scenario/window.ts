import type { Span } from "../link/preset.js";

/** About as many as a plot can show apart. */
const MAX_STEPS = 120;
const STEP_UNIT_MS = 500;
const PATIENCE_MS = 10_000;

/** The stretch of a run that is counted, from time 0 on, in the steps of its timeline. */
export class Window {
  readonly durationMs: number;
  readonly stepMs: number;
  readonly steps: readonly Span[];

  constructor(durationMs: number) {
    const stepMs = STEP_UNIT_MS * Math.ceil(durationMs / MAX_STEPS / STEP_UNIT_MS);
    this.durationMs = durationMs;
    this.stepMs = stepMs;
    this.steps = Array.from({ length: Math.ceil(durationMs / stepMs) }, (_, step) => ({
      atMs: step * stepMs,
      forMs: Math.min(stepMs, durationMs - step * stepMs),
    }));
  }

  /** What has no deadline is late if it has not arrived by then. */
  get patientUntilMs(): number {
    return this.durationMs + PATIENCE_MS;
  }

  has(atMs: number): boolean {
    return atMs >= 0 && atMs < this.durationMs;
  }

  stepOf(atMs: number): number {
    return Math.floor(atMs / this.stepMs);
  }

  /** A value for each step. */
  series(initial: number): number[] {
    return this.steps.map(() => initial);
  }
}
