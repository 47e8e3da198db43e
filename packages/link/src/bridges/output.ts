import { close, constants, createWriteStream, fstatSync, ftruncate, openSync, statSync, writeFile } from "node:fs";
import { Socket } from "node:net";
import { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { EmberlinkError } from "@emberlink/protocol";
import { codeOf, reasonOf } from "../system-error.js";

const READER_POLL_MS = 50;
const STDOUT = 1;
/** A pipe that was inherited, as from the shell's `>(…)`, can get no second reader. */
const INHERITED = /^\/(dev\/(fd\/|stderr$)|proc\/)/;

/** Resolves once the system has taken all of it, so that the caller chooses what comes next only then. */
export function writeThrough(stream: Writable, chunk: Uint8Array | string): Promise<void> {
  return new Promise((resolve, reject) => stream.write(chunk, (error) => (error ? reject(error) : resolve())));
}

export interface Pipe {
  /** Writes without blocking. */
  readonly fd: number;
  /** Opens the same pipe again. */
  readonly path: string;
}

/** Writes to one reader until there is no more to write. `pipe` is what lies under the stream, if it is one. */
export type Feed = (stream: Writable, pipe: Pipe | undefined) => Promise<void>;

export function isStandardOutput(path: string | undefined): boolean {
  return path === "-" || path === "/dev/stdout";
}

/**
 * Runs `feed` on a file, on standard output for "-", or on a FIFO, where it runs again for each new reader. Throws at
 * once if the file cannot be opened. The promise ends when `feed` does or standard output closes, and rejects if a
 * write fails. With "w", a file keeps its old content until the first write.
 */
export function feedOutput(path: string, flags: "a" | "w", feed: Feed, signal: AbortSignal): Promise<void> {
  const failure = (cause: unknown, remedy: string): EmberlinkError =>
    new EmberlinkError(
      "open_failed",
      `cannot write to ${path === "-" ? "standard output" : path}: ${reasonOf(cause)}${remedy}`,
      { cause },
    );
  /** Tells whether the reader left. */
  const run = async (stream: Writable, pipe?: Pipe): Promise<boolean> => {
    // The failed write reports it.
    stream.on("error", () => {});
    try {
      await feed(stream, pipe);
      return false;
    } catch (error) {
      if (codeOf(error) === "EPIPE" || codeOf(error) === "ECONNRESET") return true;
      throw codeOf(error) ? failure(error, "") : error;
    } finally {
      if (stream !== process.stdout) stream.destroy();
    }
  };
  const serveFifo = async (): Promise<void> => {
    while (!signal.aborted) {
      const fd = openFifo(path);
      if (fd === undefined) await sleep(READER_POLL_MS);
      else if (!(await run(new Socket({ fd, readable: false }), { fd, path })) || INHERITED.test(path)) return;
    }
  };

  try {
    if (isStandardOutput(path)) {
      const pipe = { fd: STDOUT, path: `/proc/self/fd/${STDOUT}` };
      return run(standardOutput(), isFifo(pipe.path) ? pipe : undefined).then(() => {});
    }
    if (!isFifo(path)) return run(fileOutput(path, flags)).then(() => {});
    return serveFifo();
  } catch (cause) {
    throw failure(cause, "; choose a folder that exists and that you can write to");
  }
}

/** Emptying the file only when there is something to put in it spares the last recording from a false start. */
function fileOutput(path: string, flags: "a" | "w"): Writable {
  const fd = openSync(path, "a");
  if (flags === "a" || !fstatSync(fd).isFile()) return createWriteStream("", { fd });
  let emptied = false;
  return new Writable({
    write(chunk, _encoding, done) {
      if (emptied) writeFile(fd, chunk, done);
      else ftruncate(fd, (error) => (error ? done(error) : writeFile(fd, chunk, done)));
      emptied = true;
    },
    destroy: (error, done) => close(fd, () => done(error)),
  });
}

/** Node's own stream blocks on a terminal or a file, so a paused terminal or a slow disk would stop the link. */
function standardOutput(): Writable {
  const stats = fstatSync(STDOUT);
  if (stats.isFIFO() || stats.isSocket()) return process.stdout;
  return new Writable({ write: (chunk, _encoding, done) => writeFile(STDOUT, chunk, done) });
}

function isFifo(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFIFO() ?? false;
}

/** Gives `undefined` while nobody reads it. A plain open would hold a thread until somebody did. */
function openFifo(path: string): number | undefined {
  try {
    return openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  } catch (cause) {
    if (codeOf(cause) === "ENXIO") return undefined;
    throw new EmberlinkError("open_failed", `cannot write to ${path}: ${reasonOf(cause)}`, { cause });
  }
}
