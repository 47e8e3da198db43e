import { RecordFolder } from "@emberlink/link";
import type { Warn } from "@emberlink/protocol";
import {
  type AlertIdentity,
  type DurableEvent,
  keyOf,
  keyOfAlert,
  kindOf,
  type StoredEvent,
  storedEvent,
  storedFormOf,
} from "./stored-event.js";

const RECORD = /^(waiting|done)-(\d{1,15})-([0-9a-f]{32})$/;

const DEFAULT_LIMITS = { waiting: 10_000, done: 4096 } as const;

export type QueuedEvent = StoredEvent & { readonly key: string; readonly record: string };

export interface EventQueueSetup {
  /** With none, the queue lasts only as long as the process. */
  readonly folder: string | undefined;
  /** Returns the alerts that a later run of the receiver would give again. */
  openAlerts(): readonly AlertIdentity[];
  readonly warn: Warn;
  /**
   * Writes alerts' records in the background, so that a burst does not hold up the link. After a kill, the receiver's own
   * state gives an open alert again. So the destination must discard repeats, and acknowledgements must be added too.
   */
  readonly writesBehind?: boolean | undefined;
  /** How many events may wait, and how many alerts that are done are remembered besides the open ones. */
  readonly limits?: { readonly waiting: number; readonly done: number } | undefined;
}

/**
 * Events that wait on disk for some destination, oldest first. It takes each robot's alert once: one that is done leaves
 * an empty record, by which a later run knows it.
 */
export class EventQueue {
  readonly #folder: RecordFolder;
  readonly #openAlerts: EventQueueSetup["openAlerts"];
  readonly #limits: NonNullable<EventQueueSetup["limits"]>;
  readonly #writesBehind: boolean;
  // Both maps are by key, oldest first.
  readonly #waiting = new Map<string, QueuedEvent>();
  readonly #doneRecords = new Map<string, string>();
  /** How many wait, by kind. */
  readonly #counts = new Map<string, number>();
  #nextSerial: number;
  #pruneAtSize: number;

  /** Throws an `EmberlinkError` if the folder is there and cannot be read. */
  constructor({ folder, openAlerts, warn, writesBehind = false, limits = DEFAULT_LIMITS }: EventQueueSetup) {
    this.#folder = new RecordFolder(folder, warn);
    this.#openAlerts = openAlerts;
    this.#limits = limits;
    this.#writesBehind = writesBehind;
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

  get waiting(): Iterable<QueuedEvent> {
    return this.#waiting.values();
  }

  /**
   * Returns `undefined` for an alert that waits or is done. Any other event survives a kill once this returns. `dropped`
   * made room for it, and is the oldest of the commonest kind, so that no kind crowds out another.
   */
  add(event: DurableEvent): { dropped?: QueuedEvent } | undefined {
    const key = keyOf(event);
    if (this.#knows(key)) return undefined;
    const stored = storedFormOf(event);
    const record = `waiting-${this.#nextSerial++}-${key}`;
    this.#keep({ ...stored, key, record });
    // The receiver will not give an acknowledged alert again.
    const acknowledged = event.type === "acknowledged" && this.#waiting.get(keyOfAlert(event));
    if (acknowledged) this.#folder.writeNow(acknowledged.record);
    if (event.type === "alert") this.#setAlertRecord(record, stored);
    else this.#folder.set(record, stored);
    if (this.size <= this.#limits.waiting) return {};
    const most = Math.max(...this.#counts.values());
    const dropped = [...this.waiting].find((each) => this.#counts.get(kindOf(each)) === most)!;
    this.finish(dropped);
    return { dropped };
  }

  /** The event was delivered or given up. */
  finish(queued: QueuedEvent): void {
    const { key, record } = queued;
    if (!this.#waiting.delete(key)) return;
    const others = this.#counts.get(kindOf(queued))! - 1;
    if (others > 0) this.#counts.set(kindOf(queued), others);
    else this.#counts.delete(kindOf(queued));
    if ("alert" in queued) this.#rememberDone(key);
    this.#folder.delete(record);
  }

  /** Lets an alert that is done be added again. */
  forget(alert: AlertIdentity): void {
    this.#forgetDone(keyOfAlert(alert));
  }

  close(): Promise<void> {
    return this.#folder.close();
  }

  #knows(key: string): boolean {
    return this.#waiting.has(key) || this.#doneRecords.has(key);
  }

  #restore(key: string, record: string): void {
    const stored = this.#folder.read(record, storedEvent);
    if (stored) this.#keep({ ...stored, key, record });
  }

  #keep(queued: QueuedEvent): void {
    this.#waiting.set(queued.key, queued);
    this.#counts.set(kindOf(queued), (this.#counts.get(kindOf(queued)) ?? 0) + 1);
  }

  #setAlertRecord(record: string, stored?: StoredEvent): void {
    if (this.#writesBehind) this.#folder.setLater(record, stored);
    else this.#folder.set(record, stored);
  }

  #rememberDone(key: string): void {
    const done = `done-${this.#nextSerial++}-${key}`;
    this.#doneRecords.set(key, done);
    this.#setAlertRecord(done);
    if (this.#doneRecords.size >= this.#pruneAtSize) this.#prune();
  }

  #forgetDone(key: string): void {
    const record = this.#doneRecords.get(key);
    this.#doneRecords.delete(key);
    if (record !== undefined) this.#folder.delete(record);
  }

  #prune(): void {
    const open = new Set(this.#openAlerts().map(keyOfAlert));
    for (const key of [...this.#doneRecords.keys()].slice(0, -this.#limits.done))
      if (!open.has(key)) this.#forgetDone(key);
    this.#pruneAtSize = this.#doneRecords.size + this.#limits.done;
  }
}
