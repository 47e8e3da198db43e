import { latticeNoise } from "./noise.js";

/** A place on the floor plan, in metres. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Wall {
  readonly from: Point;
  readonly to: Point;
  /** An outer wall has windows and radiators, an inner one a shut door, and a doorway is open below its lintel. */
  readonly kind: "outer" | "inner" | "doorway";
}

export const CEILING_METRES = 2.5;
export const FIRE_PLACE: Point = { x: 13, y: 4.1 };

const DOOR_METRES = 2.05;
const DOORWAY_WIDTH_METRES = 1.2;
const DOOR_FRAME_METRES = 0.08;

function wall(kind: Wall["kind"], x0: number, y0: number, x1: number, y1: number): Wall {
  return { kind, from: { x: x0, y: y0 }, to: { x: x1, y: y1 } };
}

/** Four rooms, two by two, joined in a ring. */
export const WALLS: readonly Wall[] = [
  wall("outer", 0, 0, 14, 0),
  wall("outer", 14, 0, 14, 10),
  wall("outer", 14, 10, 0, 10),
  wall("outer", 0, 10, 0, 0),
  wall("inner", 7, 0, 7, 2),
  wall("doorway", 7, 2, 7, 3.2),
  wall("inner", 7, 3.2, 7, 7),
  wall("doorway", 7, 7, 7, 8.2),
  wall("inner", 7, 8.2, 7, 10),
  wall("inner", 0, 5, 1, 5),
  wall("doorway", 1, 5, 2.2, 5),
  wall("inner", 2.2, 5, 10.3, 5),
  wall("doorway", 10.3, 5, 11.5, 5),
  wall("inner", 11.5, 5, 14, 5),
];

/** The temperature of a wall, `along` metres from its start and `up` from the floor. NaN where it is open. */
export function wallCelsius({ kind, from, to }: Wall, along: number, up: number): number {
  if (kind === "doorway" && up < DOOR_METRES + DOOR_FRAME_METRES) {
    const open = up < DOOR_METRES && within(along, DOOR_FRAME_METRES, DOORWAY_WIDTH_METRES - DOOR_FRAME_METRES);
    return open ? Number.NaN : 24.5;
  }
  if (kind === "outer") {
    const bay = along % 2.5;
    if (within(bay, 0.7, 1.8)) {
      if (within(up, 1.05, 2.1)) return within(bay, 1.2, 1.3) || within(up, 1.68, 1.76) ? 18.5 : 15 + up * 0.6;
      if (within(up, 0.25, 0.8)) return 24 + 3 * up + 1.6 * ridge(bay / 0.275, 0.5);
    }
  } else if (kind === "inner") {
    const bay = along % 4.6;
    if (within(bay, 2.3, 3.3) && up < DOOR_METRES) return within(bay, 2.38, 3.22) && up < 1.97 ? 17.6 + up * 0.6 : 23;
  }
  if (up < 0.12) return 17.2;
  // Warm air rises, studs conduct, and walls that meet differ a little, so that corners show.
  return (from.x === to.x ? 19.4 : 20.4) + 0.8 * up - 1.3 * ridge(along / 0.6, 0.22);
}

/** Tiles of uneven warmth. */
export function floorCelsius(x: number, y: number, seed: number): number {
  const column = Math.floor(x / 0.5);
  const row = Math.floor(y / 0.5);
  return 16.6 + 1.3 * ((column + row) & 1) + 1.1 * latticeNoise(column, row, seed);
}

/** Panels between joists, and lamps. */
export function ceilingCelsius(x: number, y: number): number {
  if (within(x % 2.33, 0.9, 1.4) && within(y % 2.5, 1, 1.5)) return 28;
  return 23.4 - 1.5 * Math.max(ridge(x, 0.18), ridge(y, 0.18));
}

/** What the fire adds to a surface in its own room. It stays well short of anything that would raise an alert. */
export function fireGlowCelsius(x: number, y: number, up: number): number {
  if (x < 7.01 || y > 5.01) return 0;
  const dx = x - FIRE_PLACE.x;
  const dy = y - FIRE_PLACE.y;
  return 14 / (1 + 1.1 * (dx * dx + dy * dy) + 0.15 * up);
}

function within(value: number, low: number, high: number): boolean {
  return value >= low && value < high;
}

/** 1 at each whole number, falling to 0 at `reach` from it. */
function ridge(value: number, reach: number): number {
  return Math.max(0, 1 - Math.abs(value - Math.floor(value + 0.5)) / reach);
}
