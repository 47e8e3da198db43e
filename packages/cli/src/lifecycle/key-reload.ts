import { statSync } from "node:fs";
import { readKey } from "@emberlink/api";
import { EmberlinkError, type Key, sameKey } from "@emberlink/protocol";
import type { Display } from "../terminal/display.js";
import { counted } from "../terminal/text.js";

export interface KeyTarget {
  setKey(key: Uint8Array): void | Promise<void>;
  /** Called when the file holds no usable key. Returns a message that says what follows from that. */
  loseKey(): string;
}

/** Returns a function that reads the key file again, and passes the key to `target` if it has changed. */
export function keyReloader(
  startPath: string,
  startKey: Key,
  target: KeyTarget,
  display: Display,
): (path: string) => Promise<void> {
  let held: Key | undefined = startKey;
  // A key that came through a pipe cannot be read a second time.
  const readOnce = !statSync(startPath, { throwIfNoEntry: false })?.isFile();
  return async (path) => {
    if (readOnce && path === startPath) return;
    try {
      const key = await readKey(path);
      if (held && sameKey(key, held)) return;
      await target.setKey(key);
      held = key;
      display.log(key.old ? `read a new key and the old one from ${path}` : `now using the key in ${path}`);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      if (error.code === "closed") return;
      held = undefined;
      display.log(error.message);
      display.log(target.loseKey());
    }
  };
}

/** Returns false for a path that cannot be read. Whatever then opens it reports why. */
export function isFolder(path: unknown): boolean {
  try {
    return typeof path === "string" && statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Describes a folder of keys or tokens that has been read. After a reload, `changes` has the names for each kind of change. */
export function describeFolder(noun: "key" | "token", count: number, path: string, changes?: object): string {
  const changed = Object.entries(changes ?? {}).filter(([, names]) => names.length > 0);
  const text = changes && (changed.map(([kind, names]) => `; ${kind} ${names.join(", ")}`).join("") || "; no change");
  return `${counted(count, noun)} in ${path}${text ?? ""}${count === 0 ? `; add ${noun} files and send SIGHUP` : ""}`;
}
