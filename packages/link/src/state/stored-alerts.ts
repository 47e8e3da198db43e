import { REMEMBERED_ALERTS } from "@emberlink/protocol";
import * as z from "zod/mini";
import type { RecordFolder } from "./record-folder.js";
import { timestamp } from "./timestamp.js";

const RECORD = /^(alert|closed)-(\d{1,15})-([0-9a-f]{16}-\d{1,15})$/;

const content = z.object({
  robot: z.string(),
  name: z.string(),
  data: z.unknown(),
  raisedAt: z.iso.datetime(),
  /** The best estimate of when it was made. It may have been made up to `doubtMs` earlier. */
  made: timestamp,
  doubtMs: z.number(),
});

export type StoredAlert = z.output<typeof content> & { readonly id: string };

/**
 * A receiver's alerts on disk. An open alert is stored whole. A closed one leaves only its id, because the robot may
 * not have received the confirmation, and a later run must recognize the alert as a duplicate.
 */
export class StoredAlerts {
  readonly #folder: RecordFolder;
  // Both maps are keyed by id, oldest first. The caller bounds the open alerts.
  readonly #open = new Map<string, { readonly record: string; readonly alert: StoredAlert }>();
  readonly #closed = new Map<string, string>();
  #nextSerial: number;

  constructor(folder: RecordFolder) {
    this.#folder = folder;
    const found = folder.found
      .flatMap((record) => {
        const [, kind, serial, id] = RECORD.exec(record) ?? [];
        return id === undefined ? [] : { record, kind, serial: Number(serial), id };
      })
      .sort((a, b) => a.serial - b.serial);
    this.#nextSerial = (found.at(-1)?.serial ?? -1) + 1;
    for (const { record, kind, id } of found.toSorted(
      (a, b) => Number(a.kind === "alert") - Number(b.kind === "alert"),
    )) {
      if (this.#closed.has(id) || this.#open.has(id)) folder.delete(record);
      else if (kind === "closed") this.#closed.set(id, record);
      else this.#restore(record, id);
    }
  }

  /** Oldest first. */
  get open(): StoredAlert[] {
    return [...this.#open.values()].map(({ alert }) => alert);
  }

  get ids(): string[] {
    return [...this.#closed.keys(), ...this.#open.keys()];
  }

  add(alert: StoredAlert, onStored?: () => void): void {
    const { id, ...rest } = alert;
    const record = `alert-${this.#nextSerial++}-${id}`;
    this.#open.set(id, { record, alert });
    this.#folder.set(record, rest, onStored);
  }

  close(id: string, onStored?: () => void): void {
    const open = this.#open.get(id);
    const record = `closed-${this.#nextSerial++}-${id}`;
    this.#open.delete(id);
    this.#closed.set(id, record);
    // The alert's own record goes first only if the disk is failing, when it may hold the room that is needed.
    if (open && this.#folder.error) this.#folder.delete(open.record);
    this.#folder.set(record, undefined, () => {
      if (open) this.#folder.delete(open.record);
      onStored?.();
    });
    for (const [oldest, its] of this.#closed) {
      if (this.#closed.size + this.#open.size <= REMEMBERED_ALERTS) break;
      this.#closed.delete(oldest);
      this.#folder.delete(its);
    }
  }

  /** Moves the alerts. Returns a function that deletes them here, to be called once they are stored there. */
  moveTo(other: StoredAlerts): () => void {
    const known = new Set(other.ids);
    const [moved, closed] = [[...this.#open.values()], new Map(this.#closed)];
    this.#open.clear();
    this.#closed.clear();
    for (const id of closed.keys()) if (!known.has(id)) other.close(id);
    for (const { alert } of moved) if (!known.has(alert.id)) other.add(alert);
    return () => {
      for (const { record } of moved) this.#folder.delete(record);
      for (const record of closed.values()) this.#folder.delete(record);
    };
  }

  #restore(record: string, id: string): void {
    const alert = this.#folder.read(record, content);
    if (alert) this.#open.set(id, { record, alert: { ...alert, id } });
  }
}
