import { RecordFolder } from "@emberlink/link";
import type { Warn } from "@emberlink/protocol";
import { robotOf, tokenOf } from "../broker/subjects.js";

const RECORD = /^stop-([0-9a-f]{16})-(.+)$/;

/**
 * The stops that were given here for other receivers' robots, or with `null` for all, until the broker has them. All of
 * a stop is in its record's name, so a power cut cannot leave half of one.
 */
export class GivenStops {
  readonly #folder: RecordFolder;
  readonly #ids = new Map<string | null, string>();

  /** Throws an `EmberlinkError` if the folder is there and cannot be read. */
  constructor(path: string | undefined, warn: Warn) {
    this.#folder = new RecordFolder(path, warn);
    for (const record of this.#folder.found) {
      const [, id, token = ""] = RECORD.exec(record) ?? [];
      const robot = robotOf(token);
      if (id === undefined || robot === undefined) continue;
      if (this.#ids.has(robot)) this.#folder.delete(record);
      else this.#ids.set(robot, id);
    }
  }

  get all(): ReadonlyMap<string | null, string> {
    return this.#ids;
  }

  set(robot: string | null, id: string): void {
    const earlier = this.#ids.get(robot);
    this.#ids.set(robot, id);
    this.#folder.set(recordOf(robot, id), undefined, () => earlier && this.#folder.delete(recordOf(robot, earlier)));
  }

  delete(robot: string | null): void {
    const id = this.#ids.get(robot);
    if (id !== undefined) this.#folder.delete(recordOf(robot, id));
    this.#ids.delete(robot);
  }

  close(): Promise<void> {
    return this.#folder.close();
  }
}

function recordOf(robot: string | null, id: string): string {
  return `stop-${id}-${tokenOf(robot)}`;
}
