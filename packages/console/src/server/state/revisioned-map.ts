import { RecentMap } from "@emberlink/protocol";
import type { Changes } from "../messages.js";

/** Numbers the changes to all of the console's maps, so that one number says how up to date a viewer is. */
export class Revisions {
  #latest = 0;

  get latest(): number {
    return this.#latest;
  }

  next(): number {
    return ++this.#latest;
  }
}

/** A bounded map that can list what has changed since a revision. When full, it evicts the row that was set longest ago. */
export class RevisionedMap<Row> {
  readonly #revisions: Revisions;
  readonly #entries: RecentMap<string, { readonly key: string; readonly row: Row; readonly revision: number }>;
  #setAt = 0;
  /** A new map counts as a removal, so that a viewer drops its copy of the previous one. */
  #removedAt: number;

  constructor(revisions: Revisions, capacity: number) {
    this.#revisions = revisions;
    this.#entries = new RecentMap(capacity);
    this.#removedAt = revisions.next();
  }

  get size(): number {
    return this.#entries.size;
  }

  get(key: string): Row | undefined {
    return this.#entries.get(key)?.row;
  }

  set(key: string, row: Row): void {
    this.#setAt = this.#revisions.next();
    const { dropped } = this.#entries;
    this.#entries.set(key, { key, row, revision: this.#setAt });
    if (this.#entries.dropped > dropped) this.#removedAt = this.#setAt;
  }

  delete(key: string): void {
    if (this.#entries.delete(key)) this.#removedAt = this.#revisions.next();
  }

  /** Returns the changes that came after `revision`, to the rows that are `visible`. */
  since(revision: number, visible: (row: Row) => boolean = () => true): Changes<Row> {
    const changed = this.#setAt > revision ? this.#entries.values().filter((entry) => entry.revision > revision) : [];
    const rows = changed.filter(({ row }) => visible(row)).map(({ key, row }) => [key, row] as const);
    if (this.#removedAt <= revision) return { rows };
    return { rows, keys: this.#entries.values().flatMap(({ key, row }) => (visible(row) ? key : [])) };
  }
}
