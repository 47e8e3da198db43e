import type { Composite } from "../composite.js";
import { convert } from "../convert.js";
import { type Frame, frameBytes } from "../frame.js";
import type { Layout } from "../layout.js";
import { bytes16 } from "../levels.js";
import { PictureAges, type StripDate } from "../picture-ages.js";
import { ValueWindow } from "../value-window.js";
import { blackYuv } from "../yuv.js";
import type { DecodedStrip } from "./decoder.js";
import { type HotSpot, macroblockOf, paintHotSpot } from "./hot-spots.js";
import {
  type Grid,
  gridOf,
  hasColour,
  MACROBLOCK,
  overlay,
  type Rendition,
  type Span,
  sameRendition,
  type Tiled,
} from "./rendition.js";
import { NO_SEAM, toPlanes, toRendition, toTiles } from "./resample.js";

/**
 * The picture at the receiver, for ember. It is held in the newest strip's rendition and brought to full size when it is
 * asked for, so scaling leaves no seams. A cell is a macroblock at full size.
 */
export class EmberComposite implements Composite {
  readonly layout: Layout;
  readonly ages: PictureAges;
  readonly #cells: Grid;
  #picture: Tiled | undefined;
  /** For each cell of a 16-bit picture, the greatest value that it may show. Zero until it has arrived. */
  readonly #ceilings: Uint16Array;
  /** By cell. */
  readonly #hotSpots = new Map<number, readonly HotSpot[]>();
  /** For each macroblock whose strip held nothing above it, its quantiser. */
  readonly #seams: Int8Array;
  #newestOrder = -1;
  /** The newest strip from before the present rendition. */
  #outdatedOrder = -1;

  constructor(layout: Layout) {
    this.layout = layout;
    this.ages = new PictureAges(layout);
    this.#cells = gridOf(layout, 0);
    this.#ceilings = new Uint16Array(this.#cells.count);
    this.#seams = new Int8Array(this.#cells.count);
  }

  get painted(): boolean {
    return this.#picture !== undefined;
  }

  /** Gives the cells that took the strip's date. */
  paint(strip: DecodedStrip, { captured, order }: StripDate): number[] {
    const picture = this.#pictureFor(strip.rendition, order);
    if (!picture) return [];
    const { start, end, kept, rendition } = strip;
    const { columns } = gridOf(this.layout, rendition.scale);
    const date = { captured, order };
    const claimed: number[] = [];
    const passedOver = new Set<number>();
    for (let index = start; index < end; index++) {
      const [column, row] = [index % columns, Math.floor(index / columns)];
      if (!this.#claim(column, row, rendition.scale, kept[index - start] === 1, date, claimed)) passedOver.add(index);
      else if (!kept[index - start])
        this.#seams[index] = row > 0 && index - columns < start ? strip.quantiser : NO_SEAM;
    }
    overlay(picture.tiles, strip, passedOver);
    this.#noteExtremes(strip, claimed);
    return claimed;
  }

  snapshot(): Frame {
    const { width, height, pixelFormat } = this.layout;
    if (!this.#picture) return { width, height, pixelFormat, data: new Uint8Array(frameBytes(this.layout)) };
    const { span } = this.#picture.rendition;
    const planes = toPlanes(this.layout, this.#picture, this.#seams);
    const values = span ? this.#widen(planes, span) : planes;
    for (const spots of this.#hotSpots.values()) for (const spot of spots) paintHotSpot(this.layout, values, spot);
    if (span) return { width, height, pixelFormat, data: bytes16(values) };
    return convert(
      { width, height, pixelFormat: hasColour(this.layout) ? "yuv420p" : "gray", data: planes },
      pixelFormat,
    );
  }

  /** Brings the picture to a strip's rendition, unless newer strips have already left that behind. */
  #pictureFor(rendition: Rendition, order: number): Tiled | undefined {
    const same = this.#picture !== undefined && sameRendition(this.#picture.rendition, rendition);
    if (order < (same ? this.#outdatedOrder : this.#newestOrder)) return undefined;
    if (!same) {
      this.#picture = toRendition(this.layout, this.#picture ?? this.#black(rendition), rendition);
      this.#outdatedOrder = this.#newestOrder;
      this.#seams.fill(NO_SEAM);
    }
    this.#newestOrder = Math.max(this.#newestOrder, order);
    return this.#picture;
  }

  /** Dates the cells of one macroblock, and adds them to `claimed`. Tells whether it was new enough. */
  #claim(column: number, row: number, scale: number, kept: boolean, date: StripDate, claimed: number[]): boolean {
    const { columns, rows } = this.#cells;
    const before = claimed.length;
    for (let y = row << scale; y < Math.min(rows, (row + 1) << scale); y++) {
      for (let x = column << scale; x < Math.min(columns, (column + 1) << scale); x++) {
        const cell = y * columns + x;
        // There is nothing to keep where nothing has arrived.
        if ((!kept || this.ages.has(cell)) && this.ages.claimCell(cell, date)) claimed.push(cell);
      }
    }
    return claimed.length > before;
  }

  #black(rendition: Rendition): Tiled {
    const { layout } = this;
    const planes = hasColour(layout) ? blackYuv(layout) : new Uint8Array(layout.width * layout.height);
    return { rendition, tiles: toTiles(layout, planes, rendition.scale) };
  }

  #noteExtremes({ ceiling, hotSpots }: DecodedStrip, claimed: readonly number[]): void {
    if (ceiling !== undefined) for (const cell of claimed) this.#ceilings[cell] = ceiling;
    if (this.#hotSpots.size > 0) for (const cell of claimed) this.#hotSpots.delete(cell);
    for (const spot of hotSpots) {
      const cell = macroblockOf(this.layout, spot, 0);
      if (claimed.includes(cell)) this.#hotSpots.set(cell, [...(this.#hotSpots.get(cell) ?? []), spot]);
    }
  }

  #widen(codes: Uint8Array, { low, high }: Span): Uint16Array {
    const { width, height } = this.layout;
    const table = new ValueWindow(low, high).values();
    const values = new Uint16Array(codes.length);
    const { columns } = this.#cells;
    for (let y = 0, at = 0; y < height; y++) {
      const firstCell = Math.floor(y / MACROBLOCK) * columns;
      for (let x = 0; x < width; x++, at++)
        values[at] = Math.min(table[codes[at]!]!, this.#ceilings[firstCell + (x >> 4)]!);
    }
    return values;
  }
}
