import { createHash } from "node:crypto";
import { type AlertEvent, monotonicMs, RecordFolder, timeSince, timestamp, timestampAt } from "@emberlink/link";
import type { Warn } from "@emberlink/protocol";
import * as z from "zod/mini";

const RECORD = /^(waiting|done)-(\d{1,15})-([0-9a-f]{32})$/;

const DEFAULT_LIMITS = { waiting: 10_000, done: 4096 } as const;

const content = z.object({
  alert: z.object({
    robot: z.string(),
    id: z.string(),
    name: z.string(),
    data: z.unknown(),
    raisedAt: z.string(),
    restored: z.optional(z.literal(true)),
  }),
  /** The best estimate of when it was made. It may have been made up to `doubtMs` earlier. */
  made: timestamp,
  doubtMs: z.number(),
});

type Identity = Pick<AlertEvent, "robot" | "id">;

export interface QueuedAlert extends z.output<typeof content> {
  readonly key: string;
  readonly record: string;
}

export interface AlertQueueSetup {
  /** With none, the queue lasts only as long as the process. */
  readonly folder: string | undefined;
  /** Returns the alerts that a later run of the receiver would give again. */
  openAlerts(): readonly Identity[];
  readonly warn: Warn;
  /** How many alerts may wait, and how many that are done are remembered besides the open ones. */
  readonly limits?: { readonly waiting: number; readonly done: number } | undefined;
}

/**
 * Alerts that wait on disk for some destination, oldest first. It takes each robot's id once: an alert that is done leaves
 * an empty record, by which a later run knows it.
 */
export class AlertQueue {
  readonly #folder: RecordFolder;
  readonly #openAlerts: AlertQueueSetup["openAlerts"];
  readonly #limits: NonNullable<AlertQueueSetup["limits"]>;
  // Both maps are by key, oldest first.
  readonly #waiting = new Map<string, QueuedAlert>();
  readonly #doneRecords = new Map<string, string>();
  /** How many wait, by robot and name. */
  readonly #counts = new Map<string, number>();
  #nextSerial: number;
  #pruneAtSize: number;

  /** Throws an `EmberlinkError` if the folder is there and cannot be read. */
  constructor({ folder, openAlerts, warn, limits = DEFAULT_LIMITS }: AlertQueueSetup) {
    this.#folder = new RecordFolder(folder, warn);
    this.#openAlerts = openAlerts;
    this.#limits = limits;
    this.#pruneAtSize = 2 * limits.done;
    const found = this.#folder.found
      .flatMap((record) => {
        const [, kind, serial, key] = RECORD.exec(record) ?? [];
        return key === undefined ? [] : { record, kind, serial: Number(serial), key };
      })
      .sort((a, b) => a.serial - b.serial);
    this.#nextSerial = (found.at(-1)?.serial ?? -1) + 1;
    for (const { record, key } of found.filter(({ kind }) => kind === "done")) this.#doneRecords.set(key, record);
    for (const { record, key } of found.filter(({ kind }) => kind === "waiting")) {
      if (this.#knows(key)) this.#folder.delete(record);
      else this.#restore(key, record);
    }
  }

  get size(): number {
    return this.#waiting.size;
  }

  get error(): string | undefined {
    return this.#folder.error;
  }

  get waiting(): Iterable<QueuedAlert> {
    return this.#waiting.values();
  }

  /**
   * Does nothing for an alert that waits or is done. Otherwise it survives a kill once this returns. Returns the alert
   * that was dropped to make room, which is the oldest of the commonest robot and name, so that none crowds out another.
   */
  add(event: AlertEvent): QueuedAlert | undefined {
    const key = keyOf(event);
    if (this.#knows(key)) return undefined;
    const { robot, id, name, data, raisedAt, restored, ageMs, ageMaxMs } = event;
    const alert = { robot, id, name, data, raisedAt, ...(restored && { restored }) };
    const made = timestampAt(ageMs + monotonicMs() - event.monotonicMs);
    const stored = { alert, made, doubtMs: ageMaxMs - ageMs };
    const record = `waiting-${this.#nextSerial++}-${key}`;
    this.#keep({ ...stored, key, record });
    this.#folder.set(record, stored);
    if (this.size <= this.#limits.waiting) return undefined;
    const most = Math.max(...this.#counts.values());
    const dropped = [...this.waiting].find((each) => this.#counts.get(kindOf(each)) === most)!;
    this.finish(dropped);
    return dropped;
  }

  /** The alert was delivered or given up, and is never taken again. */
  finish(queued: QueuedAlert): void {
    const { key, record } = queued;
    if (!this.#waiting.delete(key)) return;
    const others = this.#counts.get(kindOf(queued))! - 1;
    if (others > 0) this.#counts.set(kindOf(queued), others);
    else this.#counts.delete(kindOf(queued));
    const done = `done-${this.#nextSerial++}-${key}`;
    this.#doneRecords.set(key, done);
    this.#folder.set(done);
    this.#folder.delete(record);
    if (this.#doneRecords.size >= this.#pruneAtSize) this.#prune();
  }

  close(): Promise<void> {
    return this.#folder.close();
  }

  #knows(key: string): boolean {
    return this.#waiting.has(key) || this.#doneRecords.has(key);
  }

  #restore(key: string, record: string): void {
    const stored = this.#folder.read(record, content);
    if (stored) this.#keep({ ...stored, key, record });
  }

  #keep(queued: QueuedAlert): void {
    this.#waiting.set(queued.key, queued);
    this.#counts.set(kindOf(queued), (this.#counts.get(kindOf(queued)) ?? 0) + 1);
  }

  #prune(): void {
    const open = new Set(this.#openAlerts().map(keyOf));
    for (const [key, record] of [...this.#doneRecords].slice(0, -this.#limits.done)) {
      if (open.has(key)) continue;
      this.#doneRecords.delete(key);
      this.#folder.delete(record);
    }
    this.#pruneAtSize = this.#doneRecords.size + this.#limits.done;
  }
}

/** Returns the alert with its ages as of now. */
export function eventOf({ alert, made, doubtMs }: QueuedAlert): AlertEvent {
  const ageMs = Math.round(timeSince(made).elapsedMs);
  return { type: "alert", ...alert, ageMs, ageMaxMs: ageMs + doubtMs, monotonicMs: Math.floor(monotonicMs()) };
}

function keyOf({ robot, id }: Identity): string {
  return createHash("sha256").update(`${id} ${robot}`).digest("hex").slice(0, 32);
}

function kindOf({ alert }: QueuedAlert): string {
  return `${alert.robot}\0${alert.name}`;
}
