/** A pre-shared key. While it is being changed, `old` is the key that it replaces. */
export type Key = Uint8Array & { readonly old?: Uint8Array | undefined };

/** Returns a copy of `key` that replaces `old`, or that stands alone if there is none. */
export function withOldKey(key: Uint8Array, old: Uint8Array | undefined): Key {
  const copy = Uint8Array.from(key);
  return old === undefined ? copy : Object.assign(copy, { old: Uint8Array.from(old) });
}

/** Returns the key, and then its old key if it has one. */
export function bothKeys(key: Key): Uint8Array[] {
  return key.old ? [key, key.old] : [key];
}

/** Whether `candidate` is the key or its old key. It is not in constant time, so it is only for an end's own keys. */
export function includesKey(key: Key, candidate: Uint8Array): boolean {
  return bothKeys(key).some((each) => equal(each, candidate));
}

/** Whether both have the same key and the same old key. */
export function sameKey(a: Key, b: Key): boolean {
  return equal(a, b) && equal(a.old ?? [], b.old ?? []);
}

function equal(a: Uint8Array | never[], b: Uint8Array | never[]): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
