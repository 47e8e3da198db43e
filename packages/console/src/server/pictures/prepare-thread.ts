import { Worker } from "node:worker_threads";
import type { Picture } from "@emberlink/link";
import { type Prepared, type PrepareJob, prepare } from "./prepare.js";

/** A picture this small takes a fraction of a millisecond, which is too little to justify a thread's memory. */
const MAX_INLINE_PIXELS = 160 * 120;

/** Prepares small pictures at once, and larger ones on a thread, so that they do not delay alerts and commands. */
export class PrepareThread {
  #worker: Worker | undefined;
  /** In the order of the answers. `PictureCoder` bounds their number. */
  readonly #jobs: { resolve(prepared: Prepared): void; reject(error: Error): void }[] = [];

  async run(
    wanted: PrepareJob["wanted"],
    { width, height, pixelFormat, data, strips, depth }: Picture,
  ): Promise<Prepared> {
    const job = { wanted, picture: { width, height, pixelFormat, data, strips, depth } };
    if (width * height <= MAX_INLINE_PIXELS) return prepare(job);
    // Some of the flags that the host program was started with, such as --input-type, would stop the thread.
    this.#worker ??= new Worker(new URL("./prepare-worker.js", import.meta.url), { execArgv: [] })
      .on("message", (prepared: Prepared) => this.#jobs.shift()!.resolve(prepared))
      .on("error", (error: Error) => {
        this.#worker = undefined;
        for (const { reject } of this.#jobs.splice(0)) reject(error);
      });
    this.#worker.postMessage(job);
    return new Promise((resolve, reject) => this.#jobs.push({ resolve, reject }));
  }

  /** A job that is in progress is never answered. */
  async close(): Promise<void> {
    await this.#worker?.terminate();
  }
}
