import type { AlertRow } from "../messages.js";

/** For this long after the groups have moved, a tap is probably meant for what was there before. */
export const SETTLE_MS = 600;
/** Repeats move the groups no more often than this, so that they can be read and acknowledged during a flood. */
export const REORDER_GAP_MS = 3000;
/** A group shows this many entries until it is expanded. */
export const COLLAPSED_ENTRIES = 3;

/** Among this many groups new ones come so often that they wait their turn as repeats do, and wait for a pointer. */
export const CROWD = 20;

/** Puts the group with the newest alert on top, where it can be seen, and moves the groups no more than that needs. */
export class AlertOrder {
  #keys: readonly string[] = [];
  #movedAtMs = Number.NEGATIVE_INFINITY;
  /** The newest `serial` that has been brought to the top. */
  #shown = 0;
  #reorderedAtMs = Number.NEGATIVE_INFINITY;
  /** For each of `keys`, the number of entries that it shows. */
  #heights: readonly number[] = [];

  get keys(): readonly string[] {
    return this.#keys;
  }

  settled(nowMs: number): boolean {
    return nowMs - this.#movedAtMs >= SETTLE_MS;
  }

  /** Takes the open groups, and returns whether the list must be scrolled to its top. `held` says that a pointer is in it. */
  follow(
    groups: ReadonlyMap<string, AlertRow>,
    inView: (key: string) => boolean,
    nowMs: number,
    held = false,
  ): boolean {
    const kept = this.#keys.filter((key) => groups.has(key));
    const serialOf = (key: string): number => groups.get(key)!.serial;
    // A restarted receiver numbers its alerts from the start.
    if (kept.length === 0) this.#shown = 0;
    const repeated = kept.filter((key) => serialOf(key) > this.#shown);
    const rested = nowMs - this.#reorderedAtMs >= REORDER_GAP_MS;
    const hidden = repeated.length > 0 && nowMs - this.#movedAtMs >= REORDER_GAP_MS && !repeated.every(inView);
    const crowded = kept.length >= CROWD;
    const reorder = (kept.length < groups.size || hidden) && (!crowded || (rested && !held));
    const keys = reorder ? [...groups.keys()].sort((a, b) => serialOf(b) - serialOf(a)) : kept;
    // A group that gains or loses an entry moves its own button, and the groups below it.
    const reach = crowded ? this.#keys.findLastIndex(inView) + 1 : Number.POSITIVE_INFINITY;
    const heightOf = (key: string): number => Math.min(groups.get(key)?.entries.length ?? 0, COLLAPSED_ENTRIES);
    const moved = this.#keys.slice(0, reach).some((key, i) => heightOf(key) !== this.#heights[i]);
    if (reorder || moved) this.#movedAtMs = nowMs;
    if (reorder) this.#reorderedAtMs = nowMs;
    [this.#keys, this.#heights] = [keys, keys.map(heightOf)];
    if (reorder || (repeated.length > 0 && repeated.every(inView)))
      this.#shown = keys.reduce((newest, key) => Math.max(newest, serialOf(key)), 0);
    return reorder;
  }
}
