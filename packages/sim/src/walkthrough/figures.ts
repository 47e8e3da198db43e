import { FIRE_PLACE, type Point } from "./building.js";
import { mix, smoothNoise } from "./noise.js";
import { personPlace } from "./route.js";

/** A flat shape that stands on the floor and always faces the camera. */
export interface Figure {
  readonly place: Point;
  readonly halfWidthMetres: number;
  readonly heightMetres: number;
  /** The temperature seen at a point of the shape, given what lies behind it and how wide a pixel is there. */
  celsius(across: number, up: number, behindCelsius: number, pixelMetres: number): number;
}

/** A line with a thickness, in metres across and up. */
type Limb = readonly [x0: number, y0: number, x1: number, y1: number, radius: number, celsius: number];

export function person(seconds: number): Figure {
  const stride = Math.sin(5 * seconds);
  const wave = Math.sin(6.5 * seconds);
  // Later limbs cover earlier ones. Bare skin is warmer than clothes.
  const limbs: readonly Limb[] = [
    [-0.09, 0.9, -0.14, 0.08 + 0.16 * Math.max(0, stride), 0.08, 31.5],
    [0.09, 0.9, 0.14, 0.08 + 0.16 * Math.max(0, -stride), 0.08, 31.5],
    [-0.2, 1.37, -0.33 - 0.04 * stride, 0.85, 0.052, 33.5],
    [0.18, 1.37, 0.42, 1.4, 0.055, 33],
    [0.42, 1.4, 0.48 + 0.13 * wave, 1.72, 0.05, 34.2],
    [0, 1.28, 0, 0.98, 0.175, 33],
    [0, 1.66, 0, 1.59, 0.1, 34.8],
  ];
  return {
    place: personPlace(seconds),
    halfWidthMetres: 0.72,
    heightMetres: 1.85,
    celsius(across, up, behindCelsius, pixelMetres) {
      let seen = behindCelsius;
      for (const limb of limbs) {
        const cover = 0.5 + depthInside(limb, across, up) / pixelMetres;
        if (cover > 0) seen = mix(seen, limb[5], Math.min(1, cover));
      }
      return seen;
    },
  };
}

function depthInside(limb: Limb, across: number, up: number): number {
  const dx = limb[2] - limb[0];
  const dy = limb[3] - limb[1];
  const x = across - limb[0];
  const y = up - limb[1];
  const nearest = Math.max(0, Math.min(1, (x * dx + y * dy) / (dx * dx + dy * dy)));
  return limb[4] - Math.sqrt((x - nearest * dx) ** 2 + (y - nearest * dy) ** 2);
}

/** Sixteen bits of centikelvin end at 382 °C. */
const FIRE_CORE_CELSIUS = 370;

export function fire(seconds: number, seed: number): Figure {
  const coreCelsius = FIRE_CORE_CELSIUS - 50 * smoothNoise(4 * seconds, 0, seed);
  return {
    place: FIRE_PLACE,
    halfWidthMetres: 0.8,
    heightMetres: 2,
    celsius(across, up, behindCelsius) {
      const lean = 0.35 * up * (smoothNoise(1.5 * up - 3 * seconds, 7, seed) - 0.5);
      const tongues = smoothNoise(6 * across, 2.2 * up - 5 * seconds, seed);
      const heat = 1 - ((across - lean) / 0.56) ** 2 - up * (0.5 + 0.65 * tongues);
      return heat > 0 ? mix(behindCelsius, coreCelsius, Math.min(1, 1.2 * heat)) : behindCelsius;
    },
  };
}
