const CAPACITY = 4096;

/** The items that changed last, in order. With it, a reader of many items need not look at each to find what is new. */
export class ChangeJournal<Item> {
  readonly #ring: Item[] = [];
  #count = 0;

  add(item: Item): void {
    this.#ring[this.#count++ % CAPACITY] = item;
  }

  /** Returns a function that gives the items changed since its last call, or `undefined` if too many were to tell. */
  reader(): () => Item[] | undefined {
    let read = this.#count;
    return () => {
      const first = read;
      read = this.#count;
      if (read - first > CAPACITY) return undefined;
      const items: Item[] = [];
      for (let serial = first; serial < read; serial++) items.push(this.#ring[serial % CAPACITY]!);
      return items;
    };
  }
}
