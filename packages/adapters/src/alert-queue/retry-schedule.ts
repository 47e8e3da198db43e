/** A shorter first wait gets an alert through sooner after a glitch, and a longer cap spares a destination that is down. */
const DEFAULT_BACKOFF = { firstMs: 1000, maxMs: 60_000 } as const;
/** After this many refusals in a row the fault is hardly in the alerts, so even first tries are spaced out. */
const FREE_REFUSALS = 10;

export interface Backoff {
  readonly firstMs: number;
  readonly maxMs: number;
}

interface Refusals {
  count: number;
  dueAtMs: number;
  /** How many deliveries there had been at its last refusal. */
  deliveries: number;
  /** It was refused again after another item had been delivered, so the fault may be its own. */
  suspect: boolean;
  strikes: number;
}

/**
 * Decides which item to try next, and when. While the destination is unavailable, everything waits and keeps its order. An
 * item that is refused waits by itself, and lets the others go first. If one of those is delivered, the refusal may have
 * been an outage, so the item gets its place back once.
 */
export class RetrySchedule<Item extends object> {
  readonly #backoff: Backoff;
  readonly #refusals = new WeakMap<Item, Refusals>();
  #deliveries = 0;
  #failuresInRow = 0;
  #outagesInRow = 0;
  #nextTryAtMs = 0;
  #nextRetryAtMs = 0;

  constructor(backoff: Backoff = DEFAULT_BACKOFF) {
    this.#backoff = backoff;
  }

  /**
   * `items` are oldest first. After a refusal the newest goes first, so that a run of items that all fail slowly cannot
   * hold it up. Returns `undefined` if there are none.
   */
  next(items: Iterable<Item>): { item: Item; atMs: number } | undefined {
    let ready: Item | undefined;
    let soonest: { item: Item; atMs: number } | undefined;
    for (const item of items) {
      const refusals = this.#refusals.get(item);
      if (!refusals || !this.waitsByItself(item)) {
        ready = item;
        if (this.#failuresInRow === 0) break;
      } else if (!soonest || refusals.dueAtMs < soonest.atMs) soonest = { item, atMs: refusals.dueAtMs };
    }
    if (ready) return { item: ready, atMs: this.#nextTryAtMs };
    return soonest && { item: soonest.item, atMs: Math.max(soonest.atMs, this.#nextTryAtMs, this.#nextRetryAtMs) };
  }

  /** It was refused, and has not got its place back. */
  waitsByItself(item: Item): boolean {
    const refusals = this.#refusals.get(item);
    return refusals !== undefined && (refusals.suspect || refusals.deliveries >= this.#deliveries);
  }

  wasRefused(item: Item): boolean {
    return this.#refusals.has(item);
  }

  noteDelivery(): void {
    this.#deliveries += 1;
    this.#failuresInRow = this.#outagesInRow = this.#nextRetryAtMs = 0;
  }

  /** Nothing is tried before then. */
  pauseUntil(atMs: number): void {
    this.#nextTryAtMs = Math.max(this.#nextTryAtMs, atMs);
  }

  noteUnavailable(nowMs: number): void {
    this.pauseUntil(nowMs + this.#delayMs(++this.#outagesInRow));
  }

  /**
   * Returns the item's strikes. A refusal is a strike only if it `blamesItem`, and another item has been delivered since
   * its last one, so a destination that refuses everything gives none.
   */
  noteRefusal(item: Item, blamesItem: boolean, nowMs: number): number {
    const refusals = this.#refusals.get(item) ?? {
      count: 0,
      dueAtMs: 0,
      deliveries: this.#deliveries,
      suspect: false,
      strikes: 0,
    };
    this.#refusals.set(item, refusals);
    const passed = this.#deliveries > refusals.deliveries;
    refusals.suspect ||= passed;
    if (blamesItem && passed) refusals.strikes += 1;
    refusals.deliveries = this.#deliveries;
    refusals.dueAtMs = nowMs + this.#delayMs(++refusals.count);
    this.#outagesInRow = 0;
    this.#nextRetryAtMs = nowMs + this.#delayMs(++this.#failuresInRow);
    if (this.#failuresInRow > FREE_REFUSALS) this.pauseUntil(nowMs + this.#backoff.firstMs);
    return refusals.strikes;
  }

  #delayMs(failures: number): number {
    return Math.min(this.#backoff.maxMs, this.#backoff.firstMs * 2 ** (failures - 1));
  }
}
