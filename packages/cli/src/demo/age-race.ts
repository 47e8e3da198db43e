import type { BothMs, DemoState } from "./panel-state.js";

const SPAN_MS = 30_000;
const SLOTS = 120;
/** As the benchmarks have it. */
const RECOVERED_MS = 1000;

type Side = keyof BothMs;

function forBoth(value: (side: Side) => number | null): BothMs {
  return { emberlink: value("emberlink"), tcp: value("tcp") };
}

/** Keeps the two pictures' ages side by side: their recent past, and how soon each came back from a cut. */
export class AgeRace {
  readonly #agesMs: BothMs[] = [];
  #slot: number | undefined;
  #restoredAtMs = 0;
  #recoveryMs: BothMs | null = null;

  get state(): Pick<DemoState, "history" | "recoveryMs"> {
    return { history: { spanMs: SPAN_MS, capacity: SLOTS, agesMs: this.#agesMs }, recoveryMs: this.#recoveryMs };
  }

  noteCut(cut: boolean, nowMs: number): void {
    this.#restoredAtMs = nowMs;
    this.#recoveryMs = cut ? null : forBoth(() => null);
  }

  /** A recovery on one link says nothing of the next. */
  noteSwitch(): void {
    this.#recoveryMs = null;
  }

  noteAges(agesMs: BothMs, nowMs: number): void {
    const slot = Math.floor((nowMs * SLOTS) / SPAN_MS);
    const earlier = slot === this.#slot ? this.#agesMs.pop() : undefined;
    // Slots in which this process did not run stay empty, so that the rest keep their places in time.
    const skipped = Math.min(SLOTS, slot - (this.#slot ?? slot) - 1);
    for (let i = 0; i < skipped; i++) this.#agesMs.push(forBoth(() => null));
    this.#agesMs.push(forBoth((side) => agesMs[side] && Math.round(Math.max(agesMs[side], earlier?.[side] ?? 0))));
    this.#agesMs.splice(0, this.#agesMs.length - SLOTS);
    this.#slot = slot;

    const recoveryMs = this.#recoveryMs;
    if (!recoveryMs) return;
    const sinceMs = Math.round(nowMs - this.#restoredAtMs);
    const fresh = (side: Side): boolean => (agesMs[side] ?? RECOVERED_MS) < RECOVERED_MS;
    this.#recoveryMs = forBoth((side) => recoveryMs[side] ?? (fresh(side) ? sinceMs : null));
  }
}
