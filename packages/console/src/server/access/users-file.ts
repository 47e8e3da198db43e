// The file of named users, which `emberlink user` writes and a running console reads.

import { createHash } from "node:crypto";
import { type FileHandle, mkdir, open, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, decodeText, readBounded, reasonOf } from "@emberlink/config";
import { EmberlinkError, MAX_ROBOTS } from "@emberlink/protocol";
import * as z from "zod/mini";
import { ROLES, type User } from "./user.js";

export const MAX_USERS = 1000;
const VERSION = 1;
const MAX_FILE_BYTES = 32 << 20;
/** Another command holds the draft for a few milliseconds, or a few seconds on a slow card. */
const DRAFT_WAIT_MS = 5000;

export interface StoredUser extends User {
  /** See `hashToken`. */
  readonly tokenSha256: string;
}

const contents = z.object({
  version: z.literal(VERSION),
  users: z
    .array(
      z.strictObject({
        name: z.string().check(z.minLength(1)),
        role: z.enum(ROLES),
        robots: z.nullable(z.array(z.string()).check(z.maxLength(MAX_ROBOTS))),
        expires: z.nullable(z.iso.datetime({ offset: true })),
        tokenSha256: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
      }),
    )
    .check(z.maxLength(MAX_USERS)),
});

export function usersFileIn(stateDir: string): string {
  return join(stateDir, "console", "users.json");
}

/** A token is 192 random bits, so a slow or salted hash would add nothing. */
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** Returns `undefined` if there is no file. One that cannot be read is an error, or the single token would work again. */
export function readUsers(path: string): StoredUser[] | undefined {
  try {
    return parseUsers(decodeText(readBounded(path, MAX_FILE_BYTES)));
  } catch (cause) {
    if (codeOf(cause) === "ENOENT" || codeOf(cause) === "ENOTDIR") return undefined;
    const reason = cause instanceof SyntaxError ? "it is not JSON" : reasonOf(cause);
    throw new EmberlinkError("open_failed", `cannot read the console's users in ${path}: ${reason}`, { cause });
  }
}

function parseUsers(text: string): StoredUser[] {
  const { data, error } = contents.safeParse(JSON.parse(text));
  if (data)
    return data.users.map(({ expires, ...user }) => ({ ...user, expiresAtMs: expires ? Date.parse(expires) : null }));
  const [issue] = error.issues;
  const where = issue!.path.join(".") || "its content";
  if (where === "version") throw new Error(`its version is not ${VERSION}, so it may need a later Emberlink`);
  throw new Error(issue!.code === "too_big" ? `${where} has too many entries` : `${where} is not valid`);
}

function formatUsers(users: readonly StoredUser[]): string {
  const entries = users.map(({ name, role, robots, expiresAtMs, tokenSha256 }) => ({
    ...{ name, role, robots },
    expires: expiresAtMs === null ? null : new Date(expiresAtMs).toISOString(),
    tokenSha256,
  }));
  return `${JSON.stringify({ version: VERSION, users: entries }, null, 2)}\n`;
}

/**
 * Replaces the users with what `change` makes of them, whole or not at all. As with Git's lock files, the draft is also
 * the lock, so two commands at once lose neither's change.
 */
export async function changeUsers(
  path: string,
  change: (users: readonly StoredUser[] | undefined) => readonly StoredUser[],
): Promise<void> {
  const [folder, draftPath] = [dirname(path), `${path}.lock`];
  try {
    const made = await mkdir(folder, { recursive: true, mode: 0o700 });
    await using(await open(folder), async (handle) => {
      if (made) await giveToOwnerOf(dirname(folder), handle);
      await using(await openDraft(draftPath), async (draft) => {
        try {
          await draft.writeFile(formatUsers(change(readUsers(path))));
          await giveToOwnerOf(folder, draft);
          await draft.sync();
          await rename(draftPath, path);
        } catch (error) {
          await rm(draftPath, { force: true });
          throw error;
        }
      });
      await handle.sync();
    });
  } catch (cause) {
    if (cause instanceof EmberlinkError) throw cause;
    throw new EmberlinkError("open_failed", `cannot write the console's users in ${path}: ${reasonOf(cause)}`, {
      cause,
    });
  }
}

async function using(handle: FileHandle, work: (handle: FileHandle) => Promise<void>): Promise<void> {
  await work(handle).finally(() => handle.close());
}

async function openDraft(path: string): Promise<FileHandle> {
  const untilMs = performance.now() + DRAFT_WAIT_MS;
  for (;;) {
    try {
      return await open(path, "wx", 0o600);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      if (performance.now() > untilMs) throw new Error(`${path} exists; remove it if no other "emberlink user" runs`);
      await sleep(20);
    }
  }
}

/** What is made under sudo must still be readable by the service that owns the folder. */
async function giveToOwnerOf(folder: string, handle: FileHandle): Promise<void> {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = await stat(folder);
  await handle.chown(uid, gid);
}
