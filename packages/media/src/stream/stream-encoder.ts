import type { Encoded, EncodeRequest } from "@emberlink/protocol";
import type { EmitEarly, Encoder, HeldFrame } from "../codec/codec.js";
import { type CodecName, codecNamed, layoutFor } from "../codecs.js";
import { type Frame, sameShape, type ThermalUnits } from "../frame/frame.js";

/** Holds one stream's newest frame, chooses its layout, and encodes it on request. */
export class StreamEncoder {
  readonly #codec: CodecName;
  #encoder: Encoder;
  #newest: HeldFrame | undefined;
  #buffers: readonly Uint8Array[] = [];
  #lastEncoded: Uint8Array | undefined;
  #skippedSince = false;

  constructor(codec: CodecName) {
    this.#codec = codec;
    this.#encoder = this.#createEncoder();
  }

  /** Its bytes may be overwritten by the next frame. */
  get newest(): HeldFrame | undefined {
    return this.#newest;
  }

  /** A hung camera repeats its last frame, and so do some healthy thermal cameras. A repeat is not a new frame. */
  isRepeat(frame: Frame): boolean {
    const last = this.#skippedSince ? undefined : this.#newest;
    return last !== undefined && sameShape(last.layout, frame) && Buffer.compare(last.data, frame.data) === 0;
  }

  /** Call when a different frame was not sent. The next one is then new even if it equals the held frame. */
  skip(): void {
    this.#skippedSince = true;
  }

  /** Copies the frame's bytes, over those of an earlier frame that is not being encoded. */
  take(frame: Frame, units: ThermalUnits): HeldFrame {
    let layout = this.#newest?.layout;
    if (!layout || !sameShape(layout, frame) || layout.thermalUnits !== units) {
      layout = layoutFor(frame, this.#codec, units);
      this.#encoder.prepare?.(layout);
      // They are shared, so that an encoder's thread reads them in place.
      this.#buffers = [0, 1].map(() => new Uint8Array(new SharedArrayBuffer(frame.data.length)));
    }
    const data = this.#buffers.find((buffer) => buffer !== this.#lastEncoded)!;
    // A typed array's own `set` copies to shared memory a byte at a time, unless both sides are aligned alike.
    Buffer.from(data.buffer).fill(frame.data);
    this.#skippedSince = false;
    this.#newest = { layout, data };
    return this.#newest;
  }

  /** Returns a promise if the work is done on another thread. */
  encode(request: EncodeRequest<HeldFrame>, emitEarly: EmitEarly): Encoded | Promise<Encoded> {
    this.#lastEncoded = request.frame.data;
    return this.#encoder.encode(request.frame, request, emitEarly);
  }

  /** Call after a failure, in which the encoder may have lost its thread or its state. */
  async replaceEncoder(): Promise<void> {
    const failed = this.#encoder;
    this.#encoder = this.#createEncoder();
    await failed.close?.();
  }

  async close(): Promise<void> {
    await this.#encoder.close?.();
  }

  #createEncoder(): Encoder {
    const codec = codecNamed(this.#codec);
    return codec.createThreadedEncoder?.() ?? codec.createEncoder();
  }
}
