import { type AlertEvent, monotonicMs, type Receiver } from "@emberlink/link";
import { type Warning, WarnOnce } from "@emberlink/protocol";
import { EventQueue, type EventQueueSetup, type QueuedEvent } from "./event-queue.js";
import { type Backoff, RetrySchedule } from "./retry-schedule.js";
import { ageMsOf, type DurableEvent, eventOf } from "./stored-event.js";

/** An event is given up once it has been refused this often between deliveries of others. */
const MAX_STRIKES = 3;
/** At the close, the attempts have this long to finish, which spares the next run from repeating them. */
const LAST_ATTEMPT_MS = 500;

interface Failure {
  /** It is safe to log, and comes from a small set. */
  readonly reason: string;
  /** How long the destination asks to be left alone. */
  readonly retryAfterMs?: number | undefined;
}

/** What became of one attempt. */
export type Attempt =
  | { readonly result: "delivered" }
  /** No event would get through now. */
  | ({ readonly result: "unavailable" } & Failure)
  /** Another event might get through. With `blamesEvent`, the destination says that the fault is in this one. */
  | ({ readonly result: "refused"; readonly blamesEvent: boolean } & Failure);

export interface Destination<Event> {
  /** How messages name it. */
  readonly name: string;
  /** How messages name what it takes, in the plural. */
  readonly takes: string;
  readonly warningCode: Warning["code"];
  /** How many attempts may be in flight now. Call the forwarder's `wake` when this grows. */
  readonly window: number;
  /**
   * Never rejects, and settles within a timeout of its own or when `signal` aborts. `eventNow` gives the event with its
   * present ages, so call it last. `key` is the same at each attempt for one event, in any run.
   */
  deliver(eventNow: () => Event, signal: AbortSignal, key: string): Promise<Attempt>;
}

export interface ForwarderOptions extends Pick<EventQueueSetup, "folder" | "limits" | "writesBehind"> {
  readonly backoff?: Backoff | undefined;
}

/** What metrics and logs can tell of a forwarder. */
export type ForwarderState = Pick<
  EventForwarder<DurableEvent>,
  "counts" | "waiting" | "oldestAgeMs" | "failing" | "stateError"
>;

/** Passes events to a destination once each, oldest first, through a queue on disk. */
export class EventForwarder<Event extends DurableEvent = AlertEvent> {
  /** Since this run began. */
  readonly counts = { delivered: 0, failed: 0, overflow: 0, refused: 0 };
  readonly #receiver: Receiver;
  readonly #destination: Destination<Event>;
  readonly #queue: EventQueue;
  readonly #schedule: RetrySchedule<QueuedEvent>;
  readonly #warnings: Record<"unavailable" | "refused", WarnOnce>;
  /** The kinds of failure that have been logged, and whose end has not. */
  readonly #failing = new Set<"unavailable" | "refused">();
  readonly #inFlight = new Map<QueuedEvent, Promise<void>>();
  readonly #closing = new AbortController();
  readonly #abort = new AbortController();
  #nextTurn: NodeJS.Immediate | undefined;
  #retryTimer: NodeJS.Timeout | undefined;
  /** How many events have overflowed since the queue was last empty. */
  #overflowed = 0;

  /** Throws an `EmberlinkError` if the folder cannot be read. */
  constructor(receiver: Receiver, destination: Destination<Event>, { backoff, ...setup }: ForwarderOptions) {
    this.#receiver = receiver;
    this.#destination = destination;
    const warn = this.#emitWarning;
    this.#warnings = { unavailable: new WarnOnce(warn), refused: new WarnOnce(warn) };
    this.#queue = new EventQueue({ ...setup, warn, openAlerts: () => receiver.openAlerts() });
    this.#schedule = new RetrySchedule(backoff);
    this.wake();
  }

  /** Aborts when `close` is called. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  get waiting(): number {
    return this.#queue.size;
  }

  /** The age of the event that has waited longest, or 0. */
  get oldestAgeMs(): number {
    const [oldest] = this.#queue.waiting;
    return oldest ? ageMsOf(oldest) : 0;
  }

  get failing(): boolean {
    return this.#failing.size > 0;
  }

  /** Why the queue is not all on disk. */
  get stateError(): string | undefined {
    return this.#queue.error;
  }

