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
export const FIRE_PLACE: Point = { x: 12.2, y: 4.45 };

const DOOR_METRES = 2.05;
const DOORWAY_WIDTH_METRES = 1.2;
const DOOR_FRAME_METRES = 0.08;

function wall(kind: Wall["kind"], x0: number, y0: number, x1: number, y1: number): Wall {
  return { kind, from: { x: x0, y: y0 }, to: { x: x1, y: y1 } };
}

/** Four rooms, two by two, joined in a ring. Outer walls come last, so that hidden ones are never drawn. */
export const WALLS: readonly Wall[] = [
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
  wall("outer", 0, 0, 14, 0),
  wall("outer", 14, 0, 14, 10),
  wall("outer", 14, 10, 0, 10),
  wall("outer", 0, 10, 0, 0),
];

/** One upright line of a wall, with all that does not depend on height worked out. */
export interface WallSlice {
  readonly feature: "plain" | "opening" | "door" | "frame" | "window" | "mullion";
  readonly plasterCelsius: number;
  readonly radiatorCelsius: number;
}

/** The slice `along` metres from the start of a wall. */
export function wallSlice({ kind, from, to }: Wall, along: number): WallSlice {
  return {
    feature: featureAt(kind, along),
    // Studs conduct, and walls that meet differ a little, so that corners show.
    plasterCelsius: (from.x === to.x ? 19.6 : 20.6) - 1.9 * ridge(along / 0.6, 0.25),
    radiatorCelsius: 24 + 1.6 * ridge(along / 0.275, 0.5),
  };
}

function featureAt(kind: Wall["kind"], along: number): WallSlice["feature"] {
  switch (kind) {
    case "doorway":
      return within(along, DOOR_FRAME_METRES, DOORWAY_WIDTH_METRES - DOOR_FRAME_METRES) ? "opening" : "frame";
    case "inner":
      if (!within(along % 4.6, 2.3, 3.3)) return "plain";
      return within(along % 4.6, 2.3 + DOOR_FRAME_METRES, 3.3 - DOOR_FRAME_METRES) ? "door" : "frame";
    case "outer":
      if (!within(along % 2.5, 0.7, 1.8)) return "plain";
      return within(along % 2.5, 1.2, 1.3) ? "mullion" : "window";
  }
}

/** The temperature of a slice, `up` metres from the floor. NaN where it is open. */
export function wallCelsius({ feature, plasterCelsius, radiatorCelsius }: WallSlice, up: number): number {
  if (feature === "window" || feature === "mullion") {
    if (within(up, 1.05, 2.1)) return feature === "mullion" || within(up, 1.68, 1.76) ? 18.5 : 15 + 0.6 * up;
    if (within(up, 0.25, 0.8)) return radiatorCelsius + 3 * up;
  } else if (feature !== "plain" && up < DOOR_METRES + DOOR_FRAME_METRES) {
    if (feature === "frame" || up >= DOOR_METRES) return 24.5;
    return feature === "door" ? 17.6 + 0.6 * up : Number.NaN;
  }
  // Above the skirting, warm air rises past the battens.
  return up < 0.12 ? 17.2 : plasterCelsius + 0.8 * up - 1.5 * ridge(1.6 * up, 0.16);
}

/** Tiles of uneven warmth. */
export function floorCelsius(x: number, y: number, seed: number): number {
  const column = Math.floor(x / 0.5);
  const row = Math.floor(y / 0.5);
  return 16.2 + 2 * ((column + row) & 1) + 1.1 * latticeNoise(column, row, seed);
}

/** Panels between joists, and lamps. */
export function ceilingCelsius(x: number, y: number): number {
  if ((Math.floor(2 * x) & 3) === 2 && (Math.floor(2 * y) & 3) === 2) return 28;
  return 23.8 - 1.8 * (ridge(x, 0.18) + ridge(y, 0.18));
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
  const away = Math.abs(value - Math.floor(value + 0.5));
  return away < reach ? 1 - away * (1 / reach) : 0;
}
