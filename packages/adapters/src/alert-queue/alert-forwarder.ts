import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { type AlertEvent, monotonicMs, type Receiver, registryOf } from "@emberlink/link";
import { type Warning, WarnOnce } from "@emberlink/protocol";
import { AlertQueue, type AlertQueueSetup, eventOf, type QueuedAlert } from "./alert-queue.js";
import { type Backoff, RetrySchedule } from "./retry-schedule.js";

/** An alert is given up once it has been refused this often between deliveries of others. */
const MAX_STRIKES = 3;
/** At the close, an attempt has this long to finish, which spares the next run from repeating it. */
const LAST_ATTEMPT_MS = 500;
const IDLE_WAIT_MS = 3_600_000;

interface Failure {
  /** It is safe to log, and comes from a small set. */
  readonly reason: string;
  /** How long the destination asks to be left alone. */
  readonly retryAfterMs?: number | undefined;
}

/** What became of one attempt. */
export type Attempt =
  | { readonly result: "delivered" }
  /** No alert would get through now. */
  | ({ readonly result: "unavailable" } & Failure)
  /** Another alert might get through. With `blamesAlert`, the destination says that the fault is in this one. */
  | ({ readonly result: "refused"; readonly blamesAlert: boolean } & Failure);

export interface AlertDestination {
  /** How messages name it. */
  readonly name: string;
  readonly warningCode: Warning["code"];
  /**
   * Never rejects, and settles within a timeout of its own or when `signal` aborts. `alertNow` gives the alert with its
   * present ages, so call it last.
   */
  deliver(alertNow: () => AlertEvent, signal: AbortSignal): Promise<Attempt>;
}

export interface ForwarderOptions extends Pick<AlertQueueSetup, "folder" | "limits"> {
  readonly backoff?: Backoff | undefined;
}

/** Passes each of a receiver's alerts to a destination once, one at a time, through a queue on disk. */
export class AlertForwarder {
  /** Since this run began. */
  readonly counts = { delivered: 0, failed: 0, overflow: 0, refused: 0 };
  readonly #receiver: Receiver;
  readonly #destination: AlertDestination;
  readonly #queue: AlertQueue;
  readonly #schedule: RetrySchedule<QueuedAlert>;
  readonly #warnings: Record<"unavailable" | "refused", WarnOnce>;
  /** The kinds of failure that have been logged, and whose end has not. */
  readonly #failing = new Set<"unavailable" | "refused">();
  readonly #abort = new AbortController();
  readonly #running: Promise<void>;
  #wake = new AbortController();
  #sessions: unknown;
  /** How many alerts have overflowed since the queue was last empty. */
  #overflowed = 0;
  #closed = false;

