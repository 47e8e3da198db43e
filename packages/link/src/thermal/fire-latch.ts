import type { Frame } from "@emberlink/codec";
import type { Peak } from "./peak-hold.js";

/** A fire flickers about the threshold, so it counts as gone only after frames have shown none for this long. */
const REARM_MS = 2000;
/** A fire that is coming into view changes fastest, so nothing counts as a second one this soon after an alert. */
const HOLD_OFF_MS = 5000;
/** The known spot's heat is its greatest in the last one or two of these, which spans any flicker. */
const MEMORY_MS = 5000;
/** A second fire is this many times as far above the threshold as the known spot. Less lets flicker through. */
const HOTTER_RATIO = 3;
/** And this share of the threshold besides, since a ratio of two small excesses is noise. It is 16 °C at 50 °C. */
const HOTTER_MARGIN = 0.05;
/** Peaks closer than this share of the frame's longer side are taken for one thing. */
const APART = 1 / 8;

type Place = Pick<Peak, "x" | "y">;

/**
 * Decides which hot frames are news. It follows the spot that the last alert told of, so that a fire stays one alert
 * however it grows or moves, while a stuck pixel or a radiator does not hide a much hotter thing elsewhere.
 */
export class FireLatch {
  readonly #threshold: number;
  #spot: Place | undefined;
  #toldAtMs = 0;
  #coolSinceMs: number | undefined;
  /** How far the spot is above the threshold: when last seen, and at most in this period and the one before. */
  #excess = { last: 0, current: 0, previous: 0, sinceMs: 0 };

  constructor(threshold: number) {
    this.#threshold = threshold;
  }

  /** Takes every frame, which is gray or gray16le. What is news stays so until `told` is called. */
  isNews(frame: Frame, peak: Peak): boolean {
    const { atMs } = peak;
    const excess = peak.value - this.#threshold;
    if (excess <= 0) {
      this.#coolSinceMs ??= atMs;
      return false;
    }
    // Judged here and not on a cool frame, since a still scene gives only one of those.
    if (atMs - (this.#coolSinceMs ?? atMs) >= REARM_MS) this.#spot = undefined;
    this.#coolSinceMs = undefined;
    const spot = this.#spot;
    if (!spot) return true;

    const known = Math.max(this.#recentExcess(atMs), this.#excessAt(frame, spot));
    const apart = Math.hypot(peak.x - spot.x, peak.y - spot.y) > APART * Math.max(frame.width, frame.height);
    const hotter = excess > HOTTER_RATIO * known + HOTTER_MARGIN * this.#threshold;
    if (apart && hotter && atMs - this.#toldAtMs >= HOLD_OFF_MS) return true;

    // Staying with a spot that is still there lets a second fire be noticed however slowly it grows.
    const stays = apart && this.#excessAt(frame, spot) > 0 && this.#coolBetween(frame, spot, peak);
    this.#spot = stays ? spot : peak;
    this.#excess.last = this.#excessAt(frame, this.#spot);
    this.#excess.current = Math.max(this.#excess.current, this.#excess.last);
    return false;
  }

  told(peak: Peak): void {
    const excess = peak.value - this.#threshold;
    this.#spot = peak;
    this.#toldAtMs = peak.atMs;
    this.#excess = { last: excess, current: excess, previous: excess, sinceMs: peak.atMs };
  }

  #recentExcess(atMs: number): number {
    const { last, current, sinceMs } = this.#excess;
    if (atMs - sinceMs >= MEMORY_MS) {
      this.#excess = { last, current: last, previous: atMs - sinceMs < 2 * MEMORY_MS ? current : last, sinceMs: atMs };
    }
    return Math.max(this.#excess.current, this.#excess.previous);
  }

  #coolBetween(frame: Frame, from: Place, to: Place): boolean {
    const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
    for (let step = 1; step < steps; step++) {
      const x = Math.round(from.x + ((to.x - from.x) * step) / steps);
      const y = Math.round(from.y + ((to.y - from.y) * step) / steps);
      if (this.#excessAt(frame, { x, y }) <= 0) return true;
    }
    return false;
  }

  #excessAt({ width, height, pixelFormat, data }: Frame, { x, y }: Place): number {
    // The frames may have shrunk since the spot was seen.
    if (x >= width || y >= height) return 0;
    const pixel = y * width + x;
    const value = pixelFormat === "gray" ? data[pixel]! : data[2 * pixel]! | (data[2 * pixel + 1]! << 8);
    return value - this.#threshold;
  }
}
