import type { Key } from "@emberlink/protocol";
import { idOfKey } from "./location.js";
import type { StoredStop } from "./stored-stop.js";

interface State<Self> {
  readonly stop: StoredStop;
  moveTo(other: Self): Promise<void>;
  close(): Promise<void>;
}

/**
 * The state of each key that an end has used in this run. A key always gets the same object, so a folder has one
 * writer.
 */
export class StatesByKey<Each extends State<Each>> {
  readonly #open: (keyId: string) => Each;
  /** The states by their key's id. Only the user's own changes of key add to this map. */
  readonly #states = new Map<string, Each>();
  #moves: Promise<unknown> = Promise.resolve();

  constructor(open: (keyId: string) => Each) {
    this.#open = open;
  }

  /** Throws an `EmberlinkError` if the key's folder cannot be read. */
  of(key: Uint8Array): Each {
    return this.#withId(idOfKey(key));
  }

  /** Returns the states of the keys that `key` replaces, newest first. Throws as `of` does. */
  formerOf(key: Key): Each[] {
    const ids = [...(key.old ? [idOfKey(key.old)] : []), ...(key.formerIds ?? [])];
    return ids.filter((id) => id !== idOfKey(key)).map((id) => this.#withId(id));
  }

  /**
   * Returns the key's state, after moving into it those of the keys that it replaces, and `earlier` if it is given. The
   * moves are complete in memory when this returns, and the disk follows. Throws as `of` does, and then changes nothing.
   */
  take(key: Key, earlier?: Each): Each {
    const [state, former] = [this.of(key), this.formerOf(key)];
    const all = [...new Set([earlier ?? [], former, state].flat() as Each[])];
    for (const { stop } of all) stop.copies = [];
    state.stop.copies = former.map(({ stop }) => stop);
    state.stop.save(all.find(({ stop }) => stop.id !== undefined)?.stop.id);
    for (const from of all)
      if (from !== state) this.#moves = Promise.all([this.#moves, from.moveTo(state)]).then(() => {});
    return state;
  }

  /** Resolves once all is on disk, or has failed a last time. */
  async close(): Promise<void> {
    await this.#moves;
    await Promise.all([...this.#states.values()].map((state) => state.close()));
  }

  #withId(id: string): Each {
    const state = this.#states.get(id) ?? this.#open(id);
    this.#states.set(id, state);
    return state;
  }
}
