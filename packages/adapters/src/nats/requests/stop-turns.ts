import { monotonicMs } from "@emberlink/link";
import { RecentMap } from "@emberlink/protocol";

/** Longer than a receiver takes to act and tell the others, and short enough for a stop to wait for one that is dead. */
const TURN_MS = 250;
const MAX_TURNS = 3;
const MAX_REQUESTS = 1024;

/**
 * Every receiver hears a request to stop, so that no stalled one can swallow it as in a queue group. They take turns,
 * so that as a rule only one acts, and the id in its reply is that of the stop that holds.
 */
export class StopTurns {
  readonly #waiting = new Map<string, NodeJS.Timeout>();
  /** In a cluster, another receiver's notice can overtake the request that it answers. */
  readonly #answeredAtMs = new RecentMap<string, number>(MAX_REQUESTS);

  /** Calls `act` in this receiver's `turn`, of which the first is 0, unless another has answered by then. */
  take(request: string, turn: number, act: () => void): void {
    const wasAnswered = monotonicMs() - (this.#answeredAtMs.get(request) ?? Number.NEGATIVE_INFINITY) < TURN_MS;
    this.#answeredAtMs.delete(request);
    if (turn === 0 || this.#waiting.has(request) || this.#waiting.size >= MAX_REQUESTS) act();
    else if (!wasAnswered) {
      const timer = setTimeout(() => this.#waiting.delete(request) && act(), Math.min(turn, MAX_TURNS) * TURN_MS);
      this.#waiting.set(request, timer);
    }
  }

  handleAnswered(request: string): void {
    clearTimeout(this.#waiting.get(request));
    if (!this.#waiting.delete(request)) this.#answeredAtMs.set(request, monotonicMs());
  }

  close(): void {
    for (const timer of this.#waiting.values()) clearTimeout(timer);
  }
}
