import { sameBytes } from "../wire/bytes.js";
import { LAYOUT_SLOTS, SHORT_TIME_MAX_AGE_MS } from "../wire/constants.js";
import { type Region, SHORT_FORM_MAX_CELLS, STRIP_HEADER_BYTES, type StripRecord } from "../wire/strip.js";
import { CellLedger } from "./cell-ledger.js";
import { EncodeLimit } from "./encode-limit.js";
import { planFrame, type StripOrder } from "./frame-plan.js";
import type { Outgoing } from "./outgoing.js";
import type { Pacer } from "./pacer.js";

/** Below this a frame is mostly headers, so the frame rate gives way instead. */
const MIN_FRAME_BYTES = 600;
/** A frame takes no more airtime than this however slow the source, since its airtime is part of its age. */
const MAX_FRAME_MS = 200;
const ASSUMED_PERIOD_MS = 100;
/** After this long without a new frame, spare capacity goes to repairing and sharpening the last one. */
const IDLE_MS = 400;
/** Strips that the link has held up for this long give way to a newer frame. */
const MAX_HELD_MS = 300;
/** Leaves time for a cut to be made and sent in the form that it was sized for. */
const SHORT_FORM_MARGIN_MS = 4000;

/** All that the protocol knows of how a picture is divided and coded. */
export interface StripLayout {
  /** Tells the receiver's codec the rest. */
  readonly description: Uint8Array;
  readonly cellCount: number;
  /** Set if a strip's size follows from its cell count. Otherwise the codec meets any budget. */
  readonly fixedSize?: { readonly headBytes: number; readonly cellBytes: number };
}

/** A request to the driver: encode these regions of this frame, and pass the payloads to `handleCut`. */
export interface Cut<Frame> {
  readonly frame: Frame;
  readonly strips: readonly StripOrder[];
}

/** A frame's first rendering has an even version, and its sharpest the odd one above. */
interface Held<Frame> {
  readonly frame: Frame;
  readonly version: number;
  readonly capturedAtMs: number;
  readonly offeredAtMs: number;
}

interface Job<Frame> {
  readonly cut: Cut<Frame>;
  readonly ledger: CellLedger;
  readonly version: number;
  readonly capturedAtMs: number;
  readonly startedAtMs: number;
  /** The budget, if this is a whole frame. */
  readonly frameBytes: number | undefined;
}

/** Holds the newest frame, and chooses what to cut from it at the moment when the pacer has room. */
export class PictureOutbox<Frame> {
  readonly #roomBytes: number;
  #stream: { readonly layout: StripLayout; readonly slot: number; ledger: CellLedger } | undefined;
  #newest: Held<Frame> | undefined;
  /** The version of the last whole frame that was cut. */
  #cutVersion = -1;
  #job: Job<Frame> | undefined;
  #cutMs = 0;
  readonly #encodeLimit = new EncodeLimit();
  /** At most one cut, waiting only for the line. */
  #ready:
    | { readonly job: Job<Frame>; readonly atMs: number; readonly strips: (Region & { payload: Uint8Array })[] }
    | undefined;

  /** `roomBytes` is the plaintext that a datagram holds. */
  constructor(roomBytes: number) {
    this.#roomBytes = roomBytes;
  }

  get announcement(): { readonly slot: number; readonly description: Uint8Array } | undefined {
    return this.#stream && { slot: this.#stream.slot, description: this.#stream.layout.description };
  }

  /** The receiver has every part of the newest frame, if there is one. */
  get delivered(): boolean {
    return !this.#stream || !this.#newest || this.#stream.ledger.leastArrived >= this.#newest.version;
  }

  /** It has them at their sharpest. */
  get settled(): boolean {
    return !this.#stream || !this.#newest || this.#stream.ledger.leastArrived >= this.#sharpest(this.#newest);
  }

  get hasStrips(): boolean {
    return this.#ready !== undefined;
  }

