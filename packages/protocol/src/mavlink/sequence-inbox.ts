import type { Run } from "../wire/mavlink-records.js";
import type { MavFrame } from "./frame.js";

/** Hands over the reliable frames of one run of a robot, each once and in order. */
export class SequenceInbox {
  /** By number: those behind a gap. The limit on a run's lead bounds them. */
  readonly #held = new Map<number, readonly MavFrame[]>();
  #next = 0;

  /** Gives the frames that are now in turn. */
  add({ number, lead, frames }: Run): MavFrame[] {
    if (number - lead > this.#next) {
      // Another receiver has had those.
      this.#next = number - lead;
      for (const held of this.#held.keys()) if (held < this.#next) this.#held.delete(held);
    }
    if (number >= this.#next) this.#held.set(number, frames);
    const ready: MavFrame[] = [];
    for (let run = this.#held.get(this.#next); run; run = this.#held.get(this.#next)) {
      ready.push(...run);
      this.#held.delete(this.#next++);
    }
    return ready;
  }
}
