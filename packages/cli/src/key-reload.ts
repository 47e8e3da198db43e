import { statSync } from "node:fs";
import { readKey } from "@emberlink/api";
import { EmberlinkError } from "@emberlink/protocol";
import type { Display } from "./terminal/display.js";

export interface KeyHolder {
  setKey(key: Uint8Array): void | Promise<void>;
  /** The file gives no key. Tells the user what follows from that. */
  loseKey(): string;
}

/** Gives the function that reads a key file again, and passes on a key that has changed. */
export function keyReloader(
  startPath: string,
  startKey: Uint8Array,
  holder: KeyHolder,
  display: Display,
): (path: string) => Promise<void> {
  let held: Uint8Array | undefined = startKey;
  // A key that came through a pipe cannot be read a second time.
  const readOnce = !statSync(startPath, { throwIfNoEntry: false })?.isFile();
  return async (path) => {
    if (readOnce && path === startPath) return;
    try {
      const key = await readKey(path);
      if (held && Buffer.compare(key, held) === 0) return;
      await holder.setKey(key);
      held = key;
      display.log(`now using the key in ${path}`);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      if (error.code === "closed") return;
      held = undefined;
      display.log(error.message);
      display.log(holder.loseKey());
    }
  };
}
