// Each name has a record with its causal history: the ids of all the changes that led to it.
// One record is older than another if its history is a subset, so no clock is trusted and an old copy changes nothing.

import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod/mini";
import { nameKey, type StoredUser, storedUser } from "./stored-user.js";
import { hasRole } from "./user.js";

/** A history cannot forget, or an old token could return. So a name that has had this many changes stays removed. */
export const MAX_HISTORY = 10_000;
const ID_BYTES = 8;

export interface UserRecord {
  readonly name: string;
  /** `null` once the user has been removed. */
  readonly user: StoredUser | null;
  /** Sorted. The id of a change that gave the user a token is the start of the token's hash, and any other is random. */
  readonly history: readonly string[];
}

/** By `nameKey`. */
export type UserRecords = ReadonlyMap<string, UserRecord>;

/** It is told, in a sentence, of each conflict and its outcome. */
export type OnConflict = (message: string) => void;

export const userRecord = z.strictObject({
  name: z.string(),
  user: z.nullable(storedUser),
  history: z.readonly(z.array(z.string().check(z.regex(/^[0-9a-f]{16}$/))).check(z.maxLength(MAX_HISTORY))),
});

/** Stands for a file with no users, which ends the single token as any other record does. */
const NOBODY: UserRecord = { name: "", user: null, history: [] };

export function usersOf(records: UserRecords): StoredUser[] {
  return [...records.values()].flatMap(({ user }) => user ?? []);
}

/** Adds `more` to a copy of `records`. */
export function mergeRecords(records: UserRecords, more: Iterable<UserRecord>, onConflict?: OnConflict): UserRecords {
  const merged = new Map(records);
  for (const record of more) mergeInto(merged, record, onConflict);
  return merged;
}

export function mergeInto(records: Map<string, UserRecord>, record: UserRecord, onConflict?: OnConflict): void {
  const key = nameKey(record.name);
  const known = records.get(key);
  records.set(key, known ? mergeRecord(known, record, onConflict) : record);
}

/** Returns `base` with a change for each way in which `users` differ from it. */
export function recordChanges(base: UserRecords, users: readonly StoredUser[], onConflict?: OnConflict): UserRecords {
  const present = users.map((user) => changed(base.get(nameKey(user.name)), user, onConflict));
  const keys = new Set(users.map(({ name }) => nameKey(name)));
  const removed = [...base].flatMap(([key, { name, user, history }]) =>
    user && !keys.has(key) ? recordOf(name, null, [...history, randomId()]) : [],
  );
  return mergeRecords(base, base.size + users.length === 0 ? [NOBODY] : [...present, ...removed], onConflict);
}

function changed(before: UserRecord | undefined, user: StoredUser, onConflict?: OnConflict): UserRecord {
  if (before && isDeepStrictEqual(before.user, user)) return before;
  if (before && (hasRevoked(before, user) || before.history.length >= MAX_HISTORY)) {
    const cause = hasRevoked(before, user) ? "a link that was removed" : "been changed too often; use another name";
    onConflict?.(`the user ${JSON.stringify(user.name)} is not taken from the file, as they have ${cause}`);
    return before;
  }
  const id = before?.user?.tokenSha256 === user.tokenSha256 ? randomId() : tokenId(user);
  return recordOf(user.name, user, [...(before?.history ?? []), id]);
}

/** The result does not depend on which is which. */
function mergeRecord(a: UserRecord, b: UserRecord, onConflict?: OnConflict): UserRecord {
  if (isDeepStrictEqual(a, b)) return a;
  const history = new Set([...a.history, ...b.history]);
  const [aHasAll, bHasAll] = [a, b].map((record) => new Set(record.history).size === history.size);
  if (aHasAll !== bHasAll) return aHasAll ? a : b;
  const name = [a.name, b.name].sort()[0]!;
  const user = saferUser(a, b, name);
  if (!isDeepStrictEqual(a.user, b.user)) {
    const outcome = user ? "they keep only the rights that both gave" : "they are removed; add them again if need be";
    onConflict?.(`the user ${JSON.stringify(name)} was changed in two places at once, so ${outcome}`);
  }
  return recordOf(name, user, history);
}

/** Of two unrelated links for one name, either may be the one that was meant to be replaced, so neither is kept. */
function saferUser(a: UserRecord, b: UserRecord, name: string): StoredUser | null {
  const [x, y] = [a.user, b.user];
  if (!x || !y) return null;
  const tokens = new Set([hasRevoked(b, x) ? [] : x.tokenSha256, hasRevoked(a, y) ? [] : y.tokenSha256].flat());
  if (tokens.size !== 1) return null;
  const others = new Set(y.robots);
  const expiries = [x.expiresAtMs, y.expiresAtMs].filter((atMs) => atMs !== null);
  return {
    name,
    role: hasRole(x, y.role) ? y.role : x.role,
    robots: x.robots && y.robots ? x.robots.filter((robot) => others.has(robot)).sort() : (x.robots ?? y.robots),
    expiresAtMs: expiries.length > 0 ? Math.min(...expiries) : null,
    tokenSha256: [...tokens][0]!,
  };
}

function hasRevoked({ user, history }: UserRecord, holder: StoredUser): boolean {
  return user?.tokenSha256 !== holder.tokenSha256 && history.includes(tokenId(holder));
}

function recordOf(name: string, user: StoredUser | null, ids: Iterable<string>): UserRecord {
  const history = [...new Set(ids)].sort().slice(0, MAX_HISTORY);
  return { name, user: history.length < MAX_HISTORY ? user : null, history };
}

function tokenId({ tokenSha256 }: StoredUser): string {
  return tokenSha256.slice(0, 2 * ID_BYTES);
}

function randomId(): string {
  return randomBytes(ID_BYTES).toString("hex");
}
