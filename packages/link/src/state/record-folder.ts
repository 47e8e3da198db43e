import { existsSync, readdirSync, readFileSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, reasonOf } from "@emberlink/config";
import { EmberlinkError, type Warn } from "@emberlink/protocol";
import type * as z from "zod/mini";
import { fileWriter } from "./file-writer.js";
import { WriteRetry } from "./write-retry.js";

/** The version of the format. A file with another ending is left alone. */
const ENDING = ".v1";
/** Moving every record takes fewer changes than this, so only a stalled disk falls this far behind. */
const MAX_CHANGES = 16_384;

interface Change {
  /** `undefined` removes the record. */
  readonly text: string | undefined;
  readonly onStored?: (() => void) | undefined;
  /** The last write of this record that was begun. It resolves to its error, if it had one. */
  written: Promise<unknown> | undefined;
}

/**
 * Small records that outlive the process, one to a file as in a maildir. So a write that is cut short harms no other
 * record, and two processes can share the folder without a lock.
 *
 * `set` writes at once, which is enough to survive a kill, and the flush that a power cut needs follows in the background.
 */
export class RecordFolder {
  /** The records that earlier runs left. */
  readonly found: readonly string[];
  readonly #path: string | undefined;
  readonly #warn: Warn;
  readonly #retry: WriteRetry;
  /**
   * The changes that are not yet known to be on the disk, by record. Beyond `MAX_CHANGES`, a new record is written only
   * by the next flush. The callers' limits on their records bound this map.
   */
  readonly #changes = new Map<string, Change>();
  /** The records that may have a file. */
  readonly #filed: Set<string>;
  /** The highest folder that has been made here and is not yet flushed into its parent. */
  #made: string | undefined;

