import { earlierBy, type Moment } from "@emberlink/protocol";
import { describeAge } from "../../events/describe.js";
import { MAX_AGE_MS } from "../../runtime/clock.js";
import type { StoredAlerts } from "../../state/stored-alerts.js";
import { timeSince, timestampAt } from "../../state/timestamp.js";
import type { OperatorEventOf } from "../describe.js";
import type { AlertEvent } from "../events.js";
import type { LogEntry } from "./bounded-log.js";

/** Beyond this many alerts, acknowledged ones are evicted, and so are those of a name that has this many by itself. */
export const KEPT_OF_ONE_NAME = 1024;
/** This is more than a robot can have pending, so all alerts from one outage stay open. */
export const KEPT_ALERTS = 3072;

interface KeptAlert {
  readonly serial: number;
  readonly fields: Pick<AlertEvent, "robot" | "id" | "name" | "data" | "raisedAt" | "restored">;
  readonly made: Moment;
  open: boolean;
}

/** One robot's alerts at the receiver. Recent ones are kept for readers, and unacknowledged ones also on disk. */
export class AlertLog {
  #stored: StoredAlerts;
  readonly #onStored: (id: string) => void;
  /** They are in order of `serial`, with gaps where some were evicted. */
  readonly #kept: KeptAlert[] = [];
  /** The alerts whose confirmation is deferred, by id, each with whether it has been stored. */
  readonly #deferred = new Map<string, boolean>();
  #nextSerial = 0;

  constructor(stored: StoredAlerts, onStored: (id: string) => void, nowMs: number) {
    this.#stored = stored;
    this.#onStored = onStored;
    this.useStore(stored, nowMs);
  }

  /** The alerts so far must have been moved to `stored`. Any others that it has are restored. */
  useStore(stored: StoredAlerts, nowMs: number): void {
    this.#stored = stored;
    const known = new Set(this.#kept.map(({ fields }) => fields.id));
    for (const { made, doubtMs, id, ...fields } of stored.open.filter((alert) => !known.has(alert.id))) {
      const moment = earlierBy({ atMs: nowMs, earliestMs: nowMs - doubtMs }, timeSince(made).elapsedMs);
      this.#keep({ id, ...fields, restored: true }, moment);
    }
  }

  /** Calls `emit` before storing the alert, so that the disk cannot delay the event. */
  add(alert: OperatorEventOf<"alert">, nowMs: number, emit: (event: AlertEvent) => void): void {
    const { robot, id, name, value: data } = alert;
    const made = datedByWallClock(alert, nowMs);
    const ageMs = Math.min(MAX_AGE_MS, nowMs - made.atMs);
    const fields = { robot, id, name, data, raisedAt: new Date(Date.now() - ageMs).toISOString() };
    const stored = { ...fields, made: timestampAt(ageMs), doubtMs: made.atMs - made.earliestMs };
    const kept = this.#keep(fields, made);
    try {
      emit(describe(kept, nowMs));
    } finally {
      if (kept.open) this.#stored.add(stored, () => this.#noteStored(id));
    }
  }

  /**
   * Keeps the robot from being told that this alert is stored, until the result is called. Call it while the alert is
   * being emitted, and call the result soon: until then the robot repeats the alert, and counts it against its limit.
   */
  deferConfirmation(id: string): () => void {
    this.#deferred.set(id, false);
    return () => {
      const isStored = this.#deferred.get(id);
      this.#deferred.delete(id);
      if (isStored) this.#onStored(id);
    };
  }

  open(nowMs: number): AlertEvent[] {
    return this.#kept.filter(({ open }) => open).map((kept) => describe(kept, nowMs));
  }

  /** Returns the name of the open alert that has this id. */
  nameOf(id: string): string | undefined {
    return this.#findOpen(id)?.fields.name;
  }

  /** Returns the robot of the open alert that has this id. */
  robotOf(id: string): string | undefined {
    return this.#findOpen(id)?.fields.robot;
  }

  /** Returns the name of the alert's robot, or `undefined` if no such alert is open. */
  acknowledge(id: string): string | undefined {
    const kept = this.#findOpen(id);
    if (kept) this.#close(kept);
    return kept?.fields.robot;
  }

  /** Returns a function that takes a new reader's next alert, or reports how many it missed. */
  reader(): LogEntry {
    let read = 0;
    return (nowMs) => {
      if (read === this.#nextSerial) return undefined;
      // The newest is always kept, so there is one.
      const next = this.#kept.find(({ serial }) => serial >= read)!;
      const count = next.serial - read;
      read = count > 0 ? next.serial : read + 1;
      return count > 0 ? { type: "missed_alerts", robot: next.fields.robot, count } : describe(next, nowMs);
    };
  }

  #noteStored(id: string): void {
    if (this.#deferred.has(id)) this.#deferred.set(id, true);
    else this.#onStored(id);
  }

  #findOpen(id: string): KeptAlert | undefined {
    return this.#kept.findLast(({ fields, open }) => open && fields.id === id);
  }

  #keep(fields: KeptAlert["fields"], made: Moment): KeptAlert {
    if (this.#kept.length >= KEPT_OF_ONE_NAME) this.#makeRoom();
    const kept = { serial: this.#nextSerial++, fields, made, open: true };
    this.#kept.push(kept);
    return kept;
  }

  /** Evicts the oldest acknowledged alert, or else the oldest of the commonest name, so no name crowds out another. */
  #makeRoom(): void {
    let index = this.#kept.findIndex(({ open }) => !open);
    if (index < 0) {
      const counts = new Map<string, number>();
      for (const { fields } of this.#kept) counts.set(fields.name, (counts.get(fields.name) ?? 0) + 1);
      const most = Math.max(...counts.values());
      if (most < KEPT_OF_ONE_NAME && this.#kept.length < KEPT_ALERTS) return;
      index = this.#kept.findIndex(({ fields }) => counts.get(fields.name) === most);
      this.#close(this.#kept[index]!);
    }
    this.#kept.splice(index, 1);
  }

  #close(kept: KeptAlert): void {
    const { id } = kept.fields;
    kept.open = false;
    this.#stored.close(id, () => this.#noteStored(id));
  }
}

/** A robot without a clock battery does not know how long it was off, but this host does. The earlier time counts. */
function datedByWallClock({ made, wallMs }: OperatorEventOf<"alert">, nowMs: number): Moment {
  const atMs = wallMs === undefined ? made.atMs : nowMs - (Date.now() - wallMs);
  return { atMs: Math.min(made.atMs, atMs), earliestMs: Math.min(made.earliestMs, atMs) };
}

function describe({ fields, made }: KeptAlert, nowMs: number): AlertEvent {
  return { type: "alert", ...fields, ...describeAge(made, nowMs) };
}
