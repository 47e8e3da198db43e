import type { Socket } from "node:net";
import { Writable } from "node:stream";
import { EmberlinkError, MAX_NAME_BYTES } from "@emberlink/protocol";
import { JsonLineReader, jsonLine, type Line } from "./json-lines.js";

/** A client that only writes is welcome, so replies past this are dropped rather than held or waited for. */
const MAX_UNREAD_BYTES = 1 << 20;

export type Request = Readonly<Record<string, unknown>>;

/** Reads a client's lines and answers each bad one, whether it is no JSON object or `handle` refuses it. */
export class Conversation {
  /** Takes what goes to the client. */
  readonly output: Writable;
  /** Called when a client for which lines were dropped has read all the rest. */
  onCaughtUp: (() => void) | undefined;
  #dropped = 0;

  constructor(client: Socket, handle: (request: Request) => void, onEnd: () => void = () => {}) {
    // A failed `client.write` would destroy the socket, and with it the last lines of a client that wrote and left.
    this.output = new Writable({ write: (chunk, encoding, done) => client._write(chunk, encoding, done) });
    this.output.on("drain", () => this.#catchUp());
    this.output.on("finish", () => client.end());
    this.output.on("error", () =>
      client.readableEnded ? client.destroy() : client.once("end", () => client.destroy()),
    );

    const reader = new JsonLineReader();
    const take = (lines: Iterable<Line>): void => {
      for (const line of lines) this.#take(line, handle);
    };
    client.on("data", (chunk: Buffer) => take(reader.push(chunk)));
    client.on("end", () => {
      take(reader.end());
      onEnd();
    });
    // A client that closes with replies unread ends in a reset, after all that it wrote.
    client.on("error", () => take(reader.end()));
  }

  reply(message: object): void {
    if (!this.output.writable) return;
    if (this.#dropped > 0 || this.output.writableLength > MAX_UNREAD_BYTES) {
      this.#dropped += 1;
      return;
    }
    this.output.write(jsonLine(message));
  }

  #catchUp(): void {
    if (this.#dropped === 0) return;
    const message = `${this.#dropped} replies were dropped, because 1 MiB of them had not been read`;
    this.#dropped = 0;
    this.reply({ type: "error", code: "replies_dropped", message });
    this.onCaughtUp?.();
  }

  #take(line: Line, handle: (request: Request) => void): void {
    try {
      if ("error" in line) throw line.error;
      const { value } = line;
      if (typeof value !== "object" || value === null || Array.isArray(value)) {
        throw new EmberlinkError("bad_input", `a line must be a JSON object with a "type"`);
      }
      handle(value as Request);
    } catch (error) {
      this.reply(errorLine(error, "error" in line ? undefined : line.value));
    }
  }
}

/** The reply to a line that was refused. Any error but a refusal is a bug, and is thrown on. */
export function errorLine(error: unknown, line: unknown): object {
  if (!(error instanceof EmberlinkError)) throw error;
  return { type: "error", code: error.code, message: error.message, ...labelsOf(line) };
}

/** Some lines are answered only when refused, so without these a client could not tell which line it was. */
function labelsOf(line: unknown): object {
  const { name, tag, key, id } = (line ?? {}) as Request;
  return {
    name: validName(name),
    tag: validName(tag),
    key: validName(key),
    id: typeof id === "number" ? id : validName(id),
  };
}

function validName(name: unknown): string | undefined {
  return typeof name === "string" && name !== "" && Buffer.byteLength(name) <= MAX_NAME_BYTES ? name : undefined;
}
