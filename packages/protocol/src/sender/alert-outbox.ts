import { EmberlinkError } from "../error.js";
import { REPLAY_WINDOW, REPORT_INTERVAL_MS } from "../wire/constants.js";
import type { Outgoing } from "./outgoing.js";
import type { Pacer } from "./pacer.js";

export const MAX_PENDING_ALERTS = 256;
/** The waits after each early copy. Later ones wait for a round trip. */
const REPEAT_MS = [50, 50];
/** On a lossy link a twin goes straight behind the first copy, which takes 50 ms off the slow tail. */
const LOSSY_REPEAT_MS = [0, 50, 50];
const LOSSY = 0.03;
/** An alert that has not left within this time joins the backlog, so that a newer one can pass it. */
const NEW_FOR_MS = 250;

/** After this many copies an alert goes in a small datagram, in case the path drops large ones. */
const COPIES_BEFORE_SMALL = 6;
const SMALL_BYTES = 300;

interface Alert {
  readonly number: number;
  readonly name: string;
  readonly json: string;
  readonly madeAtMs: number;
  readonly raisedAtMs: number;
  copies: number;
  dueAtMs: number;
}

/** Holds each alert until the receiver has it, through outages and across connections. */
export class AlertOutbox {
  /** Oldest first. */
  readonly #pending = new Map<number, Alert>();
  readonly #onDelivered: (number: number, madeAtMs: number) => void;
  #nextNumber = 0;

  constructor(onDelivered: (number: number, madeAtMs: number) => void) {
    this.#onDelivered = onDelivered;
  }

  get pendingCount(): number {
    return this.#pending.size;
  }

  raise(name: string, json: string, madeAtMs: number, nowMs: number): number {
    // The receiver could not tell an alert from a repeat if it lagged by more than its window.
    const [oldest = this.#nextNumber] = this.#pending.keys();
    if (this.#pending.size >= MAX_PENDING_ALERTS || this.#nextNumber - oldest >= REPLAY_WINDOW) {
      throw new EmberlinkError(
        "too_many_alerts",
        `${this.#pending.size} alerts are waiting for the link and the limit is ${MAX_PENDING_ALERTS}; this one was not accepted`,
      );
    }
    const number = this.#nextNumber++;
    this.#pending.set(number, { number, name, json, madeAtMs, raisedAtMs: nowMs, copies: 0, dueAtMs: nowMs });
    return number;
  }

  /** The link is back, so every alert starts over. */
  restart(nowMs: number): void {
    for (const alert of this.#pending.values()) {
      alert.copies = 0;
      alert.dueAtMs = nowMs;
    }
  }

  readyAtMs(pacer: Pacer, nowMs: number): number {
    let soonestMs = Number.POSITIVE_INFINITY;
    for (const alert of this.#pending.values()) soonestMs = Math.min(soonestMs, this.#readyAtMs(alert, pacer, nowMs));
    return soonestMs;
  }

  /** Adds new alerts first, then those that have had the fewest chances. */
  fill(outgoing: Outgoing, pacer: Pacer, link: { roundTripMs: number; loss: number }, nowMs: number): void {
    const ready = [...this.#pending.values()].filter((alert) => this.#readyAtMs(alert, pacer, nowMs) <= nowMs);
    const fresh = ready.filter((alert) => isNew(alert, nowMs));
    const waits = link.loss > LOSSY ? LOSSY_REPEAT_MS : REPEAT_MS;
    // A new alert shares its datagram with no backlog, whose airtime would delay it.
    for (const alert of (fresh.length > 0 ? fresh : ready).sort((a, b) => a.copies - b.copies)) {
      const { number, name, json } = alert;
      const crowded = !outgoing.packet.empty && outgoing.packet.bytes + json.length > SMALL_BYTES;
      if (crowded && alert.copies >= COPIES_BEFORE_SMALL) return;
      const record = { type: "alert", number, name, json, madeAt: outgoing.wireTime(alert.madeAtMs) } as const;
      const receipt = (arrived: boolean): void => {
        if (arrived && this.#pending.delete(number)) this.#onDelivered(number, alert.madeAtMs);
      };
      if (!outgoing.add(record, receipt)) return;
      alert.dueAtMs = nowMs + (waits[alert.copies] ?? link.roundTripMs + 2 * REPORT_INTERVAL_MS);
      alert.copies += 1;
    }
  }

  #readyAtMs(alert: Alert, pacer: Pacer, nowMs: number): number {
    return Math.max(alert.dueAtMs, pacer.alertAtMs(alert.copies === 0 && isNew(alert, nowMs)));
  }
}

function isNew(alert: Alert, nowMs: number): boolean {
  return alert.copies <= LOSSY_REPEAT_MS.length && nowMs - alert.raisedAtMs < NEW_FOR_MS;
}
