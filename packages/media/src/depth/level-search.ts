import { COARSEST_LEVEL } from "./slice-writer.js";

/** A frame aims at this share of its bytes, and is coded again if it overflows or takes under the least. */
export const FILL = { aim: 0.85, least: 0.5 } as const;
/** The size of a frame halves about every so many levels. */
const LEVELS_A_HALVING = 6;
const MAX_PASSES = 6;
/** Where no level fills a frame, the picture may take up to this many frames. */
const MAX_OVERFLOW = 4;
/** After a search that found no such level, this many frames keep its result, since each search costs time. */
const RESTING_FRAMES = 8;

export interface Pass {
  /** Its size as a share of the limit. */
  readonly fill: number;
}

interface Tried<Result> {
  readonly level: number;
  readonly result: Result;
}

/**
 * Finds about the finest level at which each frame fits, usually in one pass. Size can jump between two levels, as when
 * every block has a hole, so the search bisects once it has a level on each side.
 */
export class LevelSearch {
  #level = COARSEST_LEVEL / 2;
  #restingFrames = 0;

  /** The level at which the next frame will be tried first. */
  get level(): number {
    return this.#level;
  }

  /** Returns the chosen pass, which may overflow. */
  run<Result extends Pass>(encodeAt: (level: number) => Result): Result {
    const [leastFill, mostFill] = this.#restingFrames > 0 ? [FILL.least / 2, MAX_OVERFLOW] : [FILL.least, 1];
    this.#restingFrames = Math.max(0, this.#restingFrames - 1);
    let small: Tried<Result> | undefined;
    let large: Tried<Result> | undefined;
    for (let pass = 1, level = this.#level; ; pass++) {
      const result = encodeAt(level);
      const step = Math.round(LEVELS_A_HALVING * Math.log2(result.fill / FILL.aim));
      if (result.fill >= leastFill && result.fill <= mostFill) {
        this.#level = clamp(level + (result.fill > 1 ? 0 : Math.trunc(step / 2)));
        return result;
      }
      if (result.fill > 1) large = { level, result };
      else small = { level, result };
      const next = small && large ? (small.level + large.level) >> 1 : clamp(level + step);
      if (pass === MAX_PASSES || next === level || next === large?.level) return this.#choose(small, large);
      level = next;
    }
  }

  /** A frame that leaves the link nearly idle shows little, and gives the rate no reason to rise. */
  #choose<Result extends Pass>(small: Tried<Result> | undefined, large: Tried<Result> | undefined): Result {
    const overflows = !small || (large && small.result.fill < FILL.least / 2 && large.result.fill <= MAX_OVERFLOW);
    const { level, result } = overflows ? large! : small;
    this.#level = level;
    if (small && large) this.#restingFrames = RESTING_FRAMES;
    return result;
  }
}

function clamp(level: number): number {
  return Math.max(0, Math.min(COARSEST_LEVEL, level));
}
