import type { Composite } from "../composite.js";
import { convert } from "../convert.js";
import { type Frame, frameBytes } from "../frame.js";
import type { Layout } from "../layout.js";
import { bytes16 } from "../levels.js";
import { type DatedRegion, PictureAges } from "../picture-ages.js";
import { ValueWindow } from "../value-window.js";
import { blackYuv } from "../yuv.js";
import type { DecodedStrip } from "./decoder.js";
import { type HotSpot, macroblockOf, paintHotSpot } from "./hot-spots.js";
import { gridOf, hasColour, MACROBLOCK, overlay, type Rendition, type Span, type Tiled } from "./rendition.js";
import { toPlanes, toRendition, toTiles } from "./resample.js";

/**
 * The picture at the receiver, for ember. It is held in the newest strip's rendition and brought to full size when it is
 * asked for, so scaling leaves no seams. A cell is a macroblock at full size.
 */
export class EmberComposite implements Composite {
  readonly layout: Layout;
  readonly ages: PictureAges;
  #picture: Tiled | undefined;
  /** For each cell of a 16-bit picture, the greatest value that it may show. Zero until it has arrived. */
  readonly #ceilings: Uint16Array;
  /** By cell. */
  readonly #hotSpots = new Map<number, readonly HotSpot[]>();
  /** The macroblocks whose strips held nothing above them, and their quantisers. */
  readonly #seams = new Map<number, number>();
  #newestOrder = -1;
  /** The newest strip from before the present rendition. */
  #outdatedOrder = -1;

  constructor(layout: Layout) {
    this.layout = layout;
    this.ages = new PictureAges(layout);
    this.#ceilings = new Uint16Array(gridOf(layout, 0).count);
  }

  get painted(): boolean {
    return this.#picture !== undefined;
  }

  /** Gives the cells that took the strip's date. */
  paint(strip: DecodedStrip, { captured, order }: Pick<DatedRegion, "captured" | "order">): Set<number> {
    const claimed = new Set<number>();
    const picture = toRendition(this.layout, this.#picture ?? this.#black(strip.rendition), strip.rendition);
    if (order < (picture === this.#picture ? this.#outdatedOrder : this.#newestOrder)) return claimed;
    if (picture !== this.#picture) {
      this.#outdatedOrder = this.#newestOrder;
      this.#seams.clear();
    }
    this.#picture = picture;
    this.#newestOrder = Math.max(this.#newestOrder, order);

    const { scale } = strip.rendition;
    const [cells, { columns }] = [gridOf(this.layout, 0), gridOf(this.layout, scale)];
    const firstCellOf = (index: number): number =>
      (Math.floor(index / columns) * cells.columns + (index % columns)) << scale;
    for (let index = strip.start; index < strip.end; index++) {
      const corner = firstCellOf(index);
      const cellCount = Math.min(1 << scale, cells.columns - (corner % cells.columns));
      // There is nothing to keep where nothing has arrived.
      if (strip.kept[index - strip.start] && !this.ages.has(corner)) continue;
      for (let row = 0, firstCell = corner; row < 1 << scale && firstCell < cells.count; row++) {
        this.ages.claim({ firstCell, cellCount, captured, order }, claimed);
        firstCell += cells.columns;
      }
      if (strip.kept[index - strip.start] || !claimed.has(corner)) continue;
      if (index >= columns && index - columns < strip.start) this.#seams.set(index, strip.quantiser);
      else this.#seams.delete(index);
    }
    overlay(picture.tiles, strip, (index) => claimed.has(firstCellOf(index)));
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

  #black(rendition: Rendition): Tiled {
    const { layout } = this;
    const planes = hasColour(layout) ? blackYuv(layout) : new Uint8Array(layout.width * layout.height);
    return { rendition, tiles: toTiles(layout, planes, rendition.scale) };
  }

  #noteExtremes({ ceiling, hotSpots }: DecodedStrip, claimed: ReadonlySet<number>): void {
    if (ceiling !== undefined) for (const cell of claimed) this.#ceilings[cell] = ceiling;
    for (const cell of this.#hotSpots.keys()) if (claimed.has(cell)) this.#hotSpots.delete(cell);
    for (const spot of hotSpots) {
      const cell = macroblockOf(this.layout, spot, 0);
      if (claimed.has(cell)) this.#hotSpots.set(cell, [...(this.#hotSpots.get(cell) ?? []), spot]);
    }
  }

  #widen(codes: Uint8Array, { low, high }: Span): Uint16Array {
    const { width, height } = this.layout;
    const table = new ValueWindow(low, high).values();
    const values = new Uint16Array(codes.length);
    const columns = Math.ceil(width / MACROBLOCK);
    for (let y = 0, at = 0; y < height; y++) {
      const firstCell = Math.floor(y / MACROBLOCK) * columns;
      for (let x = 0; x < width; x++, at++)
        values[at] = Math.min(table[codes[at]!]!, this.#ceilings[firstCell + (x >> 4)]!);
    }
    return values;
  }
}
