import { type Address, drain, type Endpoint, type Transmit } from "@emberlink/protocol";
import type { Clock } from "./clock.js";

export interface DriverHooks<Event> {
  onTransmit(transmit: Transmit): void;
  onEvent(event: Event): void;
  /** Called once every pending datagram and event has been handled. */
  onIdle?(): void;
  /** Runs the work of a timer that has fired, now or soon. By default it runs now. */
  runTimer?(task: () => void): void;
}

/** A timer that is less early than this is left to fire, which costs less than moving it for every datagram of a burst. */
const EARLY_MS = 10;

/** Runs an endpoint on the event loop. */
export class Driver<Event> {
  readonly #endpoint: Endpoint<Event>;
  readonly #clock: Clock;
  readonly #hooks: DriverHooks<Event>;
  #timer: NodeJS.Timeout | undefined;
  #timerAtMs = Number.POSITIVE_INFINITY;
  #soon: NodeJS.Immediate | undefined;
  #suspends = 0;
  #stopped = false;

  constructor(endpoint: Endpoint<Event>, clock: Clock, hooks: DriverHooks<Event>) {
    this.#endpoint = endpoint;
    this.#clock = clock;
    this.#hooks = hooks;
  }

  receive(datagram: Uint8Array, from: Address): void {
    if (this.#stopped) return;
    this.#endpoint.handleDatagram(datagram, from, this.#now());
    this.#run();
  }

  /** Call this after changing the endpoint. It runs later in the event loop, so only the last of a batch is sent. */
  wake(): void {
    if (this.#stopped) return;
    this.#soon ??= setImmediate(() => {
      this.#soon = undefined;
      this.#run();
    });
  }

  /** Sends at once what is ready, and leaves the events for later. Call it before something that may block. */
  transmit(): void {
    if (this.#stopped) return;
    for (let next = this.#endpoint.pollTransmit(this.#now()); next; next = this.#endpoint.pollTransmit(this.#now()))
      this.#hooks.onTransmit(next);
    this.wake();
  }

  /** Sends what is ready, stops for good, and emits the remaining events. */
  stop(): void {
    this.transmit();
    this.#stopped = true;
    clearTimeout(this.#timer);
    clearImmediate(this.#soon);
    for (let event = this.#endpoint.pollEvent(); event; event = this.#endpoint.pollEvent()) this.#hooks.onEvent(event);
  }

  #now(): number {
    const nowMs = this.#clock.now();
    if (this.#suspends !== this.#clock.suspends) this.#endpoint.handleSuspend(nowMs);
    this.#suspends = this.#clock.suspends;
    return nowMs;
  }

  #run(): void {
    try {
      this.#endpoint.handleTimeout(this.#now());
      drain(this.#endpoint, () => this.#now(), this.#hooks.onTransmit, this.#hooks.onEvent);
    } finally {
      // The timer must be set even if a listener throws, because the program may survive that.
      this.#hooks.onIdle?.();
      this.#setTimer();
    }
  }

  #setTimer(): void {
    const deadlineMs = this.#endpoint.nextDeadline();
    if (this.#stopped || (deadlineMs >= this.#timerAtMs && deadlineMs <= this.#timerAtMs + EARLY_MS)) return;
    clearTimeout(this.#timer);
    this.#timerAtMs = deadlineMs;
    if (deadlineMs === Number.POSITIVE_INFINITY) return;
    this.#timer = setTimeout(this.#fire, Math.max(1, Math.ceil(deadlineMs - this.#clock.now())));
  }

  readonly #fire = (): void => {
    this.#timerAtMs = Number.POSITIVE_INFINITY;
    if (this.#hooks.runTimer) this.#hooks.runTimer(this.#runUnlessStopped);
    else this.#run();
  };

  readonly #runUnlessStopped = (): void => {
    if (!this.#stopped) this.#run();
  };
}
