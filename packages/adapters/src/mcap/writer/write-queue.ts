import type { Store } from "./store.js";

/** Small writes are joined up to this size. Joining more would keep the link waiting. */
const BATCH_BYTES = 2 << 20;

interface Write {
  readonly bytes: Uint8Array;
  /** How many of the bytes belong to topics. */
  readonly topicBytes: number;
}

/** A write queue for a store. It never blocks, so the caller must keep `pendingBytes` within a limit. */
export class WriteQueue {
  readonly #store: Store;
  readonly #onResult: (error: unknown) => void;
  readonly #queue: Write[] = [];
  /** What is being written. If that fails it stays, and is tried first, so that the file has no hole. */
  #batch: Write | undefined;
  #pendingBytes = 0;
  #pendingTopicBytes = 0;
  #writing: Promise<void> | undefined;

  /** `onResult` gets the error of each write that fails, and `undefined` each time that all is written. */
  constructor(store: Store, onResult: (error: unknown) => void) {
    this.#store = store;
    this.#onResult = onResult;
  }

  /** It leaves out `pendingTopicBytes`. */
  get pendingBytes(): number {
    return this.#pendingBytes - this.#pendingTopicBytes;
  }

  get pendingTopicBytes(): number {
    return this.#pendingTopicBytes;
  }

  /** Resolves once all that was added is written, or a write has failed. */
  get settled(): Promise<void> {
    return this.#writing ?? Promise.resolve();
  }

  /** Each call, even with no bytes, also tries again what has failed. */
  add(bytes: Uint8Array, topicParts: readonly Uint8Array[] = []): void {
    this.#push({ bytes, topicBytes: 0 });
    for (const part of topicParts) this.#push({ bytes: part, topicBytes: part.length });
    if (this.#pendingBytes > 0) this.#writing ??= this.#write();
  }

  #push(write: Write): void {
    if (write.bytes.length > 0) this.#queue.push(write);
    this.#pendingBytes += write.bytes.length;
    this.#pendingTopicBytes += write.topicBytes;
  }

  async #write(): Promise<void> {
    let failure: unknown;
    try {
      while (this.#pendingBytes > 0) {
        this.#batch ??= this.#takeBatch();
        await this.#store.append(this.#batch.bytes);
        this.#pendingBytes -= this.#batch.bytes.length;
        this.#pendingTopicBytes -= this.#batch.topicBytes;
        this.#batch = undefined;
      }
    } catch (error) {
      failure = error;
    }
    this.#writing = undefined;
    this.#onResult(failure);
  }

  #takeBatch(): Write {
    let total = 0;
    const past = this.#queue.findIndex(({ bytes }) => {
      total += bytes.length;
      return total > BATCH_BYTES;
    });
    const writes = this.#queue.splice(0, past < 0 ? this.#queue.length : Math.max(1, past));
    if (writes.length === 1) return writes[0]!;
    const topicBytes = writes.reduce((sum, write) => sum + write.topicBytes, 0);
    return { bytes: Buffer.concat(writes.map(({ bytes }) => bytes)), topicBytes };
  }
}
