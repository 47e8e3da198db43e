/** Logs each fault once, until it has ended. */
export class FaultLog {
  readonly #warn: (message: string) => void;
  readonly #messages = new Map<string, string>();

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  report(topic: string, message: string): void {
    if (this.#messages.get(topic) !== message) this.#warn(message);
    this.#messages.set(topic, message);
  }

  end(topic: string): void {
    this.#messages.delete(topic);
  }
}
