import { EventEmitter, once } from "node:events";

/** Wakes the loops that wait for something new. It carries no value, so nothing can queue behind a slow loop. */
export class WakeSignal {
  readonly #emitter = new EventEmitter().setMaxListeners(0);
  #closed = false;

  notify(): void {
    this.#emitter.emit("change");
  }

  close(): void {
    this.#closed = true;
    this.notify();
  }

  /** Yields what `next` returns, and retries it after each notification. Ends on abort, or once closed and drained. */
  async *follow<Value>(next: () => Value | undefined, signal: AbortSignal | undefined): AsyncGenerator<Value, void> {
    while (!signal?.aborted) {
      const value = next();
      if (value !== undefined) yield value;
      else if (this.#closed) return;
      else await once(this.#emitter, "change", { signal }).catch(() => {});
    }
  }
}
