import type { Picture } from "@emberlink/api";
import { convert, DEPTH_SCALE_MM, resize } from "@emberlink/media";
import { type Style, styled } from "./style.js";
import { duration } from "./text.js";

type Rgb = readonly [number, number, number];

const LABEL_COLUMNS = 18;
/** More would cost the link processor time, and a terminal over a network could not keep up. */
const MAX_COLUMNS = 120;
const FRESH_MS = 1000;
export const STALE_MS = 2000;
const STALE_BRIGHTNESS = 0.35;
/** From cold to hot, at even steps. */
const THERMAL_PALETTE: readonly Rgb[] = [
  [0, 0, 20],
  [60, 10, 120],
  [170, 30, 120],
  [235, 100, 30],
  [255, 200, 30],
  [255, 255, 235],
];
const SHADES = " .:-=+*#%@";

export function ageStyle(ageMaxMs: number | null): Style {
  return ageMaxMs === null || ageMaxMs > STALE_MS ? "bad" : ageMaxMs > FRESH_MS ? "fair" : "good";
}

/** The picture in half blocks, two pixels to a character, with each strip's age beside it. Stale strips are dimmed. */
export function drawPicture(picture: Picture, columns: number, rows: number, colourDepth: number): string[] {
  if (!picture.depth) return drawPixels(picture, columns, rows, colourDepth);
  const lines = drawPixels(picture, columns, rows - 1, colourDepth);
  return lines.length === 0 ? [] : [...lines, depthLegend(colourDepth)];
}

/** A swatch for each doubling of the distance, and one for "no reading". */
function depthLegend(colourDepth: number): string {
  const { near, far } = DEPTH_SCALE_MM;
  const marks = [...Array.from({ length: Math.log2(far / near) + 1 }, (_, i) => near * 2 ** i), 0];
  const data = Uint8Array.from(marks.flatMap((mm) => [mm & 0xff, mm >> 8]));
  const rgb = convert({ width: marks.length, height: 1, pixelFormat: "gray16le", data, depth: true }, "rgb24").data;
  const entries = marks.map((mm, i) => {
    const colour: Rgb = [rgb[3 * i]!, rgb[3 * i + 1]!, rgb[3 * i + 2]!];
    const swatch = `${character(colour, colour, colourDepth).repeat(2)}${colourDepth > 1 ? "\x1b[0m" : ""}`;
    return mm === 0 ? `[${swatch}] no reading` : `${swatch} ${mm / 1000} m`;
  });
  return entries.join(" ");
}

function drawPixels(picture: Picture, columns: number, rows: number, colourDepth: number): string[] {
  const scale = Math.min(Math.min(MAX_COLUMNS, columns - LABEL_COLUMNS) / picture.width, (2 * rows) / picture.height);
  const size = { width: Math.floor(picture.width * scale), height: 2 * Math.floor((picture.height * scale) / 2) };
  if (size.width < 1 || size.height < 1) return [];
  const { data } = convert({ ...resize(picture, size), depth: picture.depth }, "rgb24");
  const thermal = picture.pixelFormat === "gray16le" && !picture.depth;
  const stripAt = (y: number): Picture["strips"][number] =>
    picture.strips.findLast((strip) => strip.top <= ((y + 0.5) * picture.height) / size.height)!;

  const colourAt = (x: number, y: number, ageMaxMs: number | null): Rgb => {
    const at = 3 * (y * size.width + x);
    const colour: Rgb = thermal ? thermalColour(data[at]!) : [data[at]!, data[at + 1]!, data[at + 2]!];
    const brightness = ageMaxMs === null ? 0 : ageMaxMs > STALE_MS ? STALE_BRIGHTNESS : 1;
    return [colour[0] * brightness, colour[1] * brightness, colour[2] * brightness];
  };

  return Array.from({ length: size.height / 2 }, (_, row) => {
    const [upper, lower] = [stripAt(2 * row), stripAt(2 * row + 1)];
    let line = "";
    for (let x = 0; x < size.width; x++) {
      line += character(colourAt(x, 2 * row, upper.ageMaxMs), colourAt(x, 2 * row + 1, lower.ageMaxMs), colourDepth);
    }
    const starts = row === 0 || lower !== stripAt(2 * row - 1);
    const age = lower.ageMs === null ? "missing" : duration(lower.ageMs);
    const label = starts ? `┬ ${age}${(lower.ageMaxMs ?? 0) > STALE_MS ? " stale" : ""}` : "│";
    return `${line}${colourDepth > 1 ? "\x1b[0m" : ""} ${styled(ageStyle(lower.ageMaxMs), label)}`;
  });
}

function thermalColour(gray: number): Rgb {
  const position = (gray / 256) * (THERMAL_PALETTE.length - 1);
  const [from, to] = [THERMAL_PALETTE[Math.floor(position)]!, THERMAL_PALETTE[Math.floor(position) + 1]!];
  const mix = (channel: 0 | 1 | 2): number => from[channel] + (to[channel] - from[channel]) * (position % 1);
  return [mix(0), mix(1), mix(2)];
}

function character(upper: Rgb, lower: Rgb, colourDepth: number): string {
  if (colourDepth === 1) {
    const light = [...upper, ...lower].reduce((sum, channel) => sum + channel) / 6;
    return SHADES[Math.floor((light / 256) * SHADES.length)]!;
  }
  const code = (rgb: Rgb): string =>
    colourDepth >= 24 ? `2;${rgb.map(Math.round).join(";")}` : `5;${paletteIndex(rgb)}`;
  return `\x1b[38;${code(upper)};48;${code(lower)}m▀`;
}

/** The nearest of xterm's 256 colours: its 24 grays, or its cube with levels 0, 95, 135, 175, 215 and 255. */
function paletteIndex(rgb: Rgb): number {
  if (Math.max(...rgb) - Math.min(...rgb) < 20) return 232 + Math.max(0, Math.min(23, Math.round((rgb[1] - 8) / 10)));
  return (
    16 +
    rgb.reduce((index, channel) => 6 * index + (channel < 48 ? 0 : Math.max(1, Math.round((channel - 55) / 40))), 0)
  );
}
