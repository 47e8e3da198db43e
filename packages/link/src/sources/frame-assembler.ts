import { type Frame, type FrameShape, frameBytes } from "@emberlink/codec";

/** Finds the frames in a stream of bytes, however the stream is cut into chunks. */
export interface FrameParser {
  /** The frames that this chunk completes. Each one's bytes last until its successor has been yielded and let go. */
  push(chunk: Uint8Array): Iterable<Frame>;
  /** Whether the bytes so far end inside a frame. */
  readonly midFrame: boolean;
}

/** Parses frames that lie end to end. It fills two buffers in turn, so each byte is copied once and none allocated. */
export class FrameAssembler implements FrameParser {
  #filling: Frame;
  #spare: Frame;
  #filledBytes = 0;

  constructor(shape: FrameShape) {
    this.#filling = { ...shape, data: new Uint8Array(frameBytes(shape)) };
    this.#spare = { ...shape, data: new Uint8Array(frameBytes(shape)) };
  }

  get midFrame(): boolean {
    return this.#filledBytes > 0;
  }

  /** How much more the frame being filled needs. */
  get missingBytes(): number {
    return this.#filling.data.length - this.#filledBytes;
  }

  *push(chunk: Uint8Array): Generator<Frame> {
    for (let offset = 0; offset < chunk.length; ) {
      const piece = chunk.subarray(offset, offset + this.missingBytes);
      this.#filling.data.set(piece, this.#filledBytes);
      this.#filledBytes += piece.length;
      offset += piece.length;
      if (this.missingBytes > 0) return;
      [this.#filling, this.#spare] = [this.#spare, this.#filling];
      this.#filledBytes = 0;
      yield this.#spare;
    }
  }
}
