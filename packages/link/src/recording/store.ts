import { open, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { codeOf, reasonOf } from "../system-error.js";

const NO_FOLDER = "there is no such folder; make it first";
const REFUSALS: Readonly<Record<string, string>> = {
  EEXIST: "it exists, and a recording never overwrites; give a new name, or a folder",
  ENOENT: NO_FOLDER,
  // Of a new name that ends in a slash.
  EISDIR: NO_FOLDER,
};

/** Where a recording's bytes go. One call is made at a time. */
export interface Store {
  readonly path: string;
  /** Resolves once they would survive a loss of power. */
  append(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
  /** Closes it, and takes it away. */
  discard(): Promise<void>;
}

/** Never opens what exists already. In a folder it makes a file named for the time, so that a service can restart. */
export async function createStore(given: string, now: Date): Promise<Store> {
  if (given === "-") throw new EmberlinkError("bad_option", "a recording goes to a file, not to standard output");
  const isFolder = (await stat(given).catch(() => undefined))?.isDirectory();
  const path = isFolder ? join(given, `${now.toISOString().replace(/[-:]/g, "")}.mcap`) : given;
  const file = await open(path, "wx").catch((cause: unknown) => {
    const reason = REFUSALS[codeOf(cause) ?? ""] ?? reasonOf(cause);
    throw new EmberlinkError("open_failed", `cannot record to ${path}: ${reason}`, { cause });
  });
  return {
    path,
    async append(bytes) {
      await file.appendFile(bytes);
      await file.datasync().catch((error: unknown) => {
        // Some file systems cannot be asked, and still keep what they are given.
        if (codeOf(error) !== "EINVAL" && codeOf(error) !== "ENOTSUP") throw error;
      });
    },
    close: () => file.close(),
    async discard() {
      await file.close();
      await rm(path, { force: true });
    },
  };
}
