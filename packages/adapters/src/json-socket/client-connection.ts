import type { Socket } from "node:net";
import { Writable } from "node:stream";
import { isSection } from "@emberlink/config";
import { EmberlinkError, MAX_NAME_BYTES, MAX_TOPIC_NAME_BYTES } from "@emberlink/protocol";
import { writeThrough } from "../output/destination.js";
import { jsonLine } from "../output/json-line.js";
import type { Line } from "./line-reader.js";
import type { LineTimestamper } from "./line-timestamper.js";
import { pumpLines } from "./read-lines.js";

/** A client may write without ever reading, so replies beyond this limit are dropped. */
const MAX_UNREAD_BYTES = 1 << 20;

const SCRIPT_LIFE_MS = 1000;

export type Request = Readonly<Record<string, unknown>>;

/** Answers one line, with that line's `ref`. */
export interface Reply {
  (message: object): void;
  /** Replies with an `EmberlinkError`. Any other error is a bug, and is rethrown. */
  refuse(error: unknown): void;
  /** Follows the line with any raw bytes. It is never dropped, and resolves once the system has taken it all. */
  withBytes(message: object, bytes: Uint8Array | undefined): Promise<void>;
  readonly ref: string | number | undefined;
}

/** `request` is the line without its `ref`, and `bytes` are those that followed it. */
export type Handler = (request: Request, reply: Reply, bytes?: Uint8Array) => void;

/** One client of a JSON socket. It passes each line to `handle`, and answers each bad line with an error. */
export class ClientConnection {
  /** The stream to the client. */
  readonly output: Writable;
  /**
   * Resolves to `false` if the client closes within its first second with lines unread, as a script that only writes
   * does. The system gives no other sign of whether a client reads.
   */
  readonly reads: Promise<boolean>;
  /** Called when a client for which lines were dropped has read all the rest. */
  onCaughtUp: (() => void) | undefined;
  #dropped = 0;
  /** The bytes of the pictures and topics that are being written. They do not count towards the limit on unread replies. */
  #rawBytes = 0;

  /** `onEnd` is called once the client has finished writing, and each of its lines has been handled. */
  constructor(client: Socket, times: LineTimestamper, handle: Handler, onEnd: () => void = () => {}) {
    this.reads = new Promise((resolve) => {
      client.on("error", () => resolve(false)).on("close", () => resolve(true));
      setTimeout(resolve, SCRIPT_LIFE_MS, true).unref();
    });
    // A failed `client.write` would destroy the socket, and with it the last lines of a client that wrote and left.
    this.output = new Writable({ write: (chunk, encoding, done) => client._write(chunk, encoding, done) });
    this.output.on("drain", () => this.#catchUp());
    this.output.on("finish", () => client.end());
    this.output.on("error", () =>
      client.readableEnded ? client.destroy() : client.once("end", () => client.destroy()),
    );

    pumpLines(client, {
      onLine: (line) => this.#take(line, handle),
      onYield: (waiting) => times.noteBacklog(waiting),
      onEnd,
    });
  }

  /** True if a reply would be written now, unless the client leaves first. */
  get reading(): boolean {
    return this.output.writable && this.#dropped === 0;
  }

  /** `onEnd` is called with whether the system took the whole line. */
  reply(message: object, onEnd?: (written: boolean) => void): void {
    this.#write(jsonLine(message), onEnd);
  }

  /** Writes a line, and any raw bytes after it. It is never dropped, and resolves once the system has taken it all. */
  send(message: object, bytes?: Uint8Array): Promise<void> {
    return this.#writeAll(jsonLine(bytes ? { ...message, bytes: bytes.length } : message), bytes);
  }

  /** Closes the socket if the client has gone. Only a write tells that from a client that has just finished writing. */
  probe(): void {
    if (this.output.writableLength === 0) this.output.write("");
  }

  async #writeAll(line: string, bytes: Uint8Array = new Uint8Array()): Promise<void> {
    this.output.write(line);
    this.#rawBytes += bytes.length;
    // A write fails once the client has left, which the output's own listener deals with.
    await writeThrough(this.output, bytes).catch(() => {});
    this.#rawBytes -= bytes.length;
  }

  #write(line: string, onEnd?: (written: boolean) => void): void {
    if (this.reading && this.output.writableLength - this.#rawBytes <= MAX_UNREAD_BYTES) {
      this.output.write(line, (error) => onEnd?.(!error));
      return;
    }
    if (this.output.writable) this.#dropped += 1;
    onEnd?.(false);
  }

  #catchUp(): void {
    if (this.#dropped === 0) return;
    const message = `${this.#dropped} replies were dropped, because 1 MiB of them had not been read`;
    this.#dropped = 0;
    this.reply({ type: "error", code: "replies_dropped", message });
    this.onCaughtUp?.();
  }

  #take(line: Line, handle: Handler): void {
    if ("error" in line) {
      this.#replyTo({}).refuse(line.error);
      return;
    }
    const { value, bytes, wideFields } = line;
    const isObject = isSection(value);
    const { ref, ...request } = isObject ? (value as Request) : ({} as Request);
    const reply = this.#replyTo(request, validId(ref), wideFields);
    try {
      if (!isObject) throw new EmberlinkError("bad_input", `a line must be a JSON object with a "type"`);
      handle(request, reply, bytes);
    } catch (error) {
      reply.refuse(error);
    }
  }

  #replyTo(request: Request, ref?: string | number, wideFields?: readonly string[]): Reply {
    const labels = labelsOf(request);
    const given = { id: labels.id, ref };
    const lineOf = (message: object): string =>
      wideFields ? withIdsAsGiven({ ...message, ref }, given, wideFields) : jsonLine({ ...message, ref });
    const reply = (message: object): void => this.#write(lineOf(message));
    return Object.assign(reply, {
      ref,
      refuse(error: unknown): void {
        if (!(error instanceof EmberlinkError)) throw error;
        reply({ type: "error", code: error.code, message: error.message, ...labels });
      },
      withBytes: (message: object, bytes: Uint8Array | undefined) =>
        this.#writeAll(lineOf({ ...message, bytes: bytes?.length }), bytes),
    });
  }
}

/** A client matches replies by `ref` or `id`, so one that it wrote as an integer must not return as a string. */
function withIdsAsGiven(message: Request, given: Request, wideFields: readonly string[]): string {
  const [rest, integers] = [{ ...message }, {} as Record<string, string>];
  for (const key of ["id", "ref"]) {
    if (!wideFields.includes(key) || given[key] === undefined || message[key] !== given[key]) continue;
    integers[key] = given[key] as string;
    delete rest[key];
  }
  return jsonLine(rest, integers);
}

/** Returns the fields that identify a line in an error, since some lines get no other reply. */
function labelsOf({ name, tag, key, id, topic }: Request): Request {
  return {
    name: validName(name),
    tag: validName(tag),
    key: validName(key),
    id: validId(id),
    topic: validName(topic, MAX_TOPIC_NAME_BYTES),
  };
}

function validId(id: unknown): string | number | undefined {
  return typeof id === "number" ? id : validName(id);
}

export function validName(name: unknown, maxBytes: number = MAX_NAME_BYTES): string | undefined {
  return typeof name === "string" && name !== "" && Buffer.byteLength(name) <= maxBytes ? name : undefined;
}
