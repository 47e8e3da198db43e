import { join } from "node:path";
import type { RequestId, Warn } from "@emberlink/protocol";
import * as z from "zod/mini";
import { folderOfKey, idOfKey } from "./location.js";
import { RecordFolder } from "./record-folder.js";
import { StoredAlerts } from "./stored-alerts.js";
import { StoredStop } from "./stored-stop.js";
import { requestIdClaimer } from "./used-request-ids.js";

const ROBOT = "robot";
/** The rest of the name identifies the key that the robot has changed over to. */
const RETIRED = "retired-for-";
const storedRobot = z.object({ name: z.string() });

/** What a receiver keeps for one key: the stop, the alerts, which robot it has seen, and whether it is retired. */
export class OperatorStorage {
  readonly stop: StoredStop;
  readonly alerts: StoredAlerts;
  /** Every id is free if no state is kept. */
  readonly claimRequestId: (id: RequestId) => boolean;
  readonly #folder: RecordFolder;
  /** The records of its retirement. Only the user's own changes of key add to them. */
  readonly #retirements: Set<string>;
  #robot: string | undefined;

  constructor(stateDir: string | undefined, keyId: string, warn: Warn) {
    const path = folderOfKey(stateDir, "operator", keyId);
    this.#folder = new RecordFolder(path, warn);
    this.claimRequestId = path === undefined ? () => true : requestIdClaimer(join(path, "request-ids"));
    this.stop = new StoredStop(this.#folder);
    this.alerts = new StoredAlerts(this.#folder);
    this.#retirements = new Set(this.#folder.found.filter((record) => record.startsWith(RETIRED)));
    this.#robot = this.#folder.found.includes(ROBOT) ? this.#folder.read(ROBOT, storedRobot)?.name : undefined;
  }

  get error(): string | undefined {
    return this.#folder.error;
  }

  /** The robot that connected last, in this run or an earlier one. */
  get robot(): string | undefined {
    return this.#robot;
  }

  noteRobot(name: string | undefined): void {
    if (name === undefined || name === this.#robot) return;
    this.#robot = name;
    this.#folder.set(ROBOT, { name });
  }

  /** Whether the robot has changed over from this key to `successor`. */
  isRetiredFor(successor: Uint8Array): boolean {
    return this.#retirements.has(RETIRED + idOfKey(successor));
  }

  retireFor(successor: Uint8Array): void {
    this.#retirements.add(RETIRED + idOfKey(successor));
    this.#folder.set(RETIRED + idOfKey(successor));
  }

  /** Call this when the key is a robot's own again, so that the same change can be made once more. */
  reinstate(): void {
    for (const record of this.#retirements) this.#folder.delete(record);
    this.#retirements.clear();
  }

  /** Moves the state to a replacement key. Nothing is deleted here until it is stored there. */
  async moveTo(other: OperatorStorage): Promise<void> {
    other.noteRobot(other.#robot ?? this.#robot);
    const removals = [this.stop.yieldTo(other.stop), this.alerts.moveTo(other.alerts)];
    // Deleting a record that is still being flushed here would leave its alert unconfirmed.
    await this.#folder.flushed();
    if (await other.#folder.flushed()) for (const remove of removals) remove();
  }

  close(): Promise<void> {
    return this.#folder.close();
  }
}
