// Threads are added here, so that the rest of ember does not depend on Node.

import type { Encoded } from "@emberlink/protocol";
import type { Codec, EmitEarly, Encoder, HeldFrame, SlicesSpec } from "../codec/codec.js";
import { ember } from "../ember/codec.js";
import { type FrameShape, type Size, sameShape } from "../frame/frame.js";
import { ThreadedDecoder } from "./threaded-decoder.js";
import { ThreadedEncoder } from "./threaded-encoder.js";

/** A frame this small takes under a millisecond to encode, which is too little to justify a thread's memory. */
const MAX_INLINE_PIXELS = 80 * 64;

function isSmall({ width, height }: Size): boolean {
  return width * height <= MAX_INLINE_PIXELS;
}

/** Has an encoder for the shape of the frame that it was last asked for. A new shape always comes with a new epoch. */
class EncoderByShape implements Encoder {
  readonly #maxThreads: number | undefined;
  #current: { readonly shape: FrameShape; readonly encoder: Encoder } | undefined;

  constructor(maxThreads: number | undefined) {
    this.#maxThreads = maxThreads;
  }

  prepare(shape: FrameShape): void {
    this.#current ??= {
      shape,
      encoder: isSmall(shape) ? ember.createEncoder() : new ThreadedEncoder(shape, this.#maxThreads),
    };
  }

  encode(frame: HeldFrame, order: SlicesSpec, emitEarly?: EmitEarly): Encoded | Promise<Encoded> {
    const last = this.#current;
    if (last && !sameShape(last.shape, frame.layout)) this.#current = undefined;
    this.prepare(frame.layout);
    // The old one closes only now, so that the pool keeps its threads.
    if (last !== this.#current) void last?.encoder.close?.();
    return this.#current!.encoder.encode(frame, order, isSmall(frame.layout) ? undefined : emitEarly);
  }

  async close(): Promise<void> {
    await this.#current?.encoder.close?.();
  }
}

export const threadedEmber: Codec = {
  ...ember,
  createThreadedEncoder: (maxThreads) => new EncoderByShape(maxThreads),
  createThreadedDecoder: (layout, listener) => (isSmall(layout) ? undefined : new ThreadedDecoder(layout, listener)),
};
