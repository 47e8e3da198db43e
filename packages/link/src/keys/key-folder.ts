import { readdir, stat } from "node:fs/promises";
import { join, parse } from "node:path";
import { reasonOf } from "@emberlink/config";
import { EmberlinkError, type Key, MAX_NAME_BYTES, MAX_ROBOTS } from "@emberlink/protocol";
import { readKey, type SecretKind } from "./key-file.js";

/** The limits on the number of files bound the work if the path is some other folder. */
const LIMITS = {
  key: { files: 4 * MAX_ROBOTS, reason: `one receiver takes at most ${MAX_ROBOTS} robots` },
  token: { files: 4096, reason: "one relay takes at most 4096 tokens" },
} as const;
/** Hidden files and editors' backups are ignored, since they would keep a key valid after its file was removed. */
const IGNORED_FILES = /^\.|~$|^#.*#$|\.(bak|old|orig|swp|tmp)$/i;

type OnSkip = (reason: string) => void;

export interface NamedKey {
  readonly file: string;
  readonly name: string;
  readonly key: Key;
}

/**
 * Returns the keys in a folder, each under its file's name without the extension. A file that holds no key is left out
 * and reported to `onSkip`, so that it cannot block the rest.
 */
export async function readKeys(folder: string, options: { onSkip?: OnSkip } = {}): Promise<Map<string, Key>> {
  const keys = new Map<string, Key>();
  for (const { file, name, key } of await listKeys(folder, options.onSkip)) {
    const message = `two key files in ${folder} name the robot ${name}; remove or rename ${file}`;
    if (keys.has(name)) throw new EmberlinkError("bad_key", message);
    keys.set(name, key);
  }
  return keys;
}

/** Returns every key in the folder, even if two have the same name. */
export function listKeys(folder: string, onSkip?: OnSkip): Promise<NamedKey[]> {
  return readSecretFolder(folder, "key", readKey, onSkip);
}

export async function readSecretFolder(
  folder: string,
  kind: SecretKind,
  read: (path: string) => Promise<Key>,
  onSkip?: OnSkip,
): Promise<NamedKey[]> {
  const entries = await readdir(folder).catch((cause: unknown) => {
    throw new EmberlinkError("bad_key", `cannot read the ${kind} folder ${folder}: ${reasonOf(cause)}`, { cause });
  });
  const files = entries.filter((file) => !IGNORED_FILES.test(file)).sort();
  if (files.length > LIMITS[kind].files)
    throw new EmberlinkError("too_many_robots", `${folder} holds ${files.length} files, and ${LIMITS[kind].reason}`);

  const found: NamedKey[] = [];
  for (const file of files) {
    const [path, name] = [join(folder, file), kind === "key" ? parse(file).name.trim() : parse(file).name];
    // Reading a pipe would never end. If `stat` fails, the read reports why.
    if ((await stat(path).catch(() => undefined))?.isFile() === false) continue;
    if (kind === "key" && (name === "" || Buffer.byteLength(name) > MAX_NAME_BYTES)) {
      onSkip?.(`${path} cannot name a robot, whose name has 1 to ${MAX_NAME_BYTES} bytes`);
    } else if (name.toLowerCase().endsWith(`.${kind}`)) {
      // Someone who renames a key to `bee.key.revoked` does not mean it for a robot called `bee.key`.
      onSkip?.(`${path} looks set aside; to use it, take off what follows ".${kind}"`);
    } else {
      const key = await read(path).catch((error: Error) => void onSkip?.(error.message));
      if (key) found.push({ file, name, key });
    }
  }
  return found;
}
