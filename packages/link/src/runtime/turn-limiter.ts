/** libuv reads at most 32 datagrams from a socket in each turn of the event loop. */
const TASKS_PER_TURN = 8;

/**
 * Spreads the timers of many endpoints that share a socket over turns of the event loop. Otherwise an overloaded receiver
 * would run hundreds of them for every 32 datagrams that it read. Its robots would go unanswered and send more, and it
 * would not recover.
 */
export class TurnLimiter {
  /** Each endpoint has at most one task here. */
  readonly #waiting = new Set<() => void>();
  #ranThisTurn = 0;

  /** Runs `task` now, or in its order in a later turn. */
  run(task: () => void): void {
    if (this.#ranThisTurn >= TASKS_PER_TURN) {
      this.#waiting.add(task);
      return;
    }
    if (this.#ranThisTurn++ === 0) setImmediate(() => this.#beginTurn());
    task();
  }

  #beginTurn(): void {
    this.#ranThisTurn = 0;
    for (const task of this.#waiting) {
      if (this.#ranThisTurn >= TASKS_PER_TURN) return;
      this.#waiting.delete(task);
      this.run(task);
    }
  }
}
