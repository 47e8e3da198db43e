import { deliverableBytes, type Encoded } from "@emberlink/protocol";
import type { SlicesSpec } from "../codec/codec.js";
import type { Size } from "../frame/frame.js";
import { type Grid, gridOf } from "./grid.js";
import { FILL, LevelSearch } from "./level-search.js";
import { Pyramid } from "./pyramid.js";
import { SentCells } from "./sent-cells.js";
import { payloadOf, type SliceLimits, SliceWriter, type Written } from "./slice-writer.js";

/** A frame's airtime adds to its age, so it is limited to this, but to no less than `MIN_PICTURE_BYTES`. */
const AIRTIME_MS = 50;
/** A picture in fewer bytes would show little. On a thinner link each frame renews only part of the picture. */
const MIN_PICTURE_BYTES = 900;
/** This bounds the time that a frame takes to encode and decode. */
const MAX_FRAME_BYTES = 16_000;
/** A pixel that differs by up to this many codes, or 2.4%, is taken for noise. The next is for a link with room. */
const NOISE_CODES = { thin: 12, wide: 4 } as const;
const WIDE_BITS_A_PIXEL = 0.5;
/** While any cell changes, the still ones get up to this share of the bytes, in proportion to their number. */
const SHARPENING_SHARE = 0.6;
/** Each refinement codes the whole cell again, so it is worth only a large step. The second is for a cell at its limit. */
const SHARPENING_LEVELS = [12, 4] as const;
/** Each cell that proves too large to refine has cost time. */
const MAX_MISFITS = 8;

type Levels = (number | undefined)[];

/** Encodes the depth frames of one epoch. Changed cells share one level, and still cells are skipped or refined. */
export class DepthEncoder {
  readonly #grid: Grid;
  readonly #pyramid: Pyramid;
  readonly #writer: SliceWriter;
  readonly #sent: SentCells;
  /** For each cell, the room that its last refinement did not fit in. */
  readonly #misfitBytes: Float64Array;
  readonly #search = new LevelSearch();
  /** The first cell that the last frame had no room for. */
  #firstCell = 0;

  constructor(size: Size) {
    this.#grid = gridOf(size);
    this.#pyramid = new Pyramid(this.#grid);
    this.#writer = new SliceWriter(this.#grid, this.#pyramid);
    this.#sent = new SentCells(this.#grid.count);
    this.#misfitBytes = new Float64Array(this.#grid.count);
  }

  encode(mm: Uint16Array, spec: SlicesSpec["slices"]): Encoded {
    const { count } = this.#grid;
    for (const { number, arrived } of spec.outcomes) this.#sent.noteOutcome(number, arrived);
    const limits = { ...spec, wireBytes: frameBytes(spec) };
    this.#takeChanges(mm, (8 * limits.wireBytes) / mm.length < WIDE_BITS_A_PIXEL ? NOISE_CODES.thin : NOISE_CODES.wide);

    const shown = Array.from({ length: count }, (_, cell) => this.#sent.levelOf(cell));
    const changedShare = shown.filter((level) => level === undefined).length / count;
    const refined = this.#refine(shown, changedShare, limits);
    const pictureBytes = Math.max(changedShare * MIN_PICTURE_BYTES, limits.wireBytes);
    let { levels, written } = this.#fit(shown, refined, { ...limits, wireBytes: pictureBytes });
    if (written.wireBytes > limits.wireBytes) written = this.#writer.write(this.#firstCell, levels, limits);

    for (const { firstCell, cellCount } of written.slices) {
      const cells = Array.from({ length: cellCount }, (_, i) => (firstCell + i) % count);
      this.#sent.noteSent(new Map(cells.flatMap((cell) => (levels[cell] === undefined ? [] : [[cell, levels[cell]]]))));
    }
    this.#firstCell = (this.#firstCell + written.cellCount) % count;
    const { slices } = written;
    const partial = written.cellCount < count;
    const sharpest = !partial && refined.size === 0 && !this.#canImprove(shown, levels);
    return {
      payloads: slices.map((slice, i) => payloadOf(slice, i === slices.length - 1)),
      partial,
      sharpest,
      starved: levels.some((level) => level !== undefined && level > 0) && limits.wireBytes < MAX_FRAME_BYTES,
    };
  }

  #takeChanges(mm: Uint16Array, toleranceCodes: number): void {
    for (let cell = 0; cell < this.#grid.count; cell++) {
      if (this.#pyramid.matches(mm, cell, toleranceCodes)) continue;
      this.#pyramid.take(mm, cell);
      this.#sent.noteChanged(cell);
      this.#misfitBytes[cell] = 0;
    }
  }

  /** Writes the refined cells, and the cells that may not be skipped at a level that fits the limits. */
  #fit(shown: Levels, refined: ReadonlyMap<number, number>, limits: SliceLimits): { levels: Levels; written: Written } {
    const encodeAt = (level: number) => {
      const levels = shown.map((known, cell) => (known === undefined ? level : refined.get(cell)));
      // A pass may run over, since the whole of its size gives the better estimate.
      const written = this.#writer.write(this.#firstCell, levels, { ...limits, wireBytes: 2 * limits.wireBytes });
      return { levels, written, fill: ((written.wireBytes / limits.wireBytes) * shown.length) / written.cellCount };
    };
    return shown.includes(undefined) ? this.#search.run(encodeAt) : encodeAt(0);
  }

  /** Chooses finer levels for the still cells that are coarser than the changed ones, coarsest first. */
  #refine(shown: Levels, changedShare: number, limits: SliceLimits): Map<number, number> {
    const { wireBytes, maxPayloadBytes, overheadBytes } = limits;
    const [share, finest] = changedShare > 0 ? [SHARPENING_SHARE * (1 - changedShare), this.#search.level] : [1, 0];
    const coarse = [...shown.keys()].filter((cell) => shown[cell]! > finest).sort((a, b) => shown[b]! - shown[a]!);
    // The rest is for the skipped cells, and for the gaps that whole cells leave in datagrams.
    let roomBytes = FILL.aim * share * (wireBytes - overheadBytes * Math.ceil(wireBytes / maxPayloadBytes));
    const cellRoomBytes = Math.min(roomBytes, FILL.aim * maxPayloadBytes);
    const refined = new Map<number, number>();
    let misfits = 0;
    for (const cell of coarse) {
      if (misfits === MAX_MISFITS) break;
      if (cellRoomBytes <= 2 * this.#misfitBytes[cell]!) continue;
      let [level, bytes] = [0, Number.POSITIVE_INFINITY];
      for (const step of SHARPENING_LEVELS) {
        if (bytes <= cellRoomBytes) break;
        level = Math.max(0, shown[cell]! - step);
        bytes = this.#writer.measure(cell, level);
      }
      if (bytes > cellRoomBytes) {
        this.#misfitBytes[cell] = cellRoomBytes;
        misfits += 1;
        continue;
      }
      if (bytes > roomBytes) break;
      refined.set(cell, level);
      roomBytes -= bytes;
    }
    return refined;
  }

  #canImprove(shown: Levels, levels: Levels): boolean {
    return shown.some((level, cell) => (level ?? levels[cell]!) > 0 && this.#misfitBytes[cell] === 0);
  }
}

function frameBytes({ wireBytes, link, urgent }: SlicesSpec["slices"]): number {
  const timelyBytes = deliverableBytes(link, AIRTIME_MS).reduce((sum, bytes) => sum + bytes);
  return Math.min(wireBytes, MAX_FRAME_BYTES, urgent ? Math.max(MIN_PICTURE_BYTES, timelyBytes) : wireBytes);
}
