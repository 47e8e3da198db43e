// How depth is shown. The scale is fixed, so that a colour means the same distance in every picture.

import { values16 } from "./levels.js";

/** The ends of the scale, which is logarithmic. A distance beyond an end has that end's tone. */
export const DEPTH_SCALE_MM = { near: 250, far: 16_000 } as const;
/** Tone 0 is "no reading". The far end is well above it, so that the two differ in gray too. */
const FAR_TONE = 48;
/** From far to near. None is dark, since "no reading" is black. */
export const DEPTH_COLOURS = ["#3b3fb0", "#2479c9", "#1fb0b5", "#58cf7a", "#c4e35a", "#fff7c9"] as const;

export function depthTone(mm: number): number {
  if (mm === 0) return 0;
  const { near, far } = DEPTH_SCALE_MM;
  const nearness = Math.max(0, Math.min(1, Math.log(far / mm) / Math.log(far / near)));
  return Math.round(FAR_TONE + (255 - FAR_TONE) * nearness);
}

let tones: Uint8Array | undefined;

/** Turns `gray16le` millimetres into tones, in which nearer is brighter. */
export function depthTones(data: Uint8Array): Uint8Array<ArrayBuffer> {
  tones ??= new Uint8Array(0x10000).map((_, mm) => depthTone(mm));
  const [table, mm] = [tones, values16(data)];
  const result = new Uint8Array(mm.length);
  for (let i = 0; i < mm.length; i++) result[i] = table[mm[i]!]!;
  return result;
}

/** Returns RGBA for each of the 256 tones. */
export function depthPalette(): Uint8ClampedArray<ArrayBuffer> {
  const palette = new Uint8ClampedArray(4 * 256);
  for (let tone = 0; tone < 256; tone++) {
    const place = (Math.max(0, tone - FAR_TONE) / (255 - FAR_TONE)) * (DEPTH_COLOURS.length - 1);
    const channels = [1, 3, 5].map((at) => {
      const channelOf = (stop: number): number => Number.parseInt(DEPTH_COLOURS[stop]!.slice(at, at + 2), 16);
      return (1 - (place % 1)) * channelOf(Math.floor(place)) + (place % 1) * channelOf(Math.ceil(place));
    });
    palette.set([...(tone === 0 ? [0, 0, 0] : channels), 255], 4 * tone);
  }
  return palette;
}

let palette: Uint8ClampedArray | undefined;

/** Turns `gray16le` millimetres into `rgb24`. */
export function depthRgb(data: Uint8Array): Uint8Array {
  palette ??= depthPalette();
  const [colours, shades] = [palette, depthTones(data)];
  const rgb = new Uint8Array(3 * shades.length);
  for (let i = 0, at = 0; i < shades.length; i++) {
    for (let from = 4 * shades[i]!, end = at + 3; at < end; ) rgb[at++] = colours[from++]!;
  }
  return rgb;
}