  /** Oldest first. */
  waitingEvents(): Event[] {
    return [...this.#queue.waiting].map((queued) => eventOf(queued) as Event);
  }

  /** Returns `false` for an alert that has been given before. */
  add(event: Event): boolean {
    const added = this.#queue.add(event);
    if (!added) return false;
    this.wake();
    if (!added.dropped) return true;
    this.counts.overflow += 1;
    const what = this.#destination.takes.toUpperCase();
    if (this.#overflowed++ === 0)
      this.#warn(`${what} DROPPED: ${this.waiting} wait already, so the oldest of the commonest name give way`);
    return true;
  }

  /** Passes on an alert that the destination has lost, unless it waits already. */
  addAgain(alert: Event & AlertEvent): void {
    this.#queue.forget(alert);
    this.add(alert);
  }

  /** Starts the attempts that are due, in the next turn of the event loop, so that the link goes first. */
  wake(): void {
    if (!this.closing.aborted) this.#nextTurn ??= setImmediate(() => this.#startAttempts());
  }

  /** Call this after closing the receiver, so that no event comes later. */
  async close(): Promise<void> {
    if (this.#nextTurn) this.#startAttempts();
    this.#closing.abort();
    clearTimeout(this.#retryTimer);
    const timer = setTimeout(() => this.#abort.abort(), LAST_ATTEMPT_MS);
    await Promise.all(this.#inFlight.values());
    clearTimeout(timer);
    await this.#queue.close();
  }

  #startAttempts(): void {
    clearImmediate(this.#nextTurn);
    clearTimeout(this.#retryTimer);
    this.#nextTurn = undefined;
    // One attempt at a time finds out when an outage is over, and then the rest follow in their order.
    const window = Math.min(this.#destination.window, this.#failing.has("unavailable") ? 1 : Number.POSITIVE_INFINITY);
    while (this.#inFlight.size < window) {
      const next = this.#schedule.next(this.#notInFlight());
      // Many events may be refused for good, so those are tried one at a time.
      if (!next || (this.#inFlight.size > 0 && this.#schedule.waitsByItself(next.item))) return;
      const waitMs = next.atMs - monotonicMs();
      if (waitMs > 0) {
        this.#retryTimer = setTimeout(() => this.wake(), waitMs);
        return;
      }
      const attempt = this.#attempt(next.item).finally(() => {
        this.#inFlight.delete(next.item);
        this.wake();
      });
      this.#inFlight.set(next.item, attempt);
    }
  }

  *#notInFlight(): Iterable<QueuedEvent> {
    for (const queued of this.#queue.waiting) if (!this.#inFlight.has(queued)) yield queued;
  }

  async #attempt(queued: QueuedEvent): Promise<void> {
    const eventNow = (): Event => eventOf(queued) as Event;
    const attempt = await this.#destination.deliver(eventNow, this.#abort.signal, queued.key);
    if (attempt.result === "delivered") {
      this.counts.delivered += 1;
      this.#schedule.noteDelivery();
      this.#finish(queued);
      return;
    }
    if (this.#abort.signal.aborted) return;
    const { result, reason, retryAfterMs = 0 } = attempt;
    const { takes } = this.#destination;
    this.counts.failed += 1;
    this.#failing.add(result);
    this.#warnings[result].report(reason, this.#warningOf(`${reason}; ${takes} are kept, and tried again`));
    this.#schedule.pauseUntil(monotonicMs() + retryAfterMs);
    if (result === "unavailable") this.#schedule.noteUnavailable(monotonicMs());
    else if (this.#schedule.noteRefusal(queued, attempt.blamesEvent, monotonicMs()) >= MAX_STRIKES) {
      this.counts.refused += 1;
      this.#warn(`GAVE UP ${describe(eventNow())}: ${reason}, though it takes other ${takes}`);
      this.#finish(queued);
    }
  }

  #finish(queued: QueuedEvent): void {
    const wasFailing = this.failing;
    this.#queue.finish(queued);
    this.#endFailure("unavailable");
    if (this.#failing.has("refused") && ![...this.#queue.waiting].some((each) => this.#schedule.wasRefused(each)))
      this.#endFailure("refused");
    if (wasFailing && !this.failing) this.#warn("it works again");
    if (this.waiting > 0 || this.#overflowed === 0) return;
    this.#warn(`it has caught up; ${this.#destination.takes} that were dropped for want of room: ${this.#overflowed}`);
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

function describe(event: DurableEvent): string {
  if (event.type === "alert") return `the alert ${event.name} (${event.id}) from ${event.robot}`;
  if (event.type === "audit") return `the audit entry ${event.action} of ${event.time}`;
  return `the acknowledgement of the alert ${event.id} from ${event.robot}`;
}
