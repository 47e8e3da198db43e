import { type Form, HEADER_BYTES_OF, SHORT_FORM_MAX_CELLS } from "../wire/strip.js";
import { CellLedger } from "./cell-ledger.js";
import type { Cutter, Job, Offer, StripLayout } from "./cutter.js";
import { planFrame, type StripOrder } from "./frame-plan.js";

/** For a codec whose strips stand alone: the protocol chooses their regions, stalest first. */
export class StripCutter implements Cutter {
  readonly minFrameBytes = 600;
  readonly stuck = false;
  readonly #cellCount: number;
  readonly #fixedSize: StripLayout["fixedSize"];
  readonly #roomBytes: number;
  #ledger: CellLedger;

  constructor(cellCount: number, fixedSize: StripLayout["fixedSize"], roomBytes: number) {
    this.#cellCount = cellCount;
    this.#fixedSize = fixedSize;
    this.#roomBytes = roomBytes;
    this.#ledger = new CellLedger(cellCount);
  }

  get leastArrived(): number {
    return this.#ledger.leastArrived;
  }

  get leastSent(): number {
    return this.#ledger.leastSent;
  }

  allows(form: Form): boolean {
    return form === "long" || this.#cellCount <= SHORT_FORM_MAX_CELLS;
  }

  cutFrame(version: number, { wireBytes }: Offer, form: Form): Job {
    const strips = planFrame(this.#cellCount, wireBytes, this.#roomBytes, form);
    // Stalest first, so that a frame that is cut short does not leave out the same strips as the last.
    const stalest = this.#ledger.stalest(1).firstCell;
    const first = strips.findLastIndex(({ firstCell }) => firstCell <= stalest);
    return this.#job([...strips.slice(first), ...strips.slice(0, first)], version);
  }

  cutMore(version: number, _offer: Offer, form: Form): Job {
    const budgetBytes = this.#roomBytes - HEADER_BYTES_OF.strip[form];
    const size = this.#fixedSize;
    const cellCount = size ? Math.floor((budgetBytes - size.headBytes) / size.cellBytes) : 1;
    return this.#job([{ ...this.#ledger.stalest(cellCount), budgetBytes }], version);
  }

  resume(): void {
    this.#ledger = new CellLedger(this.#cellCount);
  }

  #job(strips: readonly StripOrder[], version: number): Job {
    return {
      order: { strips },
      finish: ({ payloads }) =>
        strips.map(({ firstCell, cellCount }, i) => ({
          content: { type: "strip", firstCell, cellCount, payload: payloads[i]! },
          dispatch: () => this.#ledger.noteSent({ firstCell, cellCount }, version),
        })),
    };
  }
}
