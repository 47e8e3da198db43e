import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { type FfmpegJob, ffmpegArguments, ffmpegScript } from "./command.js";

/** The first complaint names the cause and the rest follow from it, so only the start is kept. */
const MAX_COMPLAINT_CHARACTERS = 4096;

/** One run of ffmpeg. Its owner must call `stop`. */
export class FfmpegProcess {
  readonly #job: FfmpegJob;
  readonly #child: ChildProcessByStdio<Writable, Readable, Readable>;
  readonly #closed: Promise<void>;
  #complaints = "";

  constructor(job: FfmpegJob) {
    this.#job = job;
    // In a session of its own, or a terminal's hang-up would end it under a sender that lives on.
    const detached = process.platform !== "win32";
    this.#child = spawn("ffmpeg", ffmpegArguments(job), { stdio: ["pipe", "pipe", "pipe"], detached });
    this.#closed = new Promise((resolve) => this.#child.once("close", () => resolve()));
    this.#child.on("error", ({ message }) => this.#note(`${message}\n`));
    this.#child.stderr.setEncoding("utf8").on("data", (text: string) => this.#note(text));
    // An ffmpeg that ends without reading this says why on its own.
    this.#child.stdin.on("error", () => {}).end(ffmpegScript(job));
  }

  get output(): Readable {
    return this.#child.stdout;
  }

  /** Waits for ffmpeg to end by itself, and tells whether it did so without error. */
  async succeeded(): Promise<boolean> {
    await this.#closed;
    return this.#child.exitCode === 0;
  }

  /** Resolves once the process is gone. It has nothing to save, and a hung one would ignore a gentler signal. */
  stop(): Promise<void> {
    if (this.#child.pid !== undefined) this.#child.kill("SIGKILL");
    this.#child.stdout.destroy();
    return this.#closed;
  }

  /** The first thing that ffmpeg complained of, safe to show. */
  get complaint(): string | undefined {
    const { input } = this.#job;
    // A last line that was cut short could hold part of an address, which would escape redaction.
    const lines = this.#complaints.split("\n").slice(0, -1);
    // The concat demuxer says this of every failure, and the next line gives the cause.
    const line = lines.find((text) => text !== "" && !text.includes("Impossible to open"));
    if (line === undefined) return undefined;
    return ("address" in input ? input.address.redact(line) : line)
      .replace(/\[[^\]]* @ \w+\] /g, "")
      .replace(/^(?:pipe:0|Error opening input): /, "")
      .replace(/\p{Cc}/gu, "")
      .replace(/[.\s]+$/, "");
  }

  #note(text: string): void {
    this.#complaints = (this.#complaints + text).slice(0, MAX_COMPLAINT_CHARACTERS);
  }
}
