import type { Key } from "@emberlink/protocol";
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
  readonly #open: (key: Uint8Array) => Each;
  /** The states by their key in hex. Only the user's own changes of key add to this map. */
  readonly #states = new Map<string, Each>();
  #moves: Promise<unknown> = Promise.resolve();

  constructor(open: (key: Uint8Array) => Each) {
    this.#open = open;
  }

  /** Throws an `EmberlinkError` if the key's folder cannot be read. */
  of(key: Uint8Array): Each {
    const id = Buffer.from(key).toString("hex");
    const state = this.#states.get(id) ?? this.#open(key);
    this.#states.set(id, state);
    return state;
  }

  /**
   * Returns the key's state, after moving into it that of `key.old`, and `earlier` if it is given. The moves are complete
   * in memory when this returns, and the disk follows. Throws as `of` does, and then changes nothing.
   */
  take(key: Key, earlier?: Each): Each {
    const [state, old] = [this.of(key), key.old && this.of(key.old)];
    const inForce = earlier?.stop.id;
    if (old) old.stop.copy = undefined;
    state.stop.copy = old?.stop;
    for (const from of new Set([old, earlier]))
      if (from && from !== state) this.#moves = Promise.all([this.#moves, from.moveTo(state)]).then(() => {});
    state.stop.save(inForce ?? state.stop.id);
    return state;
  }

  /** Resolves once all is on disk, or has failed a last time. */
  async close(): Promise<void> {
    await this.#moves;
    await Promise.all([...this.#states.values()].map((state) => state.close()));
  }
}
