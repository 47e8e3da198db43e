/** A pre-shared key. */
export type Key = Uint8Array & {
  /** While it is being changed, the key that it replaces. */
  readonly old?: Uint8Array | undefined;
  /** The ids of the keys that finished changes have removed, newest first. Their stored state passes to this key. */
  readonly formerIds?: readonly string[] | undefined;
};

/** Returns a copy of `key` that replaces `old`, or that stands alone if there is none. */
export function withOldKey(key: Uint8Array, old: Uint8Array | undefined): Key {
  const copy = Uint8Array.from(key);
  return old === undefined ? copy : Object.assign(copy, { old: Uint8Array.from(old) });
}

/** Returns a copy of `key` with these `formerIds`. */
export function withFormerIds(key: Key, formerIds: readonly string[] = []): Key {
  return Object.assign(withOldKey(key, key.old), formerIds.length > 0 && { formerIds: [...formerIds] });
}

/** Returns the key, and then its old key if it has one. */
export function bothKeys(key: Key): Uint8Array[] {
  return key.old ? [key, key.old] : [key];
}

/** Whether `candidate` is the key or its old key. It is not in constant time, so it is only for an end's own keys. */
export function includesKey(key: Key, candidate: Uint8Array): boolean {
  return bothKeys(key).some((each) => equal(each, candidate));
}

/** Whether both have the same key, old key and former ids. */
export function sameKey(a: Key, b: Key): boolean {
  return equal(a, b) && equal(a.old ?? [], b.old ?? []) && equal(a.formerIds ?? [], b.formerIds ?? []);
}

function equal<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): boolean {
  return a.length === b.length && Array.from(a).every((item, index) => item === b[index]);
}
