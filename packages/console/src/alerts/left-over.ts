import type { AlertRow, StillRow } from "../messages.js";
import type { Mirror } from "../mirror.js";
import { Stored } from "../stored.js";

const MAX_LINES = 1024;

export interface AlertLine {
  readonly key: string;
  readonly alert: AlertRow;
  readonly still: StillRow | undefined;
}

export function linesOf({ alerts, stills }: Mirror): AlertLine[] {
  return [...alerts].map(([key, alert]) => ({ key, alert, still: stills.get(key) }));
}

/** What a page leaves for the next in its tab. The stills would not fit. */
interface Saved {
  readonly run: string;
  /** How far the wall clock was ahead of that run's. */
  readonly wallLeadMs: number;
  readonly open: readonly AlertRow[];
  readonly leftOver: readonly AlertRow[];
}

/** Alerts that nobody had acknowledged when their receiver ended. The next run knows nothing of them, so the page keeps them. */
export class AlertsLeftOver {
  readonly #saved = new Stored<Saved | null>("session", "alerts", null);
  #lines: AlertLine[] = [];
  #added = 0;

  get lines(): readonly AlertLine[] {
    return this.#lines;
  }

  /** `shiftMs` is how far the new run's clock is ahead of the old one's. */
  keep(mirror: Mirror, shiftMs: number): void {
    this.#set([...this.#lines, ...linesOf(mirror)], shiftMs);
  }

  /** Call as the page goes. `nowMs` is on the clock of `run`, as in `restore`. */
  save(run: string, { alerts }: Mirror, nowMs: number): void {
    const leftOver = this.#lines.map(({ alert }) => alert);
    this.#saved.set({ run, wallLeadMs: Date.now() - nowMs, open: [...alerts.values()], leftOver });
  }

  restore(run: string, nowMs: number): void {
    const saved = this.#saved.value;
    if (!saved) return;
    this.#saved.set(null);
    const alerts = [...saved.leftOver, ...(saved.run === run ? [] : saved.open)];
    this.#set(
      alerts.map((alert) => ({ alert, still: undefined })),
      saved.wallLeadMs - (Date.now() - nowMs),
    );
  }

  /** Tells whether it was one of these. */
  acknowledge(key: string): boolean {
    const before = this.#lines.length;
    this.#lines = this.#lines.filter((line) => line.key !== key);
    return this.#lines.length < before;
  }

  #set(lines: readonly Omit<AlertLine, "key">[], shiftMs: number): void {
    this.#lines = lines.slice(-MAX_LINES).map(({ alert, still }) => ({
      key: `left over ${++this.#added}`,
      alert: { ...alert, atMs: alert.atMs + shiftMs, firstAtMs: alert.firstAtMs + shiftMs },
      still: still && { ...still, atMs: still.atMs + shiftMs },
    }));
  }
}
