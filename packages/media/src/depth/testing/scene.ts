import type { Frame, Size } from "../../frame/frame.js";

export interface SceneOptions {
  /** The standard deviation of a reading at 1 m. It grows with the square of the range, as a stereo camera's does. */
  readonly noiseMm?: number;
  /** The share of pixels that lose their reading at random in each frame. */
  readonly dropouts?: number;
}

const [CAMERA_HEIGHT_M, WALL_M, MAX_RANGE_M, BASELINE_M] = [0.5, 2, 8, 0.05];
/** Boxes and thin poles stand along a corridor, and repeat. Each is its left edge, width, height and place, in metres. */
const OBSTACLES = [
  [-1.3, 0.7, 0.8, 1],
  [0.35, 0.03, 2, 2],
  [0.7, 0.5, 1.7, 3.5],
  [-0.6, 0.3, 0.3, 4.5],
  [-0.35, 0.05, 2, 6],
  [0.9, 0.9, 0.6, 7],
] as const;

/**
 * What a stereo camera sees after driving `travelM` down a corridor. It has no reading beyond 8 m, or in the shadow to
 * the left of each obstacle.
 */
export function corridor({ width, height }: Size, travelM: number, seed: number, options: SceneOptions = {}): Frame {
  const { noiseMm = 0, dropouts = 0 } = options;
  const focal = 0.8 * width;
  const metres = new Float32Array(width * height);
  const centre = width / 2 + 0.05 * width * Math.sin(travelM);
  for (let y = 0; y < height; y++) {
    const floor = y > height / 2 ? (CAMERA_HEIGHT_M * focal) / (y - height / 2) : Number.POSITIVE_INFINITY;
    for (let x = 0; x < width; x++) metres[y * width + x] = Math.min(floor, (WALL_M * focal) / Math.abs(x - centre));
  }
  const rangeOf = (place: number): number => 0.4 + ((((place - travelM) % MAX_RANGE_M) + MAX_RANGE_M) % MAX_RANGE_M);
  for (const [left, wide, tall, place] of OBSTACLES.toSorted((a, b) => rangeOf(b[3]) - rangeOf(a[3]))) {
    const range = rangeOf(place);
    const column = (m: number): number => Math.max(0, Math.min(width, Math.round(centre + (m * focal) / range)));
    const row = (m: number): number =>
      Math.max(0, Math.min(height, Math.round(height / 2 + ((CAMERA_HEIGHT_M - m) * focal) / range)));
    for (let y = row(tall); y < row(0); y++) {
      metres.fill(0, y * width + column(left - BASELINE_M), y * width + column(left));
      metres.fill(range, y * width + column(left), y * width + column(left + wide));
    }
  }
  let state = seed;
  const random = (): number => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    return (state >>> 8) / 2 ** 24;
  };
  const mm = new Uint16Array(metres.length);
  for (let i = 0; i < mm.length; i++) {
    const range = metres[i]!;
    const noise = 2 * (random() + random() + random() - 1.5) * noiseMm * range ** 2;
    if (range <= MAX_RANGE_M && random() >= dropouts) mm[i] = Math.round(1000 * range + noise);
  }
  return { width, height, pixelFormat: "gray16le", data: new Uint8Array(mm.buffer) };
}
