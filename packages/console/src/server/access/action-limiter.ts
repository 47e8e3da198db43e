import { MAX_ROBOTS, RecentMap, TokenBucket } from "@emberlink/protocol";
import type { User } from "./user.js";
import { MAX_USERS } from "./users-file.js";

/** No hand reaches this rate, even on a slider. */
const ACTIONS_PER_MS = 20 / 1000;
/** "Release all" is an action for each robot. */
export const ACTION_BURST = 2 * MAX_ROBOTS;

/** Limits how often each user acts. An action costs a write to disk and a line of the audit log, so a flood would stall the link. */
export class ActionLimiter {
  readonly #nowMs: () => number;
  /** Both are by the user's name. */
  readonly #buckets = new RecentMap<string, TokenBucket>(MAX_USERS);
  readonly #deferred = new Map<string, () => void>();

  constructor(nowMs: () => number) {
    this.#nowMs = nowMs;
  }

  /** Counts an action, or returns `false` if the user is past the limit. */
  allow({ name }: User): boolean {
    const nowMs = this.#nowMs();
    const bucket =
      this.#buckets.get(name) ?? this.#buckets.set(name, new TokenBucket(ACTIONS_PER_MS, ACTION_BURST, nowMs));
    if (bucket.tokens(nowMs) < 1) return false;
    bucket.spend(1, nowMs);
    return true;
  }

  /** For a stop, which is never refused. It runs at the next `runDeferred`, unless the user's next one replaces it. */
  defer({ name }: User, action: () => void): void {
    this.#deferred.set(name, action);
  }

  runDeferred(): void {
    for (const action of this.#deferred.values()) action();
    this.#deferred.clear();
  }
}
