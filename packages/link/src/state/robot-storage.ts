import type { PendingAlert, Warn } from "@emberlink/protocol";
import { alertId, MAX_JSON_BYTES, MAX_NAME_BYTES, parseAlertId } from "@emberlink/protocol";
import * as z from "zod/mini";
import { folderOfKey } from "./location.js";
import { RecordFolder } from "./record-folder.js";
import { StoredStop } from "./stored-stop.js";
import { timeSince, timestamp, timestampAt } from "./timestamp.js";

const ALERT = "alert-";
/** This is thousands of years from now, and within what the wire can hold. */
const MAX_WALL_MS = 2 ** 48;

const bytesUpTo = (most: number): z.ZodMiniString =>
  z.string().check(z.refine((text) => text !== "" && Buffer.byteLength(text) <= most));
const storedAlert = z.object({ name: bytesUpTo(MAX_NAME_BYTES), json: bytesUpTo(MAX_JSON_BYTES), made: timestamp });

/** What a robot keeps for one key: its stop, and the alerts that the receiver has yet to store. */
export class RobotStorage {
  readonly stop: StoredStop;
  readonly #folder: RecordFolder;
  /** The pending alerts by id. The protocol's limit on them bounds this map. */
  readonly #alerts = new Map<string, z.output<typeof storedAlert>>();

  constructor(stateDir: string | undefined, keyId: string, warn: Warn) {
    this.#folder = new RecordFolder(folderOfKey(stateDir, "robot", keyId), warn);
    this.stop = new StoredStop(this.#folder);
    for (const name of this.#folder.found) {
      const id = name.slice(ALERT.length);
      const alert = name.startsWith(ALERT) && parseAlertId(id) && this.#folder.read(name, storedAlert);
      if (alert) this.#alerts.set(id, alert);
    }
  }

  get error(): string | undefined {
    return this.#folder.error;
  }

  /** Returns the pending alerts, oldest first, with their times on the clock of `nowMs`. */
  alerts(nowMs: number): PendingAlert[] {
    const now = timestampAt(0);
    return [...this.#alerts]
      .map(([id, { name, json, made }]) => {
        const { elapsedMs, rebooted } = timeSince(made, now);
        const wallMs = rebooted ? Math.max(0, Math.min(MAX_WALL_MS, made.wallMs)) : undefined;
        return { ...parseAlertId(id)!, name, json, madeAtMs: nowMs - elapsedMs, wallMs };
      })
      .sort((a, b) => (a.instance === b.instance ? a.number - b.number : a.madeAtMs - b.madeAtMs));
  }

  addAlert(alert: PendingAlert, nowMs: number): void {
    this.#add(alertId(alert), { name: alert.name, json: alert.json, made: timestampAt(nowMs - alert.madeAtMs) });
  }

  removeAlert(id: string): void {
    if (this.#alerts.delete(id)) this.#folder.delete(ALERT + id);
  }

  /** Moves the state to a replacement key. Nothing is deleted here until it is stored there. */
  async moveTo(other: RobotStorage): Promise<void> {
    const removeStop = this.stop.yieldTo(other.stop);
    const moved = [...this.#alerts];
    this.#alerts.clear();
    for (const [id, alert] of moved) other.#add(id, alert);
    if (!(await other.#folder.flushed())) return;
    removeStop();
    // Some may have moved back meanwhile.
    for (const [id] of moved) if (!this.#alerts.has(id)) this.#folder.delete(ALERT + id);
  }

  close(): Promise<void> {
    return this.#folder.close();
  }

  #add(id: string, alert: z.output<typeof storedAlert>): void {
    this.#alerts.set(id, alert);
    this.#folder.set(ALERT + id, alert);
  }
}
