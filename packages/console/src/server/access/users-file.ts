// The file of named users, which `emberlink user` writes and a running console reads.

import { stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, decodeText, readBounded, reasonOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";
import * as z from "zod/mini";
import { replaceFile } from "./replace-file.js";
import { type StoredUser, storedUser } from "./stored-user.js";
import { mergeRecords, recordChanges, type UserRecords, userRecord } from "./user-records.js";

export { hashToken } from "./stored-user.js";

/** No user is added beyond this. Receivers that join may have more between them, and keep them all. */
export const MAX_USERS = 1000;
const VERSION = 2;
const MAX_FILE_BYTES = 64 << 20;

export interface UsersFile {
  readonly users: readonly StoredUser[];
  /**
   * The users as Emberlink last wrote them, so any difference is an edit by hand. Being in the same file, the two are
   * copied and restored together, and an old copy is never taken for a removal.
   */
  readonly records: UserRecords;
}

const contents = z.object({
  version: z.literal([1, VERSION]),
  users: z.array(storedUser),
  records: z.optional(z.array(userRecord)),
});

export function usersFileIn(stateDir: string): string {
  return join(stateDir, "console", "users.json");
}

/** A receiver keeps this second copy of the records once it has read its cluster's. It outlasts the loss of the first. */
export function clusterFileIn(stateDir: string): string {
  return join(stateDir, "console", "cluster-users.json");
}

/** Returns a text that changes whenever the file does. */
export function editionOf(path: string): Promise<string | undefined> {
  return stat(path, { bigint: true }).then(({ ino, size, ctimeNs }) => `${ino} ${size} ${ctimeNs}`, codeOf);
}

export function readUsers(path: string): readonly StoredUser[] | undefined {
  return readUsersFile(path)?.users;
}

/** Returns `undefined` if there is no file. One that cannot be read is an error, or the single token would work again. */
export function readUsersFile(path: string): UsersFile | undefined {
  try {
    return parse(decodeText(readBounded(path, MAX_FILE_BYTES)));
  } catch (cause) {
    if (codeOf(cause) === "ENOENT" || codeOf(cause) === "ENOTDIR") return undefined;
    const reason = cause instanceof SyntaxError ? "it is not JSON" : reasonOf(cause);
    throw new EmberlinkError("open_failed", `cannot read the console's users in ${path}: ${reason}`, { cause });
  }
}

/** Replaces the users with what `change` makes of them. Two commands at once lose neither's change. */
export function changeUsers(
  path: string,
  change: (users: readonly StoredUser[] | undefined) => readonly StoredUser[],
): Promise<void> {
  return writeUsersFile(path, () => {
    const file = readUsersFile(path);
    const users = change(file?.users);
    return { users, records: recordChanges(file ? recordChanges(file.records, file.users) : new Map(), users) };
  });
}

/** Nobody else writes the file from the call of `make` until it is written. */
export async function writeUsersFile(path: string, make: () => UsersFile, signal?: AbortSignal): Promise<void> {
  try {
    await replaceFile(path, () => format(make()), signal);
  } catch (cause) {
    if (cause instanceof EmberlinkError) throw cause;
    throw new EmberlinkError("open_failed", `cannot write the console's users in ${path}: ${reasonOf(cause)}`, {
      cause,
    });
  }
}

function parse(text: string): UsersFile {
  const { data, error } = contents.safeParse(JSON.parse(text));
  if (data) return { users: data.users, records: mergeRecords(new Map(), data.records ?? []) };
  const [issue] = error.issues;
  const where = issue!.path.join(".") || "its content";
  if (where === "version") throw new Error(`its version is not 1 or ${VERSION}, so it may need a later Emberlink`);
  throw new Error(issue!.code === "too_big" ? `${where} has too many entries` : `${where} is not valid`);
}

function format({ users, records }: UsersFile): string {
  const encoded = z.encode(contents, { version: VERSION, users: [...users], records: [...records.values()] });
  const text = `${JSON.stringify(encoded, null, 2)}\n`;
  if (Buffer.byteLength(text) > MAX_FILE_BYTES) throw new Error(`it would be over ${MAX_FILE_BYTES >> 20} MiB`);
  return text;
}
