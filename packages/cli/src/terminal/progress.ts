import { duration, printable } from "./text.js";

/** A run that ends sooner than this shows no progress. */
const QUIET_MS = 2000;
const INTERVAL_MS = { terminal: 250, log: 10_000 } as const;
const CLEAR_LINE = "\r\x1b[K";

export function timeLeft(ms: number): string {
  const leftS = Math.ceil(ms / 1000);
  return `about ${leftS < 10 ? `${leftS} s` : duration(1000 * leftS)} to go`;
}

/** Shows a long run's progress on standard error: on one line in a terminal, and now and then in a log. */
export class Progress {
  readonly #label: string;
  readonly #live = process.stderr.isTTY === true && process.env.TERM !== "dumb";
  readonly #startMs = performance.now();
  #dueAtMs = this.#startMs + QUIET_MS;
  #drawn = false;

  constructor(label: string) {
    this.#label = printable(label);
  }

  show(share: number): void {
    if (performance.now() < this.#dueAtMs) return;
    const leftMs = ((performance.now() - this.#startMs) * (1 - share)) / share;
    this.say(share < 1 ? `${Math.floor(100 * share)}%, ${timeLeft(leftMs)}` : "waiting for the last messages");
  }

  /** Shows `state` if a line is due. */
  say(state: string): void {
    const nowMs = performance.now();
    if (nowMs < this.#dueAtMs) return;
    this.#dueAtMs = nowMs + INTERVAL_MS[this.#live ? "terminal" : "log"];
    const line = `${this.#label}: ${state}`;
    // A line that wraps cannot be cleared, and its end says the most.
    process.stderr.write(this.#live ? CLEAR_LINE + line.slice(1 - (process.stderr.columns || 80)) : `${line}\n`);
    this.#drawn = this.#live;
  }

  clear(): void {
    if (this.#drawn) process.stderr.write(CLEAR_LINE);
  }
}
