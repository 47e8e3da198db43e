import { formatAddress } from "@emberlink/config";
import { type Address, type Key, type RequestId, UNKNOWN_KEY_ACTIVE_MS, type Warning } from "@emberlink/protocol";
import type { OperatorStorage } from "../state/operator-storage.js";
import type { StatesByKey } from "../state/states-by-key.js";
import type { StatusEvent } from "./events.js";

/** Handshakes with a retired key draw a new warning once they have paused for this long. */
const WARN_AGAIN_MS = 60_000;

/** A robot's key with its stored state, and during a change of key, how far that has come. */
export class SessionKey {
  readonly key: Key;
  readonly state: OperatorStorage;
  readonly #oldState: OperatorStorage | undefined;
  #oldRetired: boolean;
  #refusedAtMs = Number.NEGATIVE_INFINITY;

  /** Takes over the state of `key.old`, and `earlier`. Throws an `EmberlinkError` if some state cannot be read. */
  constructor(key: Key, states: StatesByKey<OperatorStorage>, earlier?: OperatorStorage) {
    this.key = key;
    this.state = states.take(key, earlier);
    this.state.reinstate();
    this.#oldState = key.old && states.of(key.old);
    this.#oldRetired = this.#oldState?.isRetiredFor(key) ?? false;
  }

  get oldRetired(): boolean {
    return this.#oldRetired;
  }

  get error(): string | undefined {
    return this.state.error ?? this.#oldState?.error;
  }

  /** A program may still answer a request that an earlier run took under the old key. */
  claimRequestId(id: RequestId): boolean {
    return this.state.claimRequestId(id) && (this.#oldState?.claimRequestId(id) ?? true);
  }

  retireOld(): void {
    this.#oldRetired = true;
    this.#oldState?.retireFor(this.key);
  }

  /** Notes a handshake with the retired key, and returns a warning if one is due. */
  noteRefusal(robot: string | undefined, from: Address, nowMs: number): Warning | undefined {
    const due = nowMs - this.#refusedAtMs >= WARN_AGAIN_MS;
    this.#refusedAtMs = nowMs;
    const finding = `${formatAddress(from)} connects with the old key of ${robot ?? "the robot"}, which is refused since the robot changed over`;
    const remedy = "if that is your robot, give it the new key again, or give this receiver the old key alone";
    return due ? { code: "old_key", robot, message: `${finding}; ${remedy}` } : undefined;
  }

  status(linkUp: boolean, nowMs: number): Pick<StatusEvent, "robotKey"> {
    if (!this.key.old) return {};
    if (!this.#oldRetired) return { robotKey: "old" };
    return { robotKey: !linkUp && nowMs - this.#refusedAtMs < UNKNOWN_KEY_ACTIVE_MS ? "retired" : "new" };
  }
}
