/** A set that holds at least the last `capacity` keys, and at most twice as many. Each call takes constant time. */
export class RecentKeys {
  readonly #capacity: number;
  #newer = new Set<string>();
  #older = new Set<string>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  has(key: string): boolean {
    return this.#newer.has(key) || this.#older.has(key);
  }

  /** Returns whether the key is new. */
  add(key: string): boolean {
    const isNew = !this.has(key);
    if (this.#newer.size >= this.#capacity) [this.#older, this.#newer] = [this.#newer, new Set()];
    this.#newer.add(key);
    return isNew;
  }
}
