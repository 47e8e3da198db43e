import { codecNamed, type Frame, type FrameShape, layoutFor, sameShape } from "@emberlink/media";
import type { Encoded } from "@emberlink/protocol";

/** Each payload starts its entropy coding afresh, so longer ones are more efficient. This is ember's longest. */
const MAX_PAYLOAD_BYTES = 2000;

export type CodedShape = FrameShape & { readonly depth?: boolean };

/** An ember or depth encoder for a socket that is reliable and ordered, so that each picture can predict from the last. */
export class ViewerEncoder {
  readonly #encoder;
  readonly #layout;
  readonly #onClose: () => void;
  #outcomes: { readonly number: number; readonly arrived: true }[] = [];
  #nextNumber = 0;

  constructor(shape: CodedShape, onClose: () => void) {
    this.#layout = layoutFor(shape, shape.depth ? "depth" : "ember", "counts");
    // On more threads it would hold up the decoding of the link itself.
    this.#encoder = codecNamed(this.#layout.codec).createThreadedEncoder!(1);
    this.#onClose = onClose;
  }

  accepts(shape: FrameShape): boolean {
    return sameShape(shape, this.#layout);
  }

  /** Every payload must be sent. `key` means that they need none that came before. */
  async encode(
    { data }: Frame,
    budgetBytes: number,
  ): Promise<{ payloads: readonly Uint8Array[]; key: boolean; sharpest: boolean }> {
    const key = this.#nextNumber === 0;
    const payloads: Uint8Array[] = [];
    for (;;) {
      const { partial, sharpest = false, ...encoded } = await this.#encodeOnce(data, budgetBytes);
      payloads.push(...encoded.payloads);
      // The header dates the whole picture, so no part may be left for later.
      if (!partial) return { payloads, key, sharpest };
    }
  }

  /** Call once, while no frame is being encoded. */
  async close(): Promise<void> {
    this.#onClose();
    await this.#encoder.close?.();
  }

  async #encodeOnce(data: Uint8Array, budgetBytes: number): Promise<Encoded> {
    const slices = {
      ...{ epoch: 0, wireBytes: budgetBytes, maxPayloadBytes: MAX_PAYLOAD_BYTES, overheadBytes: 0 },
      // The budget alone sets the size of a frame that is not urgent, whatever the link's rate.
      ...{ urgent: false, link: { bytesPerMs: budgetBytes, latenessMs: 0, loss: 0 }, outcomes: this.#outcomes },
    };
    const encoded = await this.#encoder.encode({ layout: this.#layout, data }, { slices });
    this.#outcomes = encoded.payloads.map(() => ({ number: this.#nextNumber++, arrived: true }));
    return encoded;
  }
}
