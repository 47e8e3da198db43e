import { performance as nodePerformance } from "node:perf_hooks";
import { type Frame, type FrameShape, frameBytes } from "@emberlink/codec";
import { BURST_GAP_MS, BurstCheck } from "./burst-check.js";
import { FrameAssembler, type FrameParser } from "./frame-assembler.js";

/** So many bursts in a row, each one frame long, show where the writer's frames begin. */
const BURSTS_NEEDED = 3;

/**
 * Parses the raw frames that other programs write to a pipe, and holds their shape against the bursts that they come in.
 *
 * A pipe shows no end if one writer dies partway through a frame and the next has it open already. So when a writer
 * that paused between frames now pauses at one place within them, that place is taken for the frame boundary.
 */
export class PipeParser implements FrameParser {
  readonly #shape: FrameShape;
  readonly #bursts: BurstCheck;
  readonly #idleMs: () => number;
  #assembler: FrameAssembler;
  #idleAtLastReadMs = Number.NEGATIVE_INFINITY;
  #burstBytes = 0;
  #frameLongBursts = 0;
  #pausesBetweenFrames = false;

  /** `idleMs` counts only time spent waiting, since a busy reader would otherwise see pauses that the writer never made. */
  constructor(
    name: string,
    shape: FrameShape,
    warn: (message: string) => void,
    idleMs: () => number = () => nodePerformance.eventLoopUtilization().idle,
  ) {
    this.#shape = shape;
    this.#bursts = new BurstCheck(name, shape, warn);
    this.#idleMs = idleMs;
    this.#assembler = new FrameAssembler(shape);
  }

  get midFrame(): boolean {
    return this.#assembler.midFrame;
  }

  /** Throws an `EmberlinkError` once the bursts are plainly frames of another shape. */
  push(chunk: Uint8Array): Iterable<Frame> {
    this.#bursts.record(chunk.length, performance.now());
    const idleMs = this.#idleMs();
    if (idleMs - this.#idleAtLastReadMs >= BURST_GAP_MS) this.#handlePause();
    this.#idleAtLastReadMs = idleMs;
    this.#burstBytes += chunk.length;
    return this.#assembler.push(chunk);
  }

  #handlePause(): void {
    this.#frameLongBursts = this.#burstBytes === frameBytes(this.#shape) ? this.#frameLongBursts + 1 : 0;
    this.#burstBytes = 0;
    if (this.#frameLongBursts < BURSTS_NEEDED) return;
    if (!this.midFrame) this.#pausesBetweenFrames = true;
    else if (this.#pausesBetweenFrames) this.#assembler = new FrameAssembler(this.#shape);
  }
}
