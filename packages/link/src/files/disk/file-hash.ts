import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";

/** Hashing this much holds the event loop for well under a millisecond. */
const BLOCK_BYTES = 64 << 10;

/**
 * The SHA-256 of a file as it is on disk. It keeps in step with the transfer, and spreads the part that earlier attempts
 * carried over the rest, so that a transfer resumes at once and never takes a whole core.
 */
export class FileHash {
  readonly #file: FileHandle;
  readonly #size: number;
  readonly #resumedAt: number;
  readonly #hash = createHash("sha256");
  readonly #block = Buffer.allocUnsafe(BLOCK_BYTES);
  #hashedBytes = 0;

  constructor(file: FileHandle, size: number, resumedAt: number) {
    this.#file = file;
    this.#size = size;
    this.#resumedAt = resumedAt;
  }

  /** Call this when the transfer has reached `offset`. */
  async follow(offset: number, signal: AbortSignal): Promise<void> {
    const share = offset >= this.#size ? 1 : (offset - this.#resumedAt) / (this.#size - this.#resumedAt);
    const end = Math.floor(share * this.#size);
    while (this.#hashedBytes < end) {
      signal.throwIfAborted();
      const length = Math.min(BLOCK_BYTES, end - this.#hashedBytes);
      const { bytesRead } = await this.#file.read(this.#block, 0, length, this.#hashedBytes);
      if (bytesRead === 0) return;
      this.#hash.update(this.#block.subarray(0, bytesRead));
      this.#hashedBytes += bytesRead;
    }
  }

  async digest(signal: AbortSignal): Promise<string> {
    await this.follow(this.#size, signal);
    return this.#hash.copy().digest("hex");
  }
}
