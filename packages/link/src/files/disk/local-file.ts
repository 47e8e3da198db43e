// The files that a user names at the operator's end.

import { createHash } from "node:crypto";
import { access, constants, type FileHandle, lstat, open, realpath, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { onDisk } from "./disk-error.js";
import { type Destination, fileExists, PartialFile } from "./partial-file.js";

const OWNER_ONLY = 0o600;

export function openLocal(local: string): Promise<FileHandle> {
  checkPath(local);
  return onDisk(`read ${local}`, async () => {
    if (!(await stat(local)).isFile())
      throw new EmberlinkError("open_failed", `cannot read ${local}: it is not an ordinary file`);
    return open(local, constants.O_RDONLY | constants.O_NONBLOCK);
  });
}

/** Checks that a file can be put at `local`. A symbolic link there is the user's own, and is followed. */
export function destinationAt(local: string): Promise<Destination> {
  checkPath(local);
  return onDisk(`write ${local}`, async () => {
    const existing = await stat(local).catch(() => undefined);
    if (existing ? !existing.isFile() : local.endsWith("/"))
      throw new EmberlinkError("open_failed", `cannot write ${local}: it is not an ordinary file`);
    const path = existing ? await realpath(local) : resolve(local);
    await access(`${dirname(path)}/`, constants.W_OK);
    return { folder: dirname(path), base: basename(path), label: local, mode: OWNER_ONLY };
  });
}

/** As `destinationAt`, but a file that is there is refused, unless it is to be replaced. */
export async function freeDestinationAt(local: string, replace: boolean): Promise<Destination> {
  const destination = await destinationAt(local);
  if (!replace && (await lstat(local).catch(() => undefined))) throw fileExists(local);
  return destination;
}

/** Checks now that `local` can be written, and returns the function that writes it whole or not at all. */
export async function prepareWrite(local: string, replace: boolean): Promise<(data: Uint8Array) => Promise<void>> {
  const destination = await freeDestinationAt(local, replace);
  return async (data) => {
    const { signal } = new AbortController();
    const sha256 = createHash("sha256").update(data).digest("hex");
    const partial = await PartialFile.create(destination, { source: sha256, version: sha256, size: data.length });
    try {
      await partial.append(data, signal);
      await partial.commit(sha256, replace, signal);
    } finally {
      await partial.discard();
      await partial.close();
    }
  };
}

function checkPath(local: unknown): void {
  if (typeof local !== "string" || local === "" || local.includes("\0"))
    throw new EmberlinkError("bad_input", "the local file must be given as a path");
}
