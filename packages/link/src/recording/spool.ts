import type { Store } from "./store.js";

/** Bytes on their way to a store. It never makes its caller wait, who must watch `pendingBytes`. */
export class Spool {
  readonly #store: Store;
  readonly #onFailure: (error: unknown) => void;
  #queue: Uint8Array[] = [];
  #pendingBytes = 0;
  #writing: Promise<void> | undefined;
  #failed = false;

  /** Nothing is written after a failure, since it would follow a hole. */
  constructor(store: Store, onFailure: (error: unknown) => void) {
    this.#store = store;
    this.#onFailure = onFailure;
  }

  get pendingBytes(): number {
    return this.#pendingBytes;
  }

  /** Resolves once all that was added is written, or has failed. */
  get settled(): Promise<void> {
    return this.#writing ?? Promise.resolve();
  }

  add(bytes: Uint8Array): void {
    if (this.#failed || bytes.length === 0) return;
    this.#queue.push(bytes);
    this.#pendingBytes += bytes.length;
    this.#writing ??= this.#write();
  }

  async #write(): Promise<void> {
    while (this.#queue.length > 0 && !this.#failed) {
      const bytes = this.#queue.length === 1 ? this.#queue[0]! : Buffer.concat(this.#queue);
      this.#queue = [];
      await this.#store.append(bytes).catch((error: unknown) => {
        this.#failed = true;
        this.#queue = [];
        this.#onFailure(error);
      });
      this.#pendingBytes -= bytes.length;
    }
    this.#writing = undefined;
  }
}
