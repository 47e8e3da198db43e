import { decodeImageFrame, type Frame, type ImageFormat } from "@emberlink/media";
import { EmberlinkError, MAX_STREAMS } from "@emberlink/protocol";

interface Waiting {
  readonly format: ImageFormat;
  readonly bytes: Uint8Array;
  resolve(frame: Frame | undefined): void;
  reject(error: unknown): void;
}

/** Decodes one client's JPEG and PNG frames, one at a time. Only the newest of each stream waits. */
export class ImageFrames {
  /** The frames are keyed by stream, longest waiting first. */
  readonly #waiting = new Map<string, Waiting>();
  #decoding = false;

  /** Resolves to `undefined` if a newer frame of the stream has replaced this one. Rejects with an `EmberlinkError`. */
  decode(stream: string, format: ImageFormat, bytes: Uint8Array): Promise<Frame | undefined> {
    const replaced = this.#waiting.get(stream);
    if (!replaced && this.#waiting.size === MAX_STREAMS)
      throw new EmberlinkError("too_many_names", `the limit of ${MAX_STREAMS} streams has been reached`);
    replaced?.resolve(undefined);
    return new Promise((resolve, reject) => {
      this.#waiting.set(stream, { format, bytes, resolve, reject });
      if (!this.#decoding) void this.#work();
    });
  }

  async #work(): Promise<void> {
    this.#decoding = true;
    for (const [stream, { format, bytes, resolve, reject }] of this.#waiting) {
      this.#waiting.delete(stream);
      await decodeImageFrame(format, bytes).then(resolve, reject);
    }
    this.#decoding = false;
  }
}
