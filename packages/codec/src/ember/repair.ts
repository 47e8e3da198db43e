import { recover } from "./erasure-code.js";
import { MAX_GROUP, type Parity } from "./packet.js";

/** Groups are kept for this many strips, far longer than a sender waits before it gives a packet up. */
const HELD_STRIPS = 1024;
const MAX_GROUPS = 64;

interface Group {
  readonly stripCount: number;
  readonly rows: Map<number, Uint8Array>;
}

/** Holds the latest payloads and parity, and rebuilds the strips that were lost among them. */
export class Repair {
  readonly #held: ({ readonly sequence: number; readonly payload: Uint8Array } | undefined)[] = [];
  /** By first sequence number, oldest first. */
  readonly #groups = new Map<number, Group>();

  addStrip(sequence: number, payload: Uint8Array): void {
    this.#held[sequence % HELD_STRIPS] = { sequence, payload };
  }

  addParity({ sequence, stripCount, index, body }: Parity): void {
    const group = this.#groups.get(sequence) ?? { stripCount, rows: new Map() };
    group.rows.set(index, body);
    this.#groups.set(sequence, group);
    if (this.#groups.size > MAX_GROUPS) this.#groups.delete(this.#groups.keys().next().value!);
  }

  /** The payloads that can now be rebuilt in the group that holds `sequence`. `undefined` if its parity is wrong. */
  rebuild(sequence: number): Uint8Array[] | undefined {
    let first = sequence;
    while (first > sequence - MAX_GROUP && !this.#groups.has(first)) first--;
    const group = this.#groups.get(first);
    if (!group || sequence >= first + group.stripCount) return [];
    const payloads = Array.from({ length: group.stripCount }, (_, i) => {
      const held = this.#held[(first + i) % HELD_STRIPS];
      return held?.sequence === first + i ? held.payload : undefined;
    });
    const missing = payloads.filter((payload) => !payload).length;
    return missing === 0 || missing > group.rows.size ? [] : recover(payloads, group.rows);
  }
}
