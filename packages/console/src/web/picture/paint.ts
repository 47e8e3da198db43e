import { depthPalette } from "@emberlink/media/browser";
import type { Pixels } from "./decoding/picture-decoders.js";
import { colours, type PaletteName } from "./palettes.js";

type Colouring = PaletteName | "depth";

const tables = new Map<Colouring, Uint32Array>();

function inPalette(tones: Uint8Array, palette: Colouring): ArrayBuffer {
  const table =
    tables.get(palette) ?? new Uint32Array((palette === "depth" ? depthPalette() : colours(palette)).buffer);
  tables.set(palette, table);
  const words = new Uint32Array(tones.length);
  for (let i = 0; i < words.length; i++) words[i] = table[tones[i]!]!;
  return words.buffer;
}

export function paint(canvas: HTMLCanvasElement, { width, height, format, data }: Pixels, palette: Colouring): void {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const rgba = new Uint8ClampedArray(format === "rgba" ? data.buffer : inPalette(data, palette));
  canvas.getContext("2d", { alpha: false })!.putImageData(new ImageData(rgba, width, height), 0, 0);
}
