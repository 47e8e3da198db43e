import type { Handler } from "./client-connection.js";

/** A passive client says so as it connects. A longer wait delays the receipts of a client that only listens. */
const CLAIM_WAIT_MS = 200;

/** A client whose first line is `passive` ignores events, so a message that is written to it must not count as read. */
export class PassiveClaim {
  /** Resolves to whether the client reads events. */
  readonly reads: Promise<boolean>;
  #settle!: (reads: boolean) => void;

  constructor() {
    this.reads = new Promise((resolve) => {
      this.#settle = resolve;
      // After a pause of this process the timer fires first, with the line still unread.
      setTimeout(() => setImmediate(resolve, true), CLAIM_WAIT_MS).unref();
    });
  }

  readonly passive: Handler = () => this.#settle(false);

  watch(handle: Handler): Handler {
    return (request, reply, bytes) => {
      if (request.type !== "passive") this.#settle(true);
      handle(request, reply, bytes);
    };
  }
}
