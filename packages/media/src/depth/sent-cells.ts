import { RecentMap } from "@emberlink/protocol";

/** This is several seconds of the largest frames. A slice that is forgotten counts as lost. */
const MAX_SLICES_IN_FLIGHT = 4096;

interface Version {
  /** The number of the slice that carried it. */
  readonly number: number;
  readonly level: number;
}

interface Cell {
  /** Slices from this number on were coded from the scene that the encoder now holds for the cell. */
  since: number;
  /** The newest of those that was decoded, and the newest that was sent and is not known to be lost. */
  decoded: Version | undefined;
  sent: Version | undefined;
}

/** Tracks what the operator has of each cell, and so which cells may be skipped. */
export class SentCells {
  readonly #cells: Cell[];
  /** The level of each cell that a slice coded, by the slice's number. */
  readonly #inFlight = new RecentMap<number, ReadonlyMap<number, number>>(MAX_SLICES_IN_FLIGHT);
  #nextNumber = 0;

  constructor(count: number) {
    this.#cells = Array.from({ length: count }, () => ({ since: 0, decoded: undefined, sent: undefined }));
  }

  /**
   * Returns the level that the operator will have, or `undefined` unless it has decoded the held scene. If it has, then
   * the cell shows that scene whichever of the later slices arrive.
   */
  levelOf(cell: number): number | undefined {
    const { decoded, sent } = this.#cells[cell]!;
    return decoded && sent!.level;
  }

  noteChanged(cell: number): void {
    this.#cells[cell] = { since: this.#nextNumber, decoded: undefined, sent: undefined };
  }

  /** Call for each slice in order, with the level of each cell that it codes. */
  noteSent(levels: ReadonlyMap<number, number>): void {
    const number = this.#nextNumber++;
    this.#inFlight.set(number, levels);
    for (const [cell, level] of levels) this.#cells[cell]!.sent = { number, level };
  }

  noteOutcome(number: number, decoded: boolean): void {
    for (const [index, level] of this.#inFlight.get(number) ?? []) {
      const cell = this.#cells[index]!;
      if (number < cell.since) continue;
      if (decoded && number > (cell.decoded?.number ?? -1)) cell.decoded = { number, level };
      if (!decoded && cell.sent?.number === number) cell.sent = undefined;
      if ((cell.sent?.number ?? -1) < (cell.decoded?.number ?? -1)) cell.sent = cell.decoded;
    }
    this.#inFlight.delete(number);
  }
}
