import { randomBytes } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { onDisk } from "./disk-error.js";
import { freeDestinationAt } from "./local-file.js";
import { PARTIAL_PREFIX } from "./names.js";
import { fileExists, linkNew, syncFolder } from "./partial-file.js";

/** Fills the empty file at this absolute path, without putting another in its place. */
type Fill = (path: string) => Promise<void>;

/**
 * Checks now that `local` can be written, and returns the function that writes it whole or not at all. It is for a file
 * that another program writes, which is staged under a hidden name beside `local`.
 */
export async function prepareStagedWrite(local: string, replace: boolean): Promise<(fill: Fill) => Promise<void>> {
  const { folder, base, mode } = await freeDestinationAt(local, replace);
  return (fill) =>
    onDisk(`write ${local}`, async () => {
      const staged = join(folder, `${PARTIAL_PREFIX}${randomBytes(8).toString("hex")}.part`);
      const file = await open(staged, "wx", mode);
      try {
        await fill(staged);
        await file.sync();
        if (replace) await rename(staged, join(folder, base));
        else if (!(await linkNew(staged, join(folder, base)))) throw fileExists(local);
      } finally {
        await rm(staged, { force: true });
        await file.close();
      }
      await syncFolder(folder);
    });
}
