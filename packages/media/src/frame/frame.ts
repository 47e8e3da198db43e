// A name's position in each of these lists is its number on the wire.
export const PIXEL_FORMATS = ["gray", "gray16le", "rgb24", "yuv420p"] as const;
export const THERMAL_UNITS = ["counts", "centikelvin"] as const;

export type ThermalUnits = (typeof THERMAL_UNITS)[number];

/** Named and laid out as in ffmpeg. `yuv420p` is BT.601 with limited range. */
export type PixelFormat = (typeof PIXEL_FORMATS)[number];

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface FrameShape extends Size {
  readonly pixelFormat: PixelFormat;
}

/** Rows run from top to bottom with no padding. */
export interface Frame extends FrameShape {
  readonly data: Uint8Array;
}

/** A frame that may be depth, as a picture is. */
export type ShownFrame = Frame & { readonly depth?: boolean };

export const MAX_FRAME: Size = { width: 1920, height: 1080 };

/** The limit holds either way up, so that a camera can be mounted on its side. */
export function withinFrameLimit({ width, height }: Size): boolean {
  return Math.max(width, height) <= MAX_FRAME.width && Math.min(width, height) <= MAX_FRAME.height;
}

export function frameBytes({ width, height, pixelFormat }: FrameShape): number {
  switch (pixelFormat) {
    case "gray":
      return width * height;
    case "gray16le":
      return width * height * 2;
    case "rgb24":
      return width * height * 3;
    case "yuv420p":
      return width * height + 2 * Math.ceil(width / 2) * Math.ceil(height / 2);
  }
}

export function sameShape(a: FrameShape, b: FrameShape): boolean {
  return a.width === b.width && a.height === b.height && a.pixelFormat === b.pixelFormat;
}

export function formatSize({ width, height }: Size): string {
  return `${width}x${height}`;
}
