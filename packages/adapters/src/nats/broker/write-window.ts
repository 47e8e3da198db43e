/** Enough for a fleet's worth of writes to take a few round trips, and few enough not to crowd out an alert. */
const MAX_IN_FLIGHT = 32;

/** The names whose entries in a bucket may be out of step. Each is worked on by at most one write at a time. */
export class WriteWindow {
  readonly #reconcile: (name: string) => Promise<boolean> | undefined;
  readonly #due = new Set<string>();
  readonly #inFlight = new Set<string>();
  #draining = false;

  /**
   * `reconcile` returns the write that it began, if it began one. After a write that succeeded the name is reconciled
   * again. After one that failed, it is the caller's to add again later.
   */
  constructor(reconcile: (name: string) => Promise<boolean> | undefined) {
    this.#reconcile = reconcile;
  }

  /** The work begins after the present task, so `reconcile` is never called from within a listener. */
  add(name: string): void {
    this.#due.add(name);
    this.#drainSoon();
  }

  #drainSoon(): void {
    if (this.#draining) return;
    this.#draining = true;
    setImmediate(() => {
      this.#draining = false;
      for (const name of [...this.#due]) {
        if (this.#inFlight.size >= MAX_IN_FLIGHT) return;
        if (!this.#inFlight.has(name) && this.#due.delete(name)) this.#begin(name);
      }
    });
  }

  #begin(name: string): void {
    const write = this.#reconcile(name);
    if (!write) return;
    this.#inFlight.add(name);
    void write.then((written) => {
      this.#inFlight.delete(name);
      if (written) this.#due.add(name);
      this.#drainSoon();
    });
  }
}
