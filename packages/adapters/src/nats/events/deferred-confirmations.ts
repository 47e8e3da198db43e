import { type Receiver, registryOf } from "@emberlink/link";
import type { AlertIdentity } from "../../alert-queue/stored-event.js";
import { alertKey } from "./open-alerts.js";

/**
 * A longer wait would cover a slower broker. But the robot repeats an unconfirmed alert after 0.5 s, counts it against
 * its limit, and waits for it when it shuts down.
 */
const MAX_WAIT_MS = 1000;

/**
 * Lets a robot keep each alert until the stream has it, so that it can give the alert to another receiver if this one
 * dies. Once the stream has been too slow, no confirmation is deferred until it stores an alert in time again.
 */
export class DeferredConfirmations {
  readonly #receiver: Receiver;
  readonly #maxWaitMs: number;
  /** How to end the wait of each recent alert that the stream has yet to store. The timers bound it. */
  readonly #waits = new Map<string, () => void>();
  #streamIsPrompt = true;

  constructor(receiver: Receiver, maxWaitMs: number = MAX_WAIT_MS) {
    this.#receiver = receiver;
    this.#maxWaitMs = maxWaitMs;
  }

  /** Call this while the alert is being emitted. */
  defer(alert: AlertIdentity): void {
    const key = alertKey(alert);
    const { sole } = registryOf(this.#receiver);
    const session = sole ?? registryOf(this.#receiver).find(alert.robot);
    const confirm = this.#streamIsPrompt ? session?.alerts.deferConfirmation(alert.id) : undefined;
    const timer = setTimeout(() => {
      this.#streamIsPrompt = false;
      this.confirmAll();
    }, this.#maxWaitMs);
    this.#waits.set(key, () => {
      this.#waits.delete(key);
      clearTimeout(timer);
      confirm?.();
    });
  }

  noteStored(alert: AlertIdentity): void {
    const endWait = this.#waits.get(alertKey(alert));
    if (endWait) this.#streamIsPrompt = true;
    endWait?.();
  }

  confirmAll(): void {
    for (const endWait of this.#waits.values()) endWait();
  }
}
