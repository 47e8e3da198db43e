import type { Size } from "../../frame/frame.js";

/** The most that a shown distance may differ from a true reading: noise that is ignored, and the coarsest rounding. */
export function toleranceMm(mm: number): number {
  return Math.max(21, 0.042 * mm);
}

/** Counts of pixels. */
export interface Faults {
  pixels: number;
  readings: number;
  /** It had no reading, and shows one. */
  invented: number;
  /** It shows a distance that no reading of its block is near, as a pixel between two surfaces does. */
  falseSurface: number;
  /** It shows a distance beyond its own reading. */
  tooFar: number;
  /** It had a reading, and shows none. */
  dropped: number;
  /** The relative error of each pixel that had a reading and shows one, in steps of 0.1%. */
  readonly errors: Float64Array;
}

/** Compares a picture with the truth in square blocks. `truthAt` returns the frame whose date a pixel carries. */
export function countFaults(
  { width, height }: Size,
  side: number,
  shown: Uint16Array,
  truthAt: (x: number, y: number) => Uint16Array | undefined,
): Faults {
  const errors = new Float64Array(1001);
  const faults = { pixels: 0, readings: 0, invented: 0, falseSurface: 0, tooFar: 0, dropped: 0, errors };
  for (let top = 0; top < height; top += side) {
    for (let left = 0; left < width; left += side) {
      const pairs: [truth: number, value: number][] = [];
      for (let y = top; y < Math.min(height, top + side); y++) {
        for (let x = left; x < Math.min(width, left + side); x++) {
          const truth = truthAt(x, y);
          if (truth) pairs.push([truth[y * width + x]!, shown[y * width + x]!]);
        }
      }
      addBlock(faults, pairs);
    }
  }
  return faults;
}

function addBlock(faults: Faults, pairs: readonly (readonly [truth: number, value: number])[]): void {
  const near = (mm: number, value: number): boolean => mm > 0 && Math.abs(value - mm) <= toleranceMm(mm);
  const real = new Map<number, boolean>();
  for (const [truth, value] of pairs) {
    faults.pixels += 1;
    if (truth > 0) faults.readings += 1;
    if (truth === 0 && value > 0) faults.invented += 1;
    if (truth > 0 && value === 0) faults.dropped += 1;
    if (truth === 0 || value === 0) continue;
    faults.errors[Math.min(1000, Math.round((1000 * Math.abs(value - truth)) / truth))]! += 1;
    if (near(truth, value)) continue;
    if (value > truth) faults.tooFar += 1;
    if (!real.has(value))
      real.set(
        value,
        pairs.some(([mm]) => near(mm, value)),
      );
    if (!real.get(value)) faults.falseSurface += 1;
  }
}
