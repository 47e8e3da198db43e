// How one receiver's knowledge of a robot's stop is merged with the entry that all receivers share.
//
// An entry ceases to hold a stop only through a release that was made in knowledge of it. So where two stops were given
// without knowledge of each other, neither may win, and a third replaces both.

import * as z from "zod/mini";

/** A receiver that has missed more stops than this takes the one that it holds for new, and stops the robot again. */
const KEPT_IDS = 64;

export const stopId = z.string().check(z.regex(/^[0-9a-f]{16}$/));

export const stopEntry = z.object({
  version: z.literal(1),
  stop: z.nullable(stopId),
  /** The stops that were released or replaced, oldest first. */
  ended: z.array(stopId).check(z.maxLength(KEPT_IDS)),
  /** While `stop` is null, the ids of the keys of the robot that was released. Another robot may have the same name. */
  releasedBy: z.array(z.string()).check(z.maxLength(2)),
});

export type StopEntry = z.output<typeof stopEntry>;

export const NO_STOP: StopEntry = { version: 1, stop: null, ended: [], releasedBy: [] };

export type Merge =
  /** The entry has all that is known here. */
  | { readonly type: "follow" }
  | { readonly type: "write"; readonly entry: StopEntry }
  /** Give a new stop, and merge again. */
  | { readonly type: "renew" };

/** The stops that one receiver has had for a robot, and that the entry may not have yet. */
export class StopHistory {
  /** Each was replaced by the next, or released. */
  #ids: string[] = [];
  #releasedBy: string[] | undefined;

  /** The stop that has not been released. */
  get held(): string | undefined {
    return this.#releasedBy ? undefined : this.#ids.at(-1);
  }

  has(id: string): boolean {
    return this.#ids.includes(id);
  }

  hold(id: string): void {
    this.#ids = [...this.#ids.filter((each) => each !== id), id].slice(-KEPT_IDS);
    this.#releasedBy = undefined;
  }

  release(id: string, keyIds: string[]): void {
    this.hold(id);
    this.#releasedBy = keyIds;
  }

  merge({ stop, ended }: StopEntry): Merge {
    const last = this.#ids.at(-1);
    if (last === undefined || ended.includes(last) || stop === this.held) {
      this.#ids = this.#ids.slice(-1);
      return { type: "follow" };
    }
    const isConcurrent = stop !== null && !this.has(stop);
    if (isConcurrent && this.held !== undefined) return { type: "renew" };
    const next = isConcurrent ? stop : (this.held ?? null);
    const allEnded = [...new Set([...ended, ...this.#ids])].filter((id) => id !== next).slice(-KEPT_IDS);
    return {
      type: "write",
      entry: { version: 1, stop: next, ended: allEnded, releasedBy: next ? [] : this.#releasedBy! },
    };
  }
}
