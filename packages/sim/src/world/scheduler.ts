interface Task {
  readonly atMs: number;
  readonly run: () => void;
}

/** Virtual time: it jumps from each task to the next. Tasks due at one moment run in the order of their making. */
export class Scheduler {
  /** Latest first, so that the next to run is popped from the end. */
  readonly #tasks: Task[] = [];
  #nowMs = 0;

  get nowMs(): number {
    return this.#nowMs;
  }

  at(atMs: number, run: () => void): void {
    const task = { atMs: Math.max(atMs, this.#nowMs), run };
    let low = 0;
    let high = this.#tasks.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#tasks[middle]!.atMs > task.atMs) low = middle + 1;
      else high = middle;
    }
    this.#tasks.splice(low, 0, task);
  }

  /** From now on. Gives the function that stops it. */
  every(periodMs: number, run: (count: number) => void): () => void {
    const startMs = this.#nowMs;
    let stopped = false;
    const tick = (count: number): void => {
      if (stopped) return;
      run(count);
      this.at(startMs + (count + 1) * periodMs, () => tick(count + 1));
    };
    this.at(startMs, () => tick(0));
    return () => {
      stopped = true;
    };
  }

  runUntil(endMs: number): void {
    for (let next = this.#tasks.at(-1); next && next.atMs <= endMs; next = this.#tasks.at(-1)) {
      this.#tasks.pop();
      this.#nowMs = next.atMs;
      next.run();
    }
    this.#nowMs = Math.max(this.#nowMs, endMs);
  }
}
