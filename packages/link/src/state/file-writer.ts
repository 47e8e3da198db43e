import { Worker } from "node:worker_threads";

/** A healthy disk takes a thousandth of this. A longer wait risks less while the disk stalls, but delays the link. */
const MAX_WAIT_MS = 250;

/** The thread's code is given as text, so that it runs the same from the source and from the build. */
const THREAD = `
  const { mkdirSync, writeFileSync } = require("node:fs");
  const { dirname } = require("node:path");
  const { parentPort, workerData: finished } = require("node:worker_threads");
  parentPort.on("message", ({ path, text }) => {
    try {
      const made = mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, text, { mode: 0o600 });
      parentPort.postMessage({ made });
    } catch ({ message, code, errno }) {
      parentPort.postMessage({ failure: { message, code, errno } });
    }
    Atomics.add(finished, 0, 1);
    Atomics.notify(finished, 0);
  });`;

interface Result {
  readonly made?: string;
  readonly failure?: Pick<NodeJS.ErrnoException, "message" | "code" | "errno">;
}

/**
 * Writes small files into the system's cache before it returns, so that a kill straight afterwards loses nothing. A plain
 * synchronous write would do that too, but a busy SD card can block one for seconds, and with it the deadmen. So another
 * thread writes, and this one waits for a bounded time.
 */
class FileWriter {
  readonly #finished = new Int32Array(new SharedArrayBuffer(4));
  readonly #thread = new Worker(THREAD, { eval: true, workerData: this.#finished, execArgv: [], env: {} });
  /** The callbacks are in the order of the writes. */
  readonly #awaiting: ((result: Result) => void)[] = [];
  #started = 0;
  #batching = false;

  constructor() {
    this.#thread.on("message", (result: Result) => {
      this.#awaiting.shift()!(result);
      if (this.#awaiting.length === 0) this.#thread.unref();
    });
    this.#thread.unref();
  }

  /** Creates the file and its folders for their owner only. Resolves to the highest folder that it created, if any. */
  async write(path: string, text: string): Promise<string | undefined> {
    const result = new Promise<Result>((resolve) => this.#awaiting.push(resolve));
    this.batch(() => {
      this.#started = (this.#started + 1) | 0;
      this.#thread.ref();
      this.#thread.postMessage({ path, text });
    });
    const { made, failure } = await result;
    if (failure) throw Object.assign(new Error(failure.message), failure);
    return made;
  }

  /** Waits once for all the writes that `begin` makes, so that the bound on the wait holds for them together. */
  batch(begin: () => void): void {
    const waits = !this.#batching && Atomics.load(this.#finished, 0) === this.#started;
    const wasBatching = this.#batching;
    this.#batching = true;
    try {
      begin();
    } finally {
      this.#batching = wasBatching;
    }
    if (!waits) return;
    const untilMs = performance.now() + MAX_WAIT_MS;
    for (;;) {
      const [finished, leftMs] = [Atomics.load(this.#finished, 0), untilMs - performance.now()];
      if (finished === this.#started || leftMs <= 0) return;
      Atomics.wait(this.#finished, 0, finished, leftMs);
    }
  }
}

let writer: FileWriter | undefined;

/** Runs `begin` as one batch of writes. It starts no thread in a process that stores nothing. */
export function writeTogether(begin: () => void): void {
  if (writer) writer.batch(begin);
  else begin();
}

/** Returns the process's one writer. Call it early, since its thread takes a moment to start. */
export function fileWriter(): FileWriter {
  writer ??= new FileWriter();
  return writer;
}