  /** With no `path` nothing is kept. Throws an `EmberlinkError` if the folder is there and cannot be read. */
  constructor(path: string | undefined, warn: Warn) {
    this.#path = path;
    // The first warnings come before the caller can have added a listener.
    this.#warn = (warning) => void setImmediate(warn, warning);
    this.#retry = new WriteRetry(
      `the state in ${path}`,
      () => this.#flush(),
      (error) => warn({ code: "state", message: `${error}; still trying, and --state-dir can name another folder` }),
    );
    if (path !== undefined) fileWriter();
    this.found = path === undefined ? [] : listRecords(path);
    this.#filed = new Set(this.found);
  }

  /** Why the last write failed, until one succeeds, or that the disk has stalled. */
  get error(): string | undefined {
    const stall = this.#stalled ? `cannot write the state in ${this.#path}: the disk has stalled` : undefined;
    return this.#retry.error ?? stall;
  }

  /** Returns `undefined` for a record that is damaged, which it removes with a warning, or that cannot be read now. */
  read<Value>(name: string, schema: z.ZodMiniType<Value>): Value | undefined {
    const file = this.#fileOf(name);
    let text: string | undefined;
    try {
      text = readFileSync(file, "utf8");
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      const fault = text === undefined ? `cannot be read: ${reasonOf(cause)}` : "is incomplete, as after a power cut";
      if (text !== undefined) this.delete(name);
      this.#warn({ code: "state", message: `${file} ${fault}; going on without it` });
      return undefined;
    }
  }

  /**
   * Without a `value` the record is only its name, which no power cut can damage. `onStored` is called once it is on
   * the disk.
   */
  set(name: string, value?: object, onStored?: () => void): void {
    this.#set(name, value, onStored, !this.#stalled || this.#filed.has(name));
  }

  /** Like `set`, but it leaves the write to the background too, so a kill may lose the record. */
  setLater(name: string, value?: object): void {
    this.#set(name, value, undefined, false);
  }

  /** Writes a record that `setLater` was given, unless that has begun. */
  writeNow(name: string): void {
    const change = this.#changes.get(name);
    if (change?.text !== undefined && !this.#filed.has(name)) change.written = this.#write(name, change.text);
  }

  delete(name: string): void {
    if (!this.#filed.has(name)) {
      this.#changes.delete(name);
      return;
    }
    this.#changes.set(name, { text: undefined, written: this.#changes.get(name)?.written });
    this.#retry.request();
  }

  /** Waits for the changes so far, and returns whether they are on the disk. */
  async flushed(): Promise<boolean> {
    await this.#retry.idle();
    return this.error === undefined;
  }

  close(): Promise<void> {
    return this.#retry.close();
  }

  get #stalled(): boolean {
    return this.#changes.size >= MAX_CHANGES;
  }

  #set(name: string, value: object | undefined, onStored: (() => void) | undefined, atOnce: boolean): void {
    if (this.#path === undefined) {
      onStored?.();
      return;
    }
    const text = value === undefined ? "" : `${JSON.stringify(value)}\n`;
    this.#changes.set(name, { text, onStored, written: atOnce ? this.#write(name, text) : undefined });
    this.#retry.request();
  }

  #fileOf(name: string): string {
    return join(this.#path!, name + ENDING);
  }

  #write(name: string, text: string): Promise<unknown> {
    const noteMade = (highest: string | undefined): void => {
      this.#made ??= highest;
    };
    this.#filed.add(name);
    return fileWriter()
      .write(this.#fileOf(name), text)
      .then(noteMade, (error: unknown) => error);
  }

  /** One change that fails does not hold up the others, since removing a record may make the room that it needs. */
  async #flush(): Promise<void> {
    const applied: [string, Change][] = [];
    let failure: unknown;
    for (const [name, change] of [...this.#changes]) {
      if (this.#changes.get(name) !== change) continue;
      try {
        await this.#apply(name, change);
        if (change.text !== undefined) applied.push([name, change]);
        else if (this.#changes.get(name) === change) {
          // Whichever flush of the folder next succeeds makes the removal last.
          this.#changes.delete(name);
          this.#filed.delete(name);
        }
      } catch (error) {
        // What a failed flush leaves in the cache is not to be trusted.
        change.written = undefined;
        failure ??= error;
      }
    }
    if (applied.length > 0 || existsSync(this.#path!)) await this.#syncFolders();
    for (const [name, change] of applied) {
      if (this.#changes.get(name) !== change) continue;
      this.#changes.delete(name);
      change.onStored?.();
    }
    if (failure) throw failure;
  }

  async #apply(name: string, { text, written }: Change): Promise<void> {
    const file = this.#fileOf(name);
    if (text === undefined) {
      await written;
      // Where nothing could be written, removing fails too, and there is nothing to remove.
      return rm(file).catch((error: unknown) => (existsSync(file) ? Promise.reject(error) : undefined));
    }
    const error = await (written ?? this.#write(name, text));
    if (error) throw error;
    await sync(file);
  }

  async #syncFolders(): Promise<void> {
    await sync(this.#path!);
    // A folder that was there before may be one that this user can write to and not open.
    for (let folder = this.#path!; this.#made && folder !== dirname(this.#made); folder = dirname(folder))
      await sync(dirname(folder)).catch(() => {});
    this.#made = undefined;
  }
}

export async function sync(path: string): Promise<void> {
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}

/**
 * A folder that cannot be read may hold a stop, so that is an error and never an empty list. The exception is a user who
 * cannot even see the state folder, as under another's home: that user has stored nothing, and the first write says why.
 */
function listRecords(path: string): string[] {
  try {
    return readdirSync(path).flatMap((file) => (file.endsWith(ENDING) ? file.slice(0, -ENDING.length) : []));
  } catch (cause) {
    if (codeOf(cause) === "ENOENT" || codeOf(cause) === "ENOTDIR" || !existsSync(dirname(dirname(path)))) return [];
    const remedy = "run as its owner, or remove it once you are sure that the robot may move";
    throw new EmberlinkError("open_failed", `cannot read the state in ${path}: ${reasonOf(cause)}; ${remedy}`, {
      cause,
    });
  }
}
