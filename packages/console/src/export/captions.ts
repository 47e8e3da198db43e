import { type Frame, isLit, textSize } from "@emberlink/media";

/** The time and the longest age fit side by side in this many cells. */
const CELLS_ACROSS = 192;
const CELLS_DOWN = 120;
const LUMA = { light: 235, dark: 16 } as const;
const NEUTRAL_CHROMA = 128;

/** Lines in the capitals and digits of the pictures' own font. */
export interface Captions {
  /** It is dark on light, twice as large, and centred. */
  readonly banner: string | undefined;
  readonly topRight: string | undefined;
  readonly bottomLeft: string | undefined;
  readonly bottomRight: string | undefined;
}

/** Takes a `yuv420p` frame of even size, and draws on a copy. A frame with no captions is returned unchanged. */
export function withCaptions(frame: Frame, { banner, topRight, bottomLeft, bottomRight }: Captions): Frame {
  if (!banner && !topRight && !bottomLeft && !bottomRight) return frame;
  const copy = { ...frame, data: new Uint8Array(frame.data) };
  const cell = Math.max(1, Math.floor(Math.min(frame.width / CELLS_ACROSS, frame.height / CELLS_DOWN)));
  if (banner) drawLine(copy, banner, { cell: 2 * cell, across: 0.5, down: 0.15, inverted: true });
  if (topRight) drawLine(copy, topRight, { cell, across: 1, down: 0, inverted: true });
  if (bottomLeft) drawLine(copy, bottomLeft, { cell, across: 0, down: 1, inverted: false });
  if (bottomRight) drawLine(copy, bottomRight, { cell, across: 1, down: 1, inverted: false });
  return copy;
}

interface Style {
  readonly cell: number;
  /** This and `down` are the share of the free room that lies before the line's box. */
  readonly across: number;
  readonly down: number;
  readonly inverted: boolean;
}

function drawLine({ width, height, data }: Frame, text: string, { cell, across, down, inverted }: Style): void {
  // The box lines up with the samples of chroma.
  const even = (pixels: number): number => 2 * Math.ceil(pixels / 2);
  const cells = textSize(text);
  const box = { width: Math.min(width, even(cells.width * cell)), height: even(cells.height * cell) };
  const [left, top] = [even(across * (width - box.width)), even(down * (height - box.height))];
  for (let y = 0; y < box.height; y++) {
    const start = (top + y) * width + left;
    for (let x = 0; x < box.width; x += cell) {
      const luma = isLit(text, x / cell, Math.floor(y / cell)) === inverted ? LUMA.dark : LUMA.light;
      data.fill(luma, start + x, start + Math.min(box.width, x + cell));
    }
    for (const plane of [1, 1.25]) {
      const chroma = plane * width * height + ((top + y) >> 1) * (width / 2) + left / 2;
      data.fill(NEUTRAL_CHROMA, chroma, chroma + box.width / 2);
    }
  }
}
