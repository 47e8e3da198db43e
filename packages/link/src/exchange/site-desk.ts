import { EmberlinkError, isRequestId, MAX_NAME_BYTES, type SiteExchange } from "@emberlink/protocol";
import { monotonicMs } from "../clock.js";
import { toJson } from "../to-json.js";
import type { Warn } from "../warning.js";
import type { SiteHappening } from "./describe.js";
import { PictureHistory } from "./picture-history.js";
import { RequestServer } from "./request-server.js";
import { StopFile } from "./stop-file.js";
import type { CommandOptions, MessageOptions, ReleaseOptions, RequestHandler, ServeOptions } from "./types.js";

/** The one whose picture the receiver shows. Of any other it has none. */
const FIRST_STREAM = "camera";
/** Allows for a caller that rounds its clock up. */
const ROUNDING_MS = 1;

export interface SiteDeskSetup {
  readonly exchange: SiteExchange;
  readonly stopFile: string | undefined;
  /** Aborts when the receiver closes. */
  readonly closing: AbortSignal;
  now(): number;
  /** The name of the robot that connected last. */
  robot(): string | undefined;
  /** The exchange has something to send or say. */
  wake(): void;
  readonly warn: Warn;
}

/** What a program does at the site: it commands, stops, answers and sends. `Receiver` describes each call. */
export class SiteDesk {
  readonly pictures = new PictureHistory();
  readonly #setup: SiteDeskSetup;
  readonly #stopFile: StopFile;
  #server: RequestServer | undefined;

  constructor(setup: SiteDeskSetup) {
    this.#setup = setup;
    this.#stopFile = new StopFile(setup.stopFile, setup.warn);
  }

  get saved(): Promise<void> {
    return this.#stopFile.written;
  }

  command(robot: string, name: string, data: unknown = null, options: CommandOptions = {}): string {
    const json = toJson(data, "a command's data");
    return this.#act((exchange, nowMs) => {
      const madeAtMs = nowMs - elapsedSince(options.madeAtMs);
      const pictureAgeMaxMsOf = (stream: string = FIRST_STREAM): number | undefined =>
        olderPicture(stream === FIRST_STREAM ? this.pictures.ageMaxMsAt(madeAtMs) : undefined, options.pictureAgeMaxMs);
      return exchange.command(robot, { name, json, madeAtMs, pictureAgeMaxMsOf, budgetMs: options.budgetMs }, nowMs);
    });
  }

  stop(given?: string): string {
    // A stop is never refused, so what cannot be a name stands for whichever robot there is.
    const robot = typeof given === "string" && given && Buffer.byteLength(given) <= MAX_NAME_BYTES ? given : undefined;
    const id = this.#act((exchange, nowMs) => exchange.stop(robot, nowMs));
    const connected = this.#setup.robot();
    if (robot !== undefined && connected !== undefined && robot !== connected) {
      const message = `a stop is held for "${robot}", but the robot here is "${connected}", which is not stopped by it`;
      this.#setup.warn({ code: "unknown_robot", message });
    }
    return id;
  }

  release(robot: string, stop: string, { budgetMs, madeAtMs }: ReleaseOptions = {}): string {
    return this.#act((exchange, nowMs) =>
      exchange.release(robot, stop, { budgetMs, madeAtMs: nowMs - elapsedSince(madeAtMs) }, nowMs),
    );
  }

  message(robot: string, tag: string, data: unknown = null, { priority, budgetMs }: MessageOptions = {}): string {
    const json = toJson(data, "a message's data");
    return this.#act((exchange, madeAtMs) => exchange.message(robot, { tag, json, madeAtMs, priority, budgetMs }));
  }

  answer(robot: string, id: string | number, data: unknown = null): boolean {
    if (!isRequestId(id)) throw new EmberlinkError("bad_input", `an answer needs the "id" of its request`);
    const json = toJson(data, "an answer's data");
    const fate = this.#act((exchange, nowMs) => exchange.answer(robot, id, json, nowMs));
    if (fate === "sent" || fate === "late") return fate === "sent";
    const reason = fate === "answered" ? "that request has been answered already" : "no request with that id has come";
    throw new EmberlinkError("unknown_request", `the answer was discarded: ${reason}`);
  }

  async serve(handler: RequestHandler, options: ServeOptions = {}): Promise<void> {
    const { exchange, closing, now, warn } = this.#setup;
    this.#checkOpen();
    if (this.#server) throw new EmberlinkError("bad_input", "requests are being served already; one handler takes all");
    const server = new RequestServer(handler, options, {
      now,
      warn,
      noteStart: ({ robot, id }, atMs) => exchange.noteStart(robot, id, atMs),
      answer: ({ robot, id }, data) => this.answer(robot, id, data),
    });
    const end = AbortSignal.any([closing, ...(options.signal ? [options.signal] : [])]);
    if (end.aborted) return;
    this.#server = server;
    await new Promise((resolve) => end.addEventListener("abort", resolve));
    this.#server = undefined;
    server.stop();
  }

  handleEvent(event: SiteHappening): void {
    if (event.type === "request") this.#server?.add(event);
    if (event.type !== "stop" && event.type !== "release") return;
    this.#stopFile.save(new Map([...this.#setup.exchange.stops.all].map(([robot, { id }]) => [robot, id])));
  }

  #act<Result>(action: (exchange: SiteExchange, nowMs: number) => Result): Result {
    this.#checkOpen();
    this.#setup.wake();
    return action(this.#setup.exchange, this.#setup.now());
  }

  #checkOpen(): void {
    if (this.#setup.closing.aborted) throw new EmberlinkError("closed", "the receiver has been closed");
  }
}

function elapsedSince(madeAtMs: number | undefined): number {
  if (madeAtMs === undefined) return 0;
  const hostMs = monotonicMs();
  if (typeof madeAtMs === "number" && madeAtMs <= hostMs + ROUNDING_MS) return Math.max(0, hostMs - madeAtMs);
  throw new EmberlinkError(
    "bad_input",
    `madeAtMs must be a past time on this host's monotonic clock, which reads ${Math.floor(hostMs)}; the wall clock will not do`,
  );
}

/** A caller's screen can lag behind the receiver's picture, but never lead it. */
function olderPicture(ownMs: number | undefined, givenMs: number | null = 0): number | undefined {
  if (givenMs !== null && !(Number.isFinite(givenMs) && givenMs >= 0))
    throw new EmberlinkError("bad_input", "pictureAgeMaxMs must be a number from 0 up, or null for no picture");
  if (ownMs === undefined || givenMs === null) return undefined;
  return Math.min(2 ** 32, Math.max(ownMs, Math.ceil(givenMs)));
}
