import { REORDER_GAP_MS, SETTLE_MS } from "../alerts/alert-order.js";

interface Named {
  readonly name: string;
}

export interface Restraint {
  /** A pointer is at work in the list. */
  readonly held: boolean;
  /** The list is so long that it would otherwise move all the time. */
  readonly paced: boolean;
}

/** Keeps a list's items in their places while they may be about to be pressed. What they show is always the newest. */
export class SteadyOrder {
  #names: readonly string[] = [];
  /** The order before the last move. */
  #earlier: readonly string[] = [];
  #movedAtMs = Number.NEGATIVE_INFINITY;

  /** While the order is kept, new items go last, and one that has gone leaves `undefined` in its place. */
  follow<Item extends Named>(items: readonly Item[], { held, paced }: Restraint, nowMs: number): (Item | undefined)[] {
    const names = this.#names;
    if (items.length === names.length && items.every(({ name }, i) => name === names[i])) return [...items];
    if (names.length === 0 || !(held || (paced && nowMs - this.#movedAtMs < REORDER_GAP_MS))) {
      [this.#earlier, this.#names, this.#movedAtMs] = [names, items.map(({ name }) => name), nowMs];
      return [...items];
    }
    const places = new Map<string, Item | undefined>(names.map((name) => [name, undefined]));
    for (const item of items) places.set(item.name, item);
    this.#names = [...places.keys()];
    return [...places.values()];
  }

  /** Whether the item at `index` has only just taken another's place, so that a tap on it was meant for that one. */
  hasJustMoved(index: number, nowMs: number): boolean {
    const earlier = this.#earlier[index];
    return nowMs - this.#movedAtMs < SETTLE_MS && earlier !== undefined && earlier !== this.#names[index];
  }
}