  /** Tells whether the layout is a new one. */
  offer(frame: Frame, layout: StripLayout, capturedAtMs: number, nowMs: number): boolean {
    this.#newest = { frame, version: (this.#newest?.version ?? -2) + 2, capturedAtMs, offeredAtMs: nowMs };
    if (this.#stream && sameBytes(this.#stream.layout.description, layout.description)) return false;
    const slot = ((this.#stream?.slot ?? -1) + 1) % LAYOUT_SLOTS;
    this.#stream = { layout, slot, ledger: new CellLedger(layout.cellCount) };
    this.#ready = undefined;
    return true;
  }

  /** Starts the newest frame over, as for a receiver that has seen nothing. */
  resendAll(): void {
    if (this.#stream) this.#stream.ledger = new CellLedger(this.#stream.layout.cellCount);
    this.#ready = undefined;
    this.#cutVersion = -1;
  }

  cutAtMs(pacer: Pacer, periodMs: number | undefined): number {
    const newest = this.#newest;
    if (!this.#stream || !newest || this.#job || this.#ready) return Number.POSITIVE_INFINITY;
    const { layout, ledger } = this.#stream;
    if (!layout.fixedSize && this.#cutVersion < newest.version) {
      return pacer.pixelsAtMs(this.#shareBytes(pacer, periodMs) - MIN_FRAME_BYTES);
    }
    if (ledger.leastSent >= this.#sharpest(newest)) return Number.POSITIVE_INFINITY;
    const wantedAtMs = newest.offeredAtMs + (layout.fixedSize ? 0 : IDLE_MS);
    return Math.max(wantedAtMs, pacer.pixelsAtMs(0), pacer.lineFreeAtMs());
  }

  /** Call only once `cutAtMs` has come. */
  startCut(pacer: Pacer, periodMs: number | undefined, nowMs: number): Cut<Frame> {
    const { layout, ledger } = this.#stream!;
    const { frame, capturedAtMs } = this.#newest!;
    let { version } = this.#newest!;
    const form = this.#form(capturedAtMs, nowMs + SHORT_FORM_MARGIN_MS);
    const budgetBytes = this.#roomBytes - STRIP_HEADER_BYTES[form];
    let strips: StripOrder[];
    let frameBytes: number | undefined;
    if (layout.fixedSize) {
      const { headBytes, cellBytes } = layout.fixedSize;
      strips = [{ ...ledger.stalest(Math.floor((budgetBytes - headBytes) / cellBytes)), budgetBytes }];
    } else if (this.#cutVersion < version) {
      const affordable = this.#shareBytes(pacer, periodMs) - pacer.debtBytes(nowMs);
      frameBytes = Math.max(MIN_FRAME_BYTES, Math.min(affordable, this.#encodeLimit.maxBytes));
      strips = planFrame(layout.cellCount, frameBytes, this.#roomBytes, form);
      // Stalest first, so that a frame that is cut short does not leave out the same strips as the last.
      const stalest = ledger.stalest(1).firstCell;
      strips.push(
        ...strips.splice(
          0,
          strips.findLastIndex(({ firstCell }) => firstCell <= stalest),
        ),
      );
      this.#cutVersion = version;
    } else {
      strips = [{ ...ledger.stalest(1), budgetBytes }];
      version += 1;
    }
    this.#job = { cut: { frame, strips }, ledger, version, capturedAtMs, startedAtMs: nowMs, frameBytes };
    return this.#job.cut;
  }

  /** `payloads` are in the order of the cut's strips. */
  finishCut(payloads: readonly Uint8Array[], nowMs: number): void {
    const job = this.#job;
    if (!job) throw new Error("no cut was asked for");
    this.#job = undefined;
    if (job.frameBytes !== undefined) {
      this.#cutMs = nowMs - job.startedAtMs;
      this.#encodeLimit.observe(job.frameBytes, this.#cutMs);
    }
    if (job.ledger !== this.#stream?.ledger) return;
    this.#ready = { job, atMs: nowMs, strips: job.cut.strips.map((strip, i) => ({ ...strip, payload: payloads[i]! })) };
  }

  /** Adds the strips that fit. It may add none, having found them stale. */
  fill(outgoing: Outgoing, nowMs: number): void {
    const { job, atMs, strips } = this.#ready!;
    if (nowMs - atMs > MAX_HELD_MS && job.version < this.#newest!.version) {
      this.#ready = undefined;
      return;
    }
    const form = this.#form(job.capturedAtMs, nowMs);
    const capturedAt = outgoing.wireTime(job.capturedAtMs);
    const { slot } = this.#stream!;
    while (strips[0]) {
      const { firstCell, cellCount, payload } = strips[0];
      if (!outgoing.add({ type: "strip", form, slot, capturedAt, firstCell, cellCount, payload })) break;
      outgoing.receipts.push(job.ledger.noteSent(strips.shift()!, job.version));
    }
    // Nothing fits only if the frame has aged out of the form that its strips were sized for.
    if (outgoing.packet.empty) this.resendAll();
    else if (strips.length === 0) this.#ready = undefined;
  }

  /** A frame's share of the rung. When the encoder is slower than the camera, there are fewer frames to share it. */
  #shareBytes(pacer: Pacer, periodMs: number | undefined): number {
    const shareMs = Math.min(MAX_FRAME_MS, Math.max(periodMs ?? ASSUMED_PERIOD_MS, this.#cutMs));
    return Math.max(MIN_FRAME_BYTES, pacer.pixelBytesPerMs * shareMs);
  }

  #sharpest({ version }: Held<Frame>): number {
    return this.#stream?.layout.fixedSize ? version : version + 1;
  }

  #form(capturedAtMs: number, sentAtMs: number): StripRecord["form"] {
    const fits = this.#stream!.layout.cellCount <= SHORT_FORM_MAX_CELLS;
    return fits && sentAtMs - capturedAtMs < SHORT_TIME_MAX_AGE_MS ? "short" : "long";
  }
}
