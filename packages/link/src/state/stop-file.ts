import { open, readFile, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { codeOf, reasonOf } from "../system-error.js";
import type { Warn } from "../warning.js";
import { sync } from "./record-folder.js";
import { WriteRetry } from "./write-retry.js";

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

/** A copy of the stops in a file that the user names. It exists only while one holds. */
export class StopFile {
  readonly #retry: WriteRetry | undefined;
  #stops: Stops = new Map();

  constructor(path: string | undefined, warn: Warn) {
    if (path === undefined) return;
    const write = (): Promise<void> =>
      this.#stops.size === 0
        ? rm(path, { force: true })
        : replaceFile(path, `${JSON.stringify({ stops: Object.fromEntries(this.#stops) })}\n`);
    this.#retry = new WriteRetry(`the stop file ${path}`, write, (error) =>
      warn({ code: "stop_file", message: `${error}; still trying` }),
    );
  }

  /** Why the last write failed, until one succeeds. */
  get error(): string | undefined {
    return this.#retry?.error;
  }

  save(stops: Stops): void {
    this.#stops = stops;
    this.#retry?.request();
  }

  async close(): Promise<void> {
    await this.#retry?.close();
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
  await sync(dirname(path));
}
