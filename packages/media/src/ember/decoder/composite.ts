import type { Composite } from "../../codec/codec.js";
import type { Layout } from "../../codec/layout.js";
import { PictureAges, type StripDate } from "../../codec/picture-ages.js";
import { convert } from "../../frame/convert.js";
import { type Frame, frameBytes } from "../../frame/frame.js";
import { bytes16 } from "../../frame/levels.js";
import { blackYuv } from "../../frame/yuv.js";
import { type Grid, gridOf, hasColour, overlay, type Tiled } from "../format/coded-format.js";
import { type HotSpot, macroblockOf, paintHotSpot } from "../format/hot-spots.js";
import { NO_SEAM, toFormat, toPlanes, toTiles } from "../format/resample.js";
import type { DecodedStrip } from "./decoder.js";
import { ThermalCells } from "./thermal-cells.js";

/** The picture at one scale. The arrays have an entry for each macroblock. */
interface Canvas extends Tiled {
  readonly grid: Grid;
  /** The order of the strip whose pixels it shows. A later strip may have skipped it, and so renewed only its date. */
  readonly orders: Float64Array;
  /** The quantiser with which to deblock its top edge, or `NO_SEAM` if that edge is inside its strip. */
  readonly seams: Int8Array;
}

/**
 * The picture at the operator. It is held at the newest strip's scale and upscaled as a whole in `snapshot`, so scaling
 * leaves no seams. A cell is a macroblock at full size.
 */
export class EmberComposite implements Composite {
  readonly layout: Layout;
  readonly ages: PictureAges;
  readonly #cells: Grid;
  readonly #thermal: ThermalCells | undefined;
  /** Keyed by cell. */
  readonly #hotSpots = new Map<number, readonly HotSpot[]>();
  #canvas: Canvas | undefined;
  #newestOrder = -1;

  constructor(layout: Layout) {
    this.layout = layout;
    this.ages = new PictureAges(layout);
    this.#cells = gridOf(layout, 0);
    this.#thermal = layout.pixelFormat === "gray16le" ? new ThermalCells(layout, this.#cells.count) : undefined;
  }

  get painted(): boolean {
    return this.#canvas !== undefined;
  }

  /** Returns the cells that took the strip's date. */
  paint(strip: DecodedStrip, { captured, order, header }: StripDate): number[] {
    const { start, end, skipped, format } = strip;
    const canvas = this.#canvasFor(format.scale, order);
    if (!canvas) return [];
    const date = { captured, order, header };
    const [dated, repainted, overtaken]: [number[], number[], Set<number>] = [[], [], new Set()];
    let coded = false;
    const visit = (cell: number): void => {
      // A skipped macroblock cannot renew a cell that has never arrived.
      if ((coded || this.ages.has(cell)) && this.ages.claimCell(cell, date)) dated.push(cell);
      if (coded && this.#thermal) repainted.push(cell);
    };
    for (let index = start; index < end; index++) {
      if (order < canvas.orders[index]!) {
        overtaken.add(index);
        continue;
      }
      coded = !skipped[index - start];
      if (format.scale === 0) visit(index);
      else this.#forEachCell(canvas, index, visit);
      if (!coded) continue;
      canvas.orders[index] = order;
      canvas.seams[index] = index - canvas.grid.columns < start ? strip.quantiser : NO_SEAM;
    }
    overlay(canvas.tiles, strip, overtaken.size > 0 ? overtaken : undefined);
    if (format.span) this.#thermal?.setWindow(repainted, format.span);
    this.#thermal?.setQuantiser(repainted, strip.quantiser);
    if (strip.ceiling !== undefined) this.#thermal?.setCeiling(dated, strip.ceiling);
    this.#replaceHotSpots(dated, strip.hotSpots);
    return dated;
  }

  snapshot(data: Uint8Array = new Uint8Array(frameBytes(this.layout))): Frame {
    const { width, height, pixelFormat } = this.layout;
    if (!this.#canvas) return { width, height, pixelFormat, data: data.fill(0) };
    const coded = { width, height, pixelFormat: hasColour(this.layout) ? "yuv420p" : "gray" } as const;
    const planes = coded.pixelFormat === pixelFormat ? data : new Uint8Array(frameBytes(coded));
    toPlanes(this.layout, this.#canvas, this.#canvas.seams, planes);
    const values = this.#thermal?.widen(planes) ?? planes;
    for (const spots of this.#hotSpots.values()) for (const spot of spots) paintHotSpot(this.layout, values, spot);
    if (this.#thermal) data.set(bytes16(values));
    else if (planes !== data) data.set(convert({ ...coded, data: planes }, pixelFormat).data);
    return { width, height, pixelFormat, data };
  }

  /** Converts the picture to a strip's scale. Returns `undefined` if a newer strip has set another scale. */
  #canvasFor(scale: number, order: number): Canvas | undefined {
    const { layout } = this;
    const before = this.#canvas;
    if (before?.format.scale !== scale) {
      if (order < this.#newestOrder) return undefined;
      const format = { scale, span: undefined };
      const black = (): Uint8Array =>
        hasColour(layout) ? blackYuv(layout) : new Uint8Array(layout.width * layout.height);
      const tiles = before ? toFormat(layout, before, format).tiles : toTiles(layout, black(), scale);
      const grid = gridOf(layout, scale);
      const orders = new Float64Array(grid.count).fill(this.#newestOrder);
      this.#canvas = { format, tiles, grid, orders, seams: new Int8Array(grid.count).fill(NO_SEAM) };
    }
    this.#newestOrder = Math.max(this.#newestOrder, order);
    return this.#canvas;
  }

  #forEachCell({ grid, format: { scale } }: Canvas, index: number, visit: (cell: number) => void): void {
    const { columns, rows } = this.#cells;
    const column = index % grid.columns;
    const row = (index - column) / grid.columns;
    for (let y = row << scale; y < Math.min(rows, (row + 1) << scale); y++) {
      for (let x = column << scale; x < Math.min(columns, (column + 1) << scale); x++) visit(y * columns + x);
    }
  }

  #replaceHotSpots(cells: readonly number[], spots: readonly HotSpot[]): void {
    if (this.#hotSpots.size > 0) for (const cell of cells) this.#hotSpots.delete(cell);
    for (const spot of spots) {
      const cell = macroblockOf(this.layout, spot, 0);
      if (cells.includes(cell)) this.#hotSpots.set(cell, [...(this.#hotSpots.get(cell) ?? []), spot]);
    }
  }
}
