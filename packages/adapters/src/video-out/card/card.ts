import { type Frame, formatSize, isLit, type Size, textSize } from "@emberlink/media";
import type { CodedFrame } from "../coded-frame.js";
import { type Drawing, drawingKeyframe, repeatFrame } from "./drawing-coder.js";

/** A player that starts late waits this long for the card, at most. */
const KEYFRAME_INTERVAL_MS = 400;
/** The longest text fits in this at one pixel a cell. */
const MIN_SIZE: Size = { width: 48, height: 16 };
const MACROBLOCK = 16;

/** What an output shows in place of a picture: short lines of text, at the stream's own size. */
export interface Card {
  readonly size: Size;
  readonly lines: readonly string[];
}

export function ageText(ageMs: number): string {
  const seconds = Math.floor(ageMs / 1000);
  return seconds < 600 ? `${seconds} SEC` : `${Math.floor(seconds / 60)} MIN`;
}

/** Returns the card as `gray` pixels. An odd or tiny size is enlarged. */
export function cardPixels(card: Card): Frame {
  const { width, height, isLight } = draw(card);
  const data = new Uint8Array(width * height).map((_, at) => (isLight(at % width, Math.floor(at / width)) ? 255 : 0));
  return { width, height, pixelFormat: "gray", data };
}

/** Makes one output's frames of a card. */
export class CardFrames {
  #keyframe: { readonly of: string; readonly atMs: number } | undefined;
  #keyframes = 0;
  #repeats = 0;

  /** Call when the player has been given other frames, so that the next one is a keyframe. */
  interrupt(): void {
    this.#keyframe = undefined;
  }

  next(card: Card, nowMs: number): CodedFrame {
    const [of, drawing] = [`${formatSize(card.size)} ${card.lines}`, draw(card)];
    if (this.#keyframe?.of === of && nowMs - this.#keyframe.atMs < KEYFRAME_INTERVAL_MS)
      return { nals: repeatFrame(drawing, ++this.#repeats), keyframe: false };
    [this.#keyframe, this.#repeats] = [{ of, atMs: nowMs }, 0];
    return { nals: drawingKeyframe(drawing, this.#keyframes++), keyframe: true };
  }
}

/** Centres the lines, in the largest cells that fit and that line up with macroblocks, which makes them cheap to code. */
function draw({ size, lines }: Card): Drawing {
  const scale = Math.ceil(Math.max(MIN_SIZE.width / size.width, MIN_SIZE.height / size.height));
  const [width, height] = [2 * Math.ceil((scale * size.width) / 2), 2 * Math.ceil((scale * size.height) / 2)];
  const sizes = lines.map(textSize);
  const lineHeight = sizes[0]!.height;
  const room = Math.min(...sizes.map((line) => width / line.width), height / (lines.length * lineHeight));
  const cell = room >= MACROBLOCK ? room - (room % MACROBLOCK) : 2 ** Math.max(0, Math.floor(Math.log2(room)));
  const grain = Math.min(cell, MACROBLOCK);
  const centred = (whole: number, cells: number): number => grain * Math.round((whole - cells * cell) / 2 / grain);
  const top = centred(height, lines.length * lineHeight);
  const lefts = sizes.map((line) => centred(width, line.width));
  const isLight = (x: number, y: number): boolean => {
    const row = Math.floor((y - top) / cell);
    const line = Math.floor(row / lineHeight);
    return line in lines && isLit(lines[line]!, Math.floor((x - lefts[line]!) / cell), row % lineHeight);
  };
  return { width, height, grain, isLight };
}
