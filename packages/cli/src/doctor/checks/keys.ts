import { stat } from "node:fs/promises";
import { parseKeys } from "@emberlink/config";
import { checkDistinct, readKey, readKeys } from "@emberlink/link";
import type { Key } from "@emberlink/protocol";
import { isFolder } from "../../lifecycle/key-reload.js";
import { counted } from "../../terminal/text.js";
import { fail, failure, ok, type Report, resultOf, warn } from "./check.js";

const READABLE_BY_ALL = 0o004;

export async function checkKey(path: string, report: Report): Promise<Key | undefined> {
  try {
    const key = await readKey(path);
    const exposed = process.platform !== "win32" && ((await stat(path)).mode & READABLE_BY_ALL) !== 0;
    const result = exposed
      ? warn(`${path} holds a key, but every user of this host may read it`, "take that right away, with chmod o-r")
      : ok(`${path} holds ${key.old ? "a new key and the old one" : "a key"}`);
    report({ check: "key", ...result });
    return key;
  } catch (error) {
    report({ check: "key", ...failure(error, "check --key") });
    return undefined;
  }
}

/** Checks a receiver's keys, and returns them by robot. A single key file has no robot's name. */
export async function checkKeys(path: string, report: Report): Promise<ReadonlyMap<string | undefined, Key>> {
  if (!isFolder(path)) {
    const key = await checkKey(path, report);
    return new Map(key && [[undefined, key]]);
  }
  try {
    const onSkip = (reason: string): void => report({ check: "key", ...resultOf("warn", reason, "rename that file") });
    const keys = parseKeys(await readKeys(path, { onSkip }));
    checkDistinct(keys);
    const result =
      keys.size > 0
        ? ok(`${path} holds ${counted(keys.size, "key")}`)
        : fail(`${path} holds no key`, `make one there for each robot with "emberlink keygen FILE"`);
    report({ check: "key", ...result });
    return keys;
  } catch (error) {
    report({ check: "key", ...failure(error, "give --key a folder of key files that this user can read") });
    return new Map();
  }
}
