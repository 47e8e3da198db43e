import { closeSync, constants, fstatSync, openSync, statSync } from "node:fs";
import type { Frame, FrameShape } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { drain } from "./drain.js";
import type { FrameParser } from "./frame-assembler.js";
import { pause } from "./pause.js";
import { openPipe } from "./pipe.js";
import { PipeParser } from "./pipe-parser.js";
import { lengthMisfit } from "./raw-shape.js";
import { Retries } from "./retry.js";
import type { FrameSink, Source } from "./source.js";
import { reading } from "./unreadable.js";

/** How often to see whether the path still leads to the open FIFO, since a writer may make a new one. */
const PATH_CHECK_MS = 500;
/** Some systems report the end at once while there is no writer, and that must not spin. */
const EMPTY_WAIT_MS = 50;

/** Raw frames from one writer after another. Each writer starts on a frame boundary, and none ends the source. */
export function fifoSource(path: string, shape: FrameShape): Source {
  return {
    async run(sink, signal) {
      const retries = new Retries();
      while (!signal.aborted) {
        let held: number;
        try {
          held = openFifo(path);
        } catch (error) {
          const { message } = error as Error;
          if (retries.noteFailure(message)) sink.warn(`${message} The stream is stalled until the FIFO is back.`);
          await retries.wait(signal);
          continue;
        }
        // This reader stays open between writers, so that one which comes just then does not get SIGPIPE.
        await readWriters({ path, shape, held, retries }, sink, signal).finally(() => closeSync(held));
      }
    },
  };
}

interface OpenFifo {
  readonly path: string;
  readonly shape: FrameShape;
  readonly held: number;
  readonly retries: Retries;
}

/** Resolves when `signal` aborts or the path leads elsewhere. */
async function readWriters({ path, shape, held, retries }: OpenFifo, sink: FrameSink, signal: AbortSignal) {
  const report = (cause: string, message: string): void => void (retries.noteFailure(cause) && sink.warn(message));
  const leave = new AbortController();
  const abort = (): void => leave.abort();
  let [parser, bytesAtLastCheck] = [undefined as WriterParser | undefined, 0];
  // A writer that still feeds a removed FIFO is left to finish.
  const pathCheck = setInterval(() => {
    if ((parser?.totalBytes ?? 0) === bytesAtLastCheck && !leadsTo(path, held)) abort();
    bytesAtLastCheck = parser?.totalBytes ?? 0;
  }, PATH_CHECK_MS);
  signal.addEventListener("abort", abort);
  try {
    while (!leave.signal.aborted && leadsTo(path, held)) {
      // Only a descriptor that was opened since the last writer left waits for the next.
      const descriptor = openFifo(path);
      if (parser?.totalBytes === 0) await pause(EMPTY_WAIT_MS, leave.signal);
      parser = new WriterParser(new PipeParser(path, shape, (message) => sink.warn(message)), retries, ({ message }) =>
        report("shape", `${message} The stream is stalled until another writer comes.`),
      );
      await drain({ name: path, stream: openPipe(descriptor), parser }, sink, leave.signal);

      if (leave.signal.aborted || parser.totalBytes === 0 || parser.refused) continue;
      const ended = `The writer of ${path} has ended. The stream is stalled until another comes.`;
      if (parser.midFrame) report("cut", `${ended} ${lengthMisfit(path, parser.totalBytes, shape).message}`);
      else report("end", ended);
    }
  } finally {
    clearInterval(pathCheck);
    signal.removeEventListener("abort", abort);
  }
}

/** Parses one writer's bytes. Once they prove to be of another shape it discards the rest, so the writer never blocks. */
class WriterParser implements FrameParser {
  readonly #parser: PipeParser;
  readonly #retries: Retries;
  readonly #onRefusal: (error: EmberlinkError) => void;
  #totalBytes = 0;
  #refused = false;

  constructor(parser: PipeParser, retries: Retries, onRefusal: (error: EmberlinkError) => void) {
    this.#parser = parser;
    this.#retries = retries;
    this.#onRefusal = onRefusal;
  }

  get totalBytes(): number {
    return this.#totalBytes;
  }

  get refused(): boolean {
    return this.#refused;
  }

  get midFrame(): boolean {
    return this.#parser.midFrame;
  }

  push(chunk: Uint8Array): Iterable<Frame> {
    this.#totalBytes += chunk.length;
    if (this.#refused) return [];
    this.#retries.noteProgress();
    try {
      return this.#parser.push(chunk);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      this.#refused = true;
      this.#onRefusal(error);
      return [];
    }
  }
}

/** A blocking open would wait for the writer on a thread that no abort can wake. */
function openFifo(path: string): number {
  const descriptor = reading(path, () => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (fstatSync(descriptor).isFIFO()) return descriptor;
  closeSync(descriptor);
  throw new EmberlinkError("source_failed", `${path} is no longer a FIFO. Remove it, and make it again with mkfifo.`);
}

function leadsTo(path: string, descriptor: number): boolean {
  try {
    const [named, open] = [statSync(path), fstatSync(descriptor)];
    return named.dev === open.dev && named.ino === open.ino;
  } catch {
    return false;
  }
}
