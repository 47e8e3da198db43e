import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isStale } from "../condition.js";
import type { Dated } from "../messages.js";
import { session } from "../page.js";
import { preferences } from "../preferences.js";
import { useRedraw } from "../use-redraw.js";
import { paint } from "./paint.js";
import type { PaletteName } from "./palettes.js";
import type { View } from "./picture-store.js";
import type { ShownPicture } from "./shown-picture.js";

export type Freshness = "live" | "stale" | "blank";

export interface PictureState {
  readonly picture: ShownPicture | undefined;
  readonly canvas: RefObject<HTMLCanvasElement | null>;
  /** `undefined` unless it is from a thermal camera. */
  readonly palette: PaletteName | undefined;
  readonly nowMs: number;
  readonly state: Freshness;
  freshnessOf(captured: Dated | null): Freshness;
}

/** An 8-bit camera is known to be thermal by the range that the robot publishes for it. */
export function isThermal({ robot, stream, pixelFormat, depth }: ShownPicture): boolean {
  const { replica } = session;
  if (pixelFormat !== "gray") return pixelFormat === "gray16le" && !depth;
  const first = replica.robots.get(robot)?.streams[0]?.name === stream;
  return replica.detail?.robot === robot && replica.detail.values.has(first ? "thermal" : `thermal.${stream}`);
}

/** Keeps a stream's newest picture on `canvas`. The pixels and their ages change in the same frame. */
export function usePicture({ robot, stream, small }: View): PictureState {
  useRedraw((redraw) => session.pictureStore.subscribe({ robot, stream, small }, redraw), [robot, stream, small]);
  const canvas = useRef<HTMLCanvasElement>(null);
  const picture = session.pictureStore.get({ robot, stream });
  const palette = picture && isThermal(picture) ? preferences.palette.value : undefined;
  useLayoutEffect(() => {
    if (picture && canvas.current)
      paint(canvas.current, picture.pixels, picture.depth ? "depth" : (palette ?? "White hot"));
  }, [picture, palette]);

  const { live } = session;
  const nowMs = picture ? session.pictureStore.timeOf(picture, session.nowMs) : session.nowMs;
  const freshnessOf = (captured: Dated | null): Freshness => {
    if (!captured) return "blank";
    return live && !isStale(captured, nowMs) ? "live" : "stale";
  };
  return { picture, canvas, palette, nowMs, state: freshnessOf(picture?.captured ?? null), freshnessOf };
}