  /** Create it before anything can acknowledge an alert. Throws an `EmberlinkError` if the folder cannot be read. */
  constructor(receiver: Receiver, destination: AlertDestination, { folder, limits, backoff }: ForwarderOptions) {
    this.#receiver = receiver;
    this.#destination = destination;
    const warn = this.#emitWarning;
    this.#warnings = { unavailable: new WarnOnce(warn), refused: new WarnOnce(warn) };
    this.#queue = new AlertQueue({ folder, limits, warn, openAlerts: () => receiver.openAlerts() });
    this.#schedule = new RetrySchedule(backoff);
    // `events()` would not do: its reader takes messages, and runs only after the receiver has stored the alert.
    receiver.on("alert", this.#add).on("status", this.#addRestored);
    this.#addRestored();
    this.#running = this.#run();
  }

  get waiting(): number {
    return this.#queue.size;
  }

  /** The age of the alert that has waited longest, or 0. */
  get oldestAgeMs(): number {
    const [oldest] = this.#queue.waiting;
    return oldest ? eventOf(oldest).ageMs : 0;
  }

  get failing(): boolean {
    return this.#failing.size > 0;
  }

  /** Why the queue is not all on disk. */
  get stateError(): string | undefined {
    return this.#queue.error;
  }

  /** Call this after closing the receiver, so that no alert comes later. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#receiver.off("alert", this.#add).off("status", this.#addRestored);
    this.#wake.abort();
    const timer = setTimeout(() => this.#abort.abort(), LAST_ATTEMPT_MS);
    await this.#running;
    clearTimeout(timer);
    await this.#queue.close();
  }

  readonly #add = (alert: AlertEvent): void => {
    const dropped = this.#queue.add(alert);
    this.#wake.abort();
    if (!dropped) return;
    this.counts.overflow += 1;
    if (this.#overflowed++ === 0)
      this.#warn(`ALERTS DROPPED: ${this.waiting} wait already, so the oldest of the commonest name give way`);
  };

  /** A new session restores its alerts without an event. */
  readonly #addRestored = (): void => {
    const { sessions } = registryOf(this.#receiver);
    if (sessions === this.#sessions) return;
    this.#sessions = sessions;
    for (const alert of this.#receiver.openAlerts()) this.#add(alert);
  };

  async #run(): Promise<void> {
    while (!this.#closed) {
      this.#wake = new AbortController();
      const next = this.#schedule.next(this.#queue.waiting);
      const waitMs = next ? next.atMs - monotonicMs() : IDLE_WAIT_MS;
      if (next && waitMs <= 0) await this.#attempt(next.item);
      else await sleep(waitMs, undefined, { signal: this.#wake.signal }).catch(() => {});
      // The link goes first, whatever the destination's speed.
      await nextTurn();
    }
  }

  async #attempt(queued: QueuedAlert): Promise<void> {
    const attempt = await this.#destination.deliver(() => eventOf(queued), this.#abort.signal);
    if (attempt.result === "delivered") {
      this.counts.delivered += 1;
      this.#schedule.noteDelivery();
      this.#finish(queued);
      return;
    }
    if (this.#abort.signal.aborted) return;
    const { result, reason, retryAfterMs = 0 } = attempt;
    this.counts.failed += 1;
    this.#failing.add(result);
    this.#warnings[result].report(reason, this.#warningOf(`${reason}; alerts are kept, and tried again`));
    this.#schedule.pauseUntil(monotonicMs() + retryAfterMs);
    if (result === "unavailable") this.#schedule.noteUnavailable(monotonicMs());
    else if (this.#schedule.noteRefusal(queued, attempt.blamesAlert, monotonicMs()) >= MAX_STRIKES) {
      const { name, id, robot } = queued.alert;
      this.counts.refused += 1;
      this.#warn(`GAVE UP the alert ${name} (${id}) from ${robot}: ${reason}, though it takes other alerts`);
      this.#finish(queued);
    }
  }

  #finish(queued: QueuedAlert): void {
    const wasFailing = this.failing;
    this.#queue.finish(queued);
    this.#endFailure("unavailable");
    if (this.#failing.has("refused") && ![...this.#queue.waiting].some((each) => this.#schedule.wasRefused(each)))
      this.#endFailure("refused");
    if (wasFailing && !this.failing) this.#warn("it works again");
    if (this.waiting > 0 || this.#overflowed === 0) return;
    this.#warn(`it has caught up; alerts that were dropped for want of room: ${this.#overflowed}`);
    this.#overflowed = 0;
  }

  #endFailure(kind: "unavailable" | "refused"): void {
    this.#failing.delete(kind);
    this.#warnings[kind].clear();
  }

  #warn(text: string): void {
    this.#emitWarning(this.#warningOf(text));
  }

  /** The first warnings come before the caller can have added a listener. */
  readonly #emitWarning = (warning: Warning): void => void setImmediate(() => this.#receiver.emit("warning", warning));

  #warningOf(text: string): Warning {
    return { code: this.#destination.warningCode, message: `${this.#destination.name}: ${text}` };
  }
}
