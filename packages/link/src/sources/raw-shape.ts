import { type FrameShape, frameBytes, PIXEL_FORMATS, type PixelFormat, type Size, sameShape } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { formatSize, requireWithinLimit, type SourceOptions } from "./options.js";

const FORMAT_BY_ENDING: ReadonlyMap<string, PixelFormat> = new Map([
  ["raw", "gray"],
  ["gray", "gray"],
  ["gray16le", "gray16le"],
  ["y16", "gray16le"],
  ["yuv", "yuv420p"],
  ["yuv420p", "yuv420p"],
  ["rgb", "rgb24"],
  ["rgb24", "rgb24"],
]);

// biome-ignore format: thermal cameras, then video
const COMMON_SIZES: readonly Size[] = ([
  [80, 60], [80, 63], [160, 120], [160, 122], [32, 24], [256, 192], [320, 256], [384, 288], [640, 512],
  [320, 240], [640, 360], [640, 480], [800, 600], [1280, 720], [1920, 1080],
] as const).map(([width, height]) => ({ width, height }));

const MAX_SUGGESTIONS = 4;

/** What a file's name says of the raw frames in it, as `walk_160x120.gray16le` does. */
export function shapeInName(fileName: string): Pick<SourceOptions, "size" | "pixelFormat"> {
  const ending = /\.(\w+)$/.exec(fileName)?.[1] ?? "";
  const size = [...fileName.matchAll(/(?<!\d)([1-9]\d{0,4})[x×]([1-9]\d{0,4})(?!\d)/gi)].at(-1);
  return {
    size: size && { width: Number(size[1]), height: Number(size[2]) },
    pixelFormat: FORMAT_BY_ENDING.get(ending.toLowerCase()),
  };
}

/** The shape of raw frames, from the options and, where those are silent, from the file's name. */
export function rawShape(name: string, options: SourceOptions, fileName = ""): FrameShape {
  const named = shapeInName(fileName);
  const size = options.size ?? named.size;
  if (!size) {
    throw new EmberlinkError(
      "bad_option",
      `Raw frames from ${name} do not state their size. Add it, as in --size 160x120 --pixel-format gray16le.`,
    );
  }
  requireWithinLimit(`A frame of ${name}`, size, "Scale the frames down first, and give their new --size.");
  return { width: size.width, height: size.height, pixelFormat: options.pixelFormat ?? named.pixelFormat ?? "gray" };
}

/** The shape that a file's name states, if that is not the one in use. */
export function contradictedShape(fileName: string, used: FrameShape): FrameShape | undefined {
  const { size = used, pixelFormat = used.pixelFormat } = shapeInName(fileName);
  // Files of every format are called .raw, so that ending is a default and no statement.
  const stated = /\.raw$/i.test(fileName) ? used.pixelFormat : pixelFormat;
  const named = { width: size.width, height: size.height, pixelFormat: stated };
  return sameShape(named, used) ? undefined : named;
}

export function describeShape(shape: FrameShape): string {
  return `${formatSize(shape)} ${shape.pixelFormat} (${frameBytes(shape)} bytes a frame)`;
}

/** Likely shapes whose length in bytes `fits`: first the same size in another format, then those of common cameras. */
export function plausibleShapes(given: FrameShape, fits: (bytes: number) => boolean): FrameShape[] {
  const shapes = [given, ...COMMON_SIZES].flatMap(({ width, height }) =>
    PIXEL_FORMATS.map((pixelFormat) => ({ width, height, pixelFormat })),
  );
  return shapes.filter(
    (shape, index) => fits(frameBytes(shape)) && shapes.findIndex((other) => sameShape(shape, other)) === index,
  );
}

export function adviseShapes(shapes: readonly FrameShape[]): string {
  const names = shapes.slice(0, MAX_SUGGESTIONS).map((shape) => `${formatSize(shape)} ${shape.pixelFormat}`);
  return `Check --size and --pixel-format${names.length > 0 ? `: ${names.join(" or ")} would fit` : ""}.`;
}

/** The refusal of an input whose whole length is not a number of frames. `named` is the likeliest shape, if it fits. */
export function lengthMisfit(name: string, totalBytes: number, shape: FrameShape, named?: FrameShape): EmberlinkError {
  const fits = (bytes: number): boolean => totalBytes % bytes === 0;
  const others = plausibleShapes(shape, fits).filter((other) => !(named && sameShape(named, other)));
  const advice = adviseShapes(named && fits(frameBytes(named)) ? [named, ...others] : others);
  return new EmberlinkError(
    "bad_option",
    `The ${totalBytes} bytes of ${name} are not whole frames of ${describeShape(shape)}: ` +
      `${totalBytes % frameBytes(shape)} are left over. ${advice} If both are right, the input was cut short.`,
  );
}
