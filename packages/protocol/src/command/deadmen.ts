import type { Rules } from "../budget.js";

export interface Failsafe {
  readonly name: string;
  readonly reason: "startup" | "timeout" | "stop" | "closed";
}

interface Deadman {
  readonly periodMs: number;
  /** When the last accepted command was given at the earliest, or else why it has tripped. */
  state: number | Failsafe["reason"];
}

/** One timer for each command that has a deadman. They need nothing from the link, so they trip without it. */
export class Deadmen {
  readonly #onTrip: (failsafe: Failsafe) => void;
  #byName = new Map<string, Deadman>();

  constructor(onTrip: (failsafe: Failsafe) => void) {
    this.#onTrip = onTrip;
  }

  get tripped(): Failsafe[] {
    return [...this.#byName].flatMap(([name, { state }]) => (typeof state === "string" ? { name, reason: state } : []));
  }

  get timerAtMs(): number {
    let soonestMs = Number.POSITIVE_INFINITY;
    for (const deadman of this.#byName.values()) soonestMs = Math.min(soonestMs, tripsAtMs(deadman));
    return soonestMs;
  }

  /** `undefined` unless that command has a deadman which is being fed. */
  tripsAtMs(name: string): number | undefined {
    const deadman = this.#byName.get(name);
    return typeof deadman?.state === "number" ? tripsAtMs(deadman) : undefined;
  }

  /** A new deadman starts tripped. One that stays keeps its state, under its new period. One that goes trips first. */
  configure(rules: Rules["commands"]): void {
    const before = this.#byName;
    this.#byName = new Map();
    for (const [name, { deadmanMs }] of rules) {
      if (deadmanMs === undefined) continue;
      this.#byName.set(name, { periodMs: deadmanMs, state: before.get(name)?.state ?? "startup" });
      if (!before.has(name)) this.#onTrip({ name, reason: "startup" });
    }
    for (const [name, deadman] of before)
      if (!this.#byName.has(name) && typeof deadman.state === "number") this.#trip(name, deadman, "closed");
  }

  feed(name: string, earliestMs: number, nowMs: number): void {
    // After a pause, a datagram may be read before the timer that is overdue.
    this.handleTimeout(nowMs);
    const deadman = this.#byName.get(name);
    if (deadman) deadman.state = earliestMs;
  }

  handleTimeout(nowMs: number): void {
    for (const [name, deadman] of this.#byName) if (nowMs >= tripsAtMs(deadman)) this.#trip(name, deadman, "timeout");
  }

  tripAll(reason: "stop" | "closed"): void {
    for (const [name, deadman] of this.#byName)
      if (typeof deadman.state === "number") this.#trip(name, deadman, reason);
  }

  #trip(name: string, deadman: Deadman, reason: Failsafe["reason"]): void {
    deadman.state = reason;
    this.#onTrip({ name, reason });
  }
}

function tripsAtMs({ state, periodMs }: Deadman): number {
  return typeof state === "number" ? state + periodMs : Number.POSITIVE_INFINITY;
}
