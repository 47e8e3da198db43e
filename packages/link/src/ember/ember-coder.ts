import { extname } from "node:path";
import { Worker } from "node:worker_threads";
import { type EmberFrame, type EmberJob, EmberStreamEncoder } from "@emberlink/codec";

/** A frame this small is coded in about a millisecond, which no alert minds. A thread would cost more memory than it. */
const MAX_INLINE_PIXELS = 80 * 64;
/** It is TypeScript where this file is, as in the tests. */
const WORKER_URL = new URL(`./encode-worker${extname(import.meta.url)}`, import.meta.url);

/** Codes one stream with ember, one job at a time: small frames at once, and others on a thread of their own. */
export class EmberCoder {
  readonly #inline = new EmberStreamEncoder();
  #worker: Worker | undefined;
  #failure: Error | undefined;
  #waiting: { resolve(frame: EmberFrame): void; reject(error: Error): void } | undefined;

  /** Starts the thread, if frames of this size will need it, so that the first does not wait. */
  prepare({ width, height }: EmberJob["shape"]): Worker | undefined {
    if (width * height <= MAX_INLINE_PIXELS) return undefined;
    this.#worker ??= new Worker(WORKER_URL)
      .on("message", (frame: EmberFrame) => this.#waiting?.resolve(frame))
      .on("error", (error: Error) => {
        this.#failure = error;
        this.#waiting?.reject(error);
      });
    return this.#worker;
  }

  encode(job: EmberJob): EmberFrame | Promise<EmberFrame> {
    const worker = this.prepare(job.shape);
    if (!worker) return this.#inline.encode(job);
    if (this.#failure) return Promise.reject(this.#failure);
    worker.postMessage(job);
    return new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
    });
  }

  /** A job that is under way is never answered. */
  async close(): Promise<void> {
    await this.#worker?.terminate();
  }
}
