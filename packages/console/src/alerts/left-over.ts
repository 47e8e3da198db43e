import type { AlertRow, StillRow } from "../messages.js";
import type { Mirror } from "../mirror.js";

const MAX_LINES = 1024;

export interface AlertLine {
  readonly key: string;
  readonly alert: AlertRow;
  readonly still: StillRow | undefined;
}

export function linesOf({ alerts, stills }: Mirror): AlertLine[] {
  return [...alerts].map(([key, alert]) => ({ key, alert, still: stills.get(key) }));
}

/** Alerts that nobody had acknowledged when their receiver ended. The next run knows nothing of them, so the page keeps them. */
export class AlertsLeftOver {
  #lines: AlertLine[] = [];
  #runs = 0;

  get lines(): readonly AlertLine[] {
    return this.#lines;
  }

  /** `shiftMs` is how far the new run's clock is ahead of the old one's. */
  keep(mirror: Mirror, shiftMs: number): void {
    this.#runs += 1;
    const ended = linesOf(mirror).map((line) => ({ ...line, key: `${this.#runs}/${line.key}` }));
    this.#lines = [...this.#lines, ...ended].slice(-MAX_LINES).map(({ key, alert, still }) => ({
      key,
      alert: { ...alert, atMs: alert.atMs + shiftMs, firstAtMs: alert.firstAtMs + shiftMs },
      still: still && { ...still, atMs: still.atMs + shiftMs },
    }));
  }

  /** Tells whether it was one of these. */
  acknowledge(key: string): boolean {
    const before = this.#lines.length;
    this.#lines = this.#lines.filter((line) => line.key !== key);
    return this.#lines.length < before;
  }
}
