import { randomBytes } from "node:crypto";
import { chmod, chown, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf, decodeText, readBounded, reasonOf } from "@emberlink/config";
import { EmberlinkError, KEY_BYTES, type Key } from "@emberlink/protocol";
import { idOfKey } from "../state/location.js";
import { sync } from "../state/record-folder.js";

/** A prefix names the format, and lets a secret scanner recognize the file. */
export const PREFIXES = { key: "emberlink-key-1:", token: "emberlink-token-1:" } as const;
/** During a change of key, a second line holds the key that is being replaced. */
const OLD_PREFIXES = { key: "emberlink-old-key-1:", token: "emberlink-old-token-1:" } as const;
/** A finished change leaves the old key's id. It is in a comment, so that the file is one that any version reads. */
const FORMER_ID = /^#\s*replaces\s+the\s+key\s+with\s+the\s+id\s+([0-9a-f]{16})\b/i;
/** An end may miss this many changes and still find its state. Each costs one more write at a stop. */
const MAX_FORMER_IDS = 4;
const COMMENTS = /#[^\r\n]*/g;
/** This leaves room for comments. It also bounds the read if the path is a video or a device. */
const MAX_FILE_BYTES = 4096;

export type SecretKind = keyof typeof PREFIXES;

/** Makes a new key and writes it to a file that only its owner can read. Never overwrites. */
export async function createKey(path: string): Promise<Uint8Array> {
  const key = randomBytes(KEY_BYTES);
  await writeSecret(path, "key", key, "a key is never overwritten");
  return key;
}

/** Puts a new key in the file, and keeps its present key as the old one. */
export async function startKeyChange(path: string): Promise<Key> {
  const old = await readKey(path);
  if (old.old) {
    const remedy = `once the robot has changed over, end it with "emberlink keygen --finish ${path}"`;
    throw new EmberlinkError("bad_key", `${path} is in the middle of a change already; ${remedy}`);
  }
  const key = Object.assign(randomBytes(KEY_BYTES), { old, formerIds: old.formerIds });
  await rewriteSecret(path, "key", key);
  return key;
}

/** Removes the old key from the file, and leaves its id. Returns whether it had one. */
export async function finishKeyChange(path: string): Promise<boolean> {
  const key = await readKey(path);
  if (!key.old) return false;
  const formerIds = [idOfKey(key.old), ...(key.formerIds ?? [])].slice(0, MAX_FORMER_IDS);
  await rewriteSecret(path, "key", Object.assign(Buffer.from(key), { formerIds }));
  return true;
}

/** During a change of key, the result has the old key too. */
export async function readKey(path: string): Promise<Key> {
  const remedy = `make one with "emberlink keygen FILE" and copy it to both ends`;
  const key = parseKey(readSecretFile(path, "key", remedy));
  if (key) return key;
  const expected = `one line of "${PREFIXES.key}" and ${2 * KEY_BYTES} hex digits, and during a change one more of "${OLD_PREFIXES.key}"`;
  throw new EmberlinkError("bad_key", `${path} is not an Emberlink key file, which holds ${expected}; ${remedy}`);
}

/** Ignores what editors and shells add: a byte order mark, UTF-16, any line ending, blank lines and other comments. */
export function parseKey(bytes: Uint8Array, kind: SecretKind = "key"): Key | undefined {
  const text = decodeText(bytes);
  const content = text.replace(COMMENTS, "").replace(/\s/g, "");
  const [line, oldLine] = [PREFIXES, OLD_PREFIXES].map((prefixes) => `${prefixes[kind]}([0-9a-f]{${2 * KEY_BYTES}})`);
  const [, oldBefore, digits, oldAfter] =
    new RegExp(`^(?:${oldLine})?${line}(?:${oldLine})?$`, "i").exec(content) ?? [];
  if (digits === undefined || (oldBefore && oldAfter)) return undefined;
  const [key, old] = [Buffer.from(digits, "hex"), oldBefore ?? oldAfter];
  const ids = (text.match(COMMENTS) ?? []).flatMap((comment) => FORMER_ID.exec(comment)?.[1]?.toLowerCase() ?? []);
  const formerIds = ids.length > 0 && { formerIds: ids.slice(0, MAX_FORMER_IDS) };
  return Object.assign(key, old && { old: Buffer.from(old, "hex") }, formerIds);
}

export function readSecretFile(path: string, kind: SecretKind, remedy: string): Uint8Array {
  try {
    return readBounded(path, MAX_FILE_BYTES);
  } catch (cause) {
    const next = codeOf(cause) === "EACCES" ? "run as the file's owner" : remedy;
    throw new EmberlinkError("bad_key", `cannot read the ${kind} file ${path}: ${reasonOf(cause)}; ${next}`, { cause });
  }
}

/** `ifExists` completes the error message for a file that is there already. */
export async function writeSecret(path: string, kind: SecretKind, secret: Key, ifExists: string): Promise<void> {
  try {
    await writeFile(path, linesOf(kind, secret), { flag: "wx", mode: 0o600, flush: true });
  } catch (cause) {
    const message =
      codeOf(cause) === "EEXIST"
        ? `${path} already exists, and ${ifExists}; choose another name or remove it first`
        : `cannot write ${path}: ${reasonOf(cause)}; choose a folder that exists and that you can write to`;
    throw new EmberlinkError("open_failed", message, { cause });
  }
}

/** Replaces the secret in one step, and keeps the file's comments, owner and mode. */
export async function rewriteSecret(path: string, kind: SecretKind, secret: Key): Promise<void> {
  let draft: string | undefined;
  try {
    const target = await realpath(path);
    const { uid, gid, mode } = await stat(target);
    const comments = decodeText(readBounded(target, MAX_FILE_BYTES)).match(COMMENTS) ?? [];
    const text = [...comments.filter((comment) => !FORMER_ID.test(comment)), linesOf(kind, secret)].join("\n");
    if (Buffer.byteLength(text) > MAX_FILE_BYTES) throw new Error("its comments leave no room for a second line");
    // A folder of keys or tokens ignores a hidden file.
    draft = join(dirname(target), `.${basename(target)}.new`);
    await rm(draft, { force: true });
    await writeFile(draft, text, { flag: "wx", mode: 0o600, flush: true });
    await chown(draft, uid, gid);
    await chmod(draft, mode);
    await rename(draft, target);
    await sync(dirname(target));
  } catch (cause) {
    if (draft) await rm(draft, { force: true }).catch(() => {});
    throw new EmberlinkError("open_failed", `cannot write ${path}: ${reasonOf(cause)}`, { cause });
  }
}

function linesOf(kind: SecretKind, secret: Key): string {
  const line = (prefix: string, bytes: Uint8Array): string => `${prefix}${Buffer.from(bytes).toString("hex")}\n`;
  const former = (secret.formerIds ?? []).map((id) => `# replaces the key with the id ${id}\n`).join("");
  return line(PREFIXES[kind], secret) + (secret.old ? line(OLD_PREFIXES[kind], secret.old) : "") + former;
}
