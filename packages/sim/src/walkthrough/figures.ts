import { FIRE_PLACE, type Point } from "./building.js";
import { mix, smoothNoise } from "./noise.js";
import { personPlace } from "./route.js";

/** A flat shape that always faces the camera. Its bounds are in metres, across from its place and up from the floor. */
export interface Figure {
  readonly place: Point;
  readonly left: number;
  readonly right: number;
  readonly bottom: number;
  readonly top: number;
  /** The temperature seen at a point of the shape, given what lies behind it and how wide a pixel is there. */
  celsius(across: number, up: number, behindCelsius: number, pixelMetres: number): number;
}

/** Someone who walks and waves, limb by limb from back to front. Bare skin is warmer than clothes. */
export function person(seconds: number): Figure[] {
  const place = personPlace(seconds);
  const stride = Math.sin(5 * seconds);
  const wave = Math.sin(6.5 * seconds);
  return [
    limb(place, -0.09, 0.9, -0.14, 0.08 + 0.16 * Math.max(0, stride), 0.08, 31.5),
    limb(place, 0.09, 0.9, 0.14, 0.08 + 0.16 * Math.max(0, -stride), 0.08, 31.5),
    limb(place, -0.2, 1.37, -0.33 - 0.04 * stride, 0.85, 0.052, 33.5),
    limb(place, 0.18, 1.37, 0.42, 1.4, 0.055, 33),
    limb(place, 0.42, 1.4, 0.48 + 0.13 * wave, 1.72, 0.05, 34.2),
    limb(place, 0, 1.28, 0, 0.98, 0.175, 33),
    limb(place, 0, 1.55, 0, 1.44, 0.05, 34.2),
    limb(place, 0, 1.66, 0, 1.59, 0.1, 34.8),
  ];
}

/** A line from (x0, y0) to (x1, y1) with a thickness, and an edge one pixel soft. */
function limb(place: Point, x0: number, y0: number, x1: number, y1: number, radius: number, celsius: number): Figure {
  const dx = x1 - x0;
  const dy = y1 - y0;
  return {
    place,
    left: Math.min(x0, x1) - radius,
    right: Math.max(x0, x1) + radius,
    bottom: Math.min(y0, y1) - radius,
    top: Math.max(y0, y1) + radius,
    celsius(across, up, behindCelsius, pixelMetres) {
      const nearest = clampToUnit(((across - x0) * dx + (up - y0) * dy) / (dx * dx + dy * dy));
      const away = Math.sqrt((across - x0 - nearest * dx) ** 2 + (up - y0 - nearest * dy) ** 2);
      return mix(behindCelsius, celsius, clampToUnit(0.5 + (radius - away) / pixelMetres));
    },
  };
}

function clampToUnit(value: number): number {
  return Math.max(0, Math.min(1, value));
}

/** Sixteen bits of centikelvin end at 382 °C. */
const FIRE_CORE_CELSIUS = 370;

export function fire(seconds: number, seed: number): Figure {
  const coreCelsius = FIRE_CORE_CELSIUS - 50 * smoothNoise(4 * seconds, 0, seed);
  return {
    place: FIRE_PLACE,
    left: -0.6,
    right: 0.6,
    bottom: 0,
    top: 2,
    celsius(across, up, behindCelsius) {
      const lean = 0.35 * up * (smoothNoise(1.5 * up - 3 * seconds, 7, seed) - 0.5);
      const tongues = smoothNoise(6 * across, 2.2 * up - 5 * seconds, seed);
      const heat = 1 - ((across - lean) / 0.56) ** 2 - up * (0.5 + 0.65 * tongues);
      return mix(behindCelsius, coreCelsius, clampToUnit(1.2 * heat));
    },
  };
}
