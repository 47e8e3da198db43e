import { stat } from "node:fs/promises";
import { parse } from "node:path";
import {
  bothKeys,
  EmberlinkError,
  includesKey,
  KEY_BYTES,
  type Key,
  relayToken,
  sameKey,
  withOldKey,
} from "@emberlink/protocol";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { PREFIXES, parseKey, readSecretFile, rewriteSecret, writeSecret } from "./key-file.js";
import { readSecretFolder } from "./key-folder.js";

const REMEDY = `make one with "emberlink token KEY TOKEN" on a host that has the key`;

/** A relay's tokens, by name. */
export type Tokens = ReadonlyMap<string, Uint8Array>;

/**
 * Writes the token of `key`, and of its old key, to a file that only its owner can read. It replaces only a file that
 * has one of the two. Returns `false` if the file already held just those.
 */
export async function writeToken(path: string, key: Key): Promise<boolean> {
  const token = withOldKey(relayToken(nodeCrypto, key), key.old && relayToken(nodeCrypto, key.old));
  const held = (await stat(path).catch(() => undefined))?.isFile() && (await readToken(path).catch(() => {}));
  if (held && sameKey(held, token)) return false;
  if (held && bothKeys(token).some((each) => includesKey(held, each))) await rewriteSecret(path, "token", token);
  else await writeSecret(path, "token", token, "is not this key's token");
  return true;
}

/** Reads one token file, or a folder of them. Each file that is left out is reported to `onSkip`. */
export async function readTokens(path: string, onSkip: (reason: string) => void): Promise<Tokens> {
  const found = (await stat(path).catch(() => undefined))?.isDirectory()
    ? await readSecretFolder(path, "token", readToken, onSkip)
    : [{ file: path, name: parse(path).name, key: await readToken(path) }];
  const tokens = new Map<string, Uint8Array>();
  for (const { file, name, key } of found) {
    const label = tokens.has(name) ? file : name;
    tokens.set(label, key);
    // No file's name has a slash.
    if (key.old) tokens.set(`${label}/old`, key.old);
  }
  return tokens;
}

async function readToken(path: string): Promise<Key> {
  const bytes = readSecretFile(path, "token", REMEDY);
  const token = parseKey(bytes, "token");
  if (token) return token;
  const fault = parseKey(bytes)
    ? "is a key, which a relay must never hold; it takes a token"
    : `is not a token file, which holds one line of "${PREFIXES.token}" and ${2 * KEY_BYTES} hex digits`;
  throw new EmberlinkError("bad_key", `${path} ${fault}; ${REMEDY}`);
}
