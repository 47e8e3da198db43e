import { createHash } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, link, lstat, open, rename, rm, statfs, writeFile } from "node:fs/promises";
import { codeOf } from "@emberlink/config";
import { EmberlinkError, orUndefined } from "@emberlink/protocol";
import * as z from "zod/mini";
import { onDisk } from "./disk-error.js";
import { FileHash } from "./file-hash.js";
import { PARTIAL_PREFIX } from "./names.js";

const STATE_FORMAT = 1;
const MAX_STATE_BYTES = 16 << 10;
const STATE = z.object({ format: z.literal(STATE_FORMAT), source: z.string(), version: z.string(), size: z.int() });

export interface Destination {
  readonly folder: string;
  /** The file's name in that folder. */
  readonly base: string;
  /** Names the file in errors. */
  readonly label: string;
  readonly mode: number;
}

/** The file that is being copied. Only a transfer from the same `source` resumes an earlier one. */
export interface Original {
  readonly source: string;
  readonly version: string;
  readonly size: number;
}

/**
 * A file that is being received. It grows under a hidden name beside its destination, with a second file that says what
 * it is a copy of. It needs no lock: two transfers share it only if they write the same bytes to the same offsets.
 */
export class PartialFile {
  readonly original: Original;
  readonly #destination: Destination;
  readonly #file: FileHandle;
  readonly #hash: FileHash;
  #offset: number;

  private constructor(destination: Destination, original: Original, file: FileHandle, offset: number) {
    this.original = original;
    this.#destination = destination;
    this.#file = file;
    this.#hash = new FileHash(file, original.size, offset);
    this.#offset = offset;
  }

  /** Returns what an earlier transfer from `source` left, unless that is missing, damaged or of another format. */
  static async resume(destination: Destination, source: string): Promise<PartialFile | undefined> {
    const { data, state } = pathsOf(destination);
    const original = await readState(state);
    const file = original?.source === source ? await openOwn(data) : undefined;
    if (!file) return undefined;
    const { size } = await file.stat();
    if (size <= original!.size) return new PartialFile(destination, original!, file, size);
    await file.close();
    return undefined;
  }

  /** Starts an empty one, in place of any other for this destination. */
  static create(destination: Destination, original: Original): Promise<PartialFile> {
    const { data, state } = pathsOf(destination);
    const { label, mode } = destination;
    return onDisk(`write ${label}`, async () => {
      await removeBoth(destination);
      await checkRoom(destination, original.size);
      await writeFile(state, `${JSON.stringify({ format: STATE_FORMAT, ...original })}\n`, { flag: "wx", mode });
      return new PartialFile(destination, original, await open(data, "wx+", mode), 0);
    });
  }

  /** How much of the file is here. */
  get offset(): number {
    return this.#offset;
  }

  append(data: Uint8Array, signal: AbortSignal): Promise<void> {
    return this.#writing(async () => {
      const [start, end] = [this.#offset, this.#offset + data.length];
      if (end > this.original.size) throw new EmberlinkError("bad_input", "a transfer had more bytes than its size");
      while (this.#offset < end) {
        const { bytesWritten } = await this.#file.write(data, this.#offset - start, end - this.#offset, this.#offset);
        this.#offset += bytesWritten;
      }
      await this.#hash.follow(end, signal);
    });
  }

  /** Checks the file, flushes it and gives it its name. */
  commit(sha256: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const { folder, base, label } = this.#destination;
    return this.#writing(async () => {
      if (this.#offset < this.original.size || (await this.#hash.digest(signal)) !== sha256) {
        const message = `the copy for ${label} does not have the original's hash, and is discarded; try again`;
        throw new EmberlinkError("file_changed", message);
      }
      await this.#file.sync();
      signal.throwIfAborted();
      await this.#giveName(replace).catch(async (error) => {
        // A transfer that shares this file may have given it its name first.
        if (!(await this.#isAt(`${folder}/${base}`))) throw error;
      });
      await syncFolder(folder);
    });
  }

  /** Removes it, so that nothing resumes it. A failure only leaves the files. */
  async discard(): Promise<void> {
    if (await this.#isAt(pathsOf(this.#destination).data)) await removeBoth(this.#destination).catch(() => {});
  }

  async close(): Promise<void> {
    await this.#file.close().catch(() => {});
  }

  async #giveName(replace: boolean): Promise<void> {
    const { folder, base, label } = this.#destination;
    const [from, to] = [pathsOf(this.#destination).data, `${folder}/${base}`];
    if (!(await this.#isAt(from)))
      throw new EmberlinkError("file_exists", `another transfer to ${label} has taken the place of this one`);
    if (replace) await rename(from, to);
    else if (!(await linkNew(from, to))) throw fileExists(label);
    await removeBoth(this.#destination);
  }

  async #isAt(path: string): Promise<boolean> {
    const stats = [lstat(path, { bigint: true }), this.#file.stat({ bigint: true })];
    return Promise.all(stats).then(
      ([named, own]) => named!.ino === own!.ino,
      () => false,
    );
  }

  #writing(action: () => Promise<void>): Promise<void> {
    return onDisk(`write ${this.#destination.label}`, action);
  }
}

export function fileExists(label: string): EmberlinkError {
  return new EmberlinkError("file_exists", `${label} exists; choose another name, or ask to replace it`);
}

function pathsOf({ folder, base }: Destination): { data: string; state: string } {
  const stem = `${folder}/${PARTIAL_PREFIX}${createHash("sha256").update(base).digest("hex").slice(0, 16)}`;
  return { data: `${stem}.part`, state: `${stem}.json` };
}

async function removeBoth(destination: Destination): Promise<void> {
  const { data, state } = pathsOf(destination);
  await rm(data, { force: true });
  await rm(state, { force: true });
}

/** Opens a file only if it is ordinary and has no other name, so that nothing is written through a planted link. */
async function openOwn(path: string): Promise<FileHandle | undefined> {
  if (!(await lstat(path).catch(() => undefined))?.isFile()) return undefined;
  const file = await open(path, constants.O_RDWR | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => undefined);
  const stats = await file?.stat();
  if (stats?.isFile() && stats.nlink === 1) return file;
  await file?.close();
  return undefined;
}

async function readState(path: string): Promise<Original | undefined> {
  const file = await openOwn(path);
  if (!file) return undefined;
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_STATE_BYTES));
    return STATE.safeParse(orUndefined(() => JSON.parse(buffer.toString("utf8", 0, bytesRead)))).data;
  } finally {
    await file.close();
  }
}

/** Some network file systems report no size at all. A write then finds out. */
async function checkRoom({ folder, label }: Destination, size: number): Promise<void> {
  const disk = await statfs(folder).catch(() => undefined);
  if (!disk?.blocks || size <= disk.bavail * disk.bsize) return;
  const figures = `it needs ${size} bytes, and ${disk.bavail * disk.bsize} are free`;
  throw new EmberlinkError("disk_full", `cannot write ${label}: the disk is too full; ${figures}`);
}

/** Gives a file a name that must be new. Returns `false` if it is not. */
export async function linkNew(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
  } catch (error) {
    if (codeOf(error) === "EEXIST" || (await lstat(to).catch(() => undefined))) return false;
    // FAT has no hard links.
    await rename(from, to);
  }
  return true;
}

/** The file is in place by now, so a file system that cannot flush a folder is no failure. */
export async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, "r").catch(() => undefined);
  await folder?.sync().catch(() => {});
  await folder?.close();
}
