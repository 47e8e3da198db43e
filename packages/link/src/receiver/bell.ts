/** Wakes the loops that wait for something new. It carries no value, so nothing can queue behind a slow one. */
export class Bell {
  readonly #waiting = new Set<() => void>();
  #closed = false;

  ring(): void {
    for (const wake of this.#waiting) wake();
  }

  close(): void {
    this.#closed = true;
    this.ring();
  }

  /** Gives what `next` has, asking again after each ring, until `signal` aborts or it has nothing after the close. */
  async *follow<Value>(next: () => Value | undefined, signal: AbortSignal | undefined): AsyncGenerator<Value, void> {
    while (!signal?.aborted) {
      const value = next();
      if (value !== undefined) yield value;
      else if (this.#closed) return;
      else await this.#rung(signal);
    }
  }

  #rung(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      this.#waiting.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }
}
