import { open, readFile, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { codeOf, reasonOf } from "../system-error.js";
import type { Warn } from "../warning.js";

/** The ids of stops, by robot. */
export type Stops = ReadonlyMap<string, string>;

const ABSENT = ["ENOENT", "ENOTDIR", "ENAMETOOLONG"];
const STOP_ID = /^[0-9a-f]{16}$/;

/** A file that cannot be read may hold a stop, so that is an error and never an empty list. */
export async function readStopFile(path: string | undefined): Promise<Stops> {
  if (path === undefined) return new Map();
  try {
    const { stops } = JSON.parse(await readFile(path, "utf8")) as { stops: Record<string, string> };
    if (!Object.values(stops).every((id) => typeof id === "string" && STOP_ID.test(id))) throw new TypeError();
    return new Map(Object.entries(stops));
  } catch (cause) {
    const code = codeOf(cause);
    if (code && ABSENT.includes(code)) return new Map();
    throw new EmberlinkError(
      "open_failed",
      `cannot read the stop file ${path}: ${code ? reasonOf(cause) : "it holds something else"}; ` +
        "name another, or remove it once you are sure that the robot may move",
      { cause },
    );
  }
}

/** Keeps stops across a restart at which the other end cannot tell of them. The file exists only while one holds. */
export class StopFile {
  readonly #path: string | undefined;
  readonly #warn: Warn;
  #unwritten: Stops | undefined;
  #written: Promise<void> = Promise.resolve();

  constructor(path: string | undefined, warn: Warn) {
    this.#path = path;
    this.#warn = warn;
  }

  /** Resolves once all that was saved is on disk, or has been warned of. */
  get written(): Promise<void> {
    return this.#written;
  }

  /** Never waits, since a slow disk must not hold up the stop itself. */
  save(stops: Stops): void {
    const path = this.#path;
    if (path === undefined) return;
    if (!this.#unwritten) this.#written = this.#written.then(() => this.#writeNewest(path));
    this.#unwritten = stops;
  }

  async #writeNewest(path: string): Promise<void> {
    const stops = this.#unwritten!;
    this.#unwritten = undefined;
    try {
      if (stops.size === 0) await rm(path, { force: true });
      else await replaceFile(path, `${JSON.stringify({ stops: Object.fromEntries(stops) })}\n`);
    } catch (error) {
      const message = `cannot write the stop file ${path}: ${reasonOf(error)}; only the other end will remember a stop`;
      this.#warn({ code: "stop_file", message });
    }
  }
}

/** A power cut leaves the old content or the new, and never a part. */
async function replaceFile(path: string, text: string): Promise<void> {
  const draftPath = `${path}.new`;
  await rm(draftPath, { force: true });
  const draft = await open(draftPath, "wx", 0o600);
  try {
    await draft.writeFile(text);
    await draft.sync();
  } finally {
    await draft.close();
  }
  await rename(draftPath, path);
  const folder = await open(dirname(path), "r");
  await folder.sync().finally(() => folder.close());
}
