import type { SenderSettings } from "@emberlink/config";
import type { Key, Warn } from "@emberlink/protocol";
import { stateDirOf } from "../state/location.js";
import { RobotStorage } from "../state/robot-storage.js";
import { StatesByKey } from "../state/states-by-key.js";
import { StopFile, type Stops } from "../state/stop-file.js";

/** All that a sender keeps on disk: the state of its key, and a copy of the stop in the stop file if it has one. */
export class SenderStorage {
  readonly #name: string;
  readonly #states: StatesByKey<RobotStorage>;
  readonly #stopFile: StopFile;
  #state: RobotStorage;

  /** Throws an `EmberlinkError` if the state cannot be read. */
  constructor({ name, key, stateDir, stopFile }: SenderSettings, inStopFile: Stops, warn: Warn) {
    this.#name = name;
    const folder = stateDirOf(stateDir);
    this.#states = new StatesByKey((keyId) => new RobotStorage(folder, keyId, warn));
    this.#stopFile = new StopFile(stopFile, warn);
    this.#state = this.#states.take(key);
    this.#state.stop.save(this.#state.stop.id ?? [...inStopFile.values()][0]);
  }

  /** The state of the current key. */
  get state(): RobotStorage {
    return this.#state;
  }

  get error(): string | null {
    return this.#state.error ?? this.#stopFile.error ?? null;
  }

  saveStop(id: string | undefined): void {
    this.#state.stop.save(id);
    this.#stopFile.save(new Map(id === undefined ? [] : [[this.#name, id]]));
  }

  setKey(key: Key): void {
    this.#state = this.#states.take(key, this.#state);
  }

  async close(): Promise<void> {
    await Promise.all([this.#states.close(), this.#stopFile.close()]);
  }
}
