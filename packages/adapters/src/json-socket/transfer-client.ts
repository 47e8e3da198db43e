import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { resolve } from "node:path";
import { codeOf, reasonOf } from "@emberlink/config";
import {
  type Exchange,
  type OpenExchange,
  resuming,
  type Snapshot,
  type SnapshotOptions,
  type TransferMessage,
  type TransferProgress,
} from "@emberlink/link";
import { EmberlinkError, type ErrorCode } from "@emberlink/protocol";
import { jsonLine } from "../output/json-line.js";
import type { Request } from "./client-connection.js";
import { JsonLineReader } from "./line-reader.js";

const REF = "transfer";

/** Makes transfers with one robot through the socket of `recv`. Each attempt has a connection of its own. */
export class TransferClient {
  readonly #path: string;
  readonly #robot: string | undefined;
  #waitsFor: "receiver" | "robot" | undefined;
  #everConnected = false;

  constructor(path: string, robot: string | undefined) {
    this.#path = path;
    this.#robot = robot;
  }

  /** The end that is known to be away. */
  get waitsFor(): "receiver" | "robot" | undefined {
    return this.#waitsFor;
  }

  /** A socket that has never answered is an error. After that it is an interruption, since `recv` may be restarting. */
  readonly open: OpenExchange = async (request, signal) => {
    // Node takes a name of digits for a TCP port.
    const socket = connect({ path: Number.isNaN(Number(this.#path)) ? this.#path : resolve(this.#path) });
    try {
      await once(socket, "connect");
    } catch (cause) {
      this.#waitsFor = "receiver";
      const absent = codeOf(cause) === "ENOENT" || codeOf(cause) === "ECONNREFUSED";
      const remedy = absent ? "; start recv with this --socket" : "";
      const message = `cannot connect to ${this.#path}: ${reasonOf(cause)}${remedy}`;
      throw new EmberlinkError(this.#everConnected ? "interrupted" : "open_failed", message, { cause });
    }
    this.#everConnected = true;
    socket.write(jsonLine({ type: "passive" }) + jsonLine({ ...request, robot: this.#robot, ref: REF }));
    return new SocketExchange(socket, signal, (event) => {
      if (event.type === "status" && [this.#robot ?? event.robot, null].includes(event.robot))
        this.#waitsFor = event.link === "up" ? undefined : "robot";
    });
  };

  snapshot({ stream, signal, onProgress }: SnapshotOptions): Promise<Snapshot> {
    const receive = async (exchange: Exchange): Promise<Snapshot> => {
      for (;;) {
        const { type, ...fields } = await exchange.receive();
        if (type === "snapshot") return fields as Snapshot;
        onProgress?.(fields as TransferProgress);
      }
    };
    return resuming(() => this.open({ type: "snapshot", stream }, signal), receive, signal);
  }
}

class SocketExchange implements Exchange {
  readonly #socket: Socket;
  readonly #replies: AsyncGenerator<Request>;
  readonly #ending = new AbortController();

  constructor(socket: Socket, signal: AbortSignal | undefined, onEvent: (event: Request) => void) {
    // The reader finds out.
    this.#socket = socket.on("error", () => {});
    this.#replies = repliesOn(socket, onEvent);
    const abort = (): void => this.#end(signal!.reason);
    signal?.addEventListener("abort", abort, { signal: this.ended });
    if (signal?.aborted) abort();
  }

  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  send(message: TransferMessage): void {
    this.ended.throwIfAborted();
    const { data, ...line } = { data: undefined, ...message };
    this.#socket.write(jsonLine({ ...line, bytes: data?.length, ref: REF }));
    if (data) this.#socket.write(data);
  }

  async receive(): Promise<TransferMessage> {
    const reply: Request | undefined = (await this.#replies.next().catch(() => undefined))?.value;
    // A receiver that is shutting down may be started again.
    if (!reply || reply.code === "closed") this.close();
    this.ended.throwIfAborted();
    if (reply!.type === "error") throw new EmberlinkError(reply!.code as ErrorCode, reply!.message as string);
    return reply as TransferMessage;
  }

  close(): void {
    this.#end(new EmberlinkError("interrupted", "the connection to the receiver has ended"));
  }

  #end(reason: unknown): void {
    this.#ending.abort(reason);
    this.#socket.destroy();
  }
}

async function* repliesOn(socket: Socket, onEvent: (event: Request) => void): AsyncGenerator<Request> {
  const reader = new JsonLineReader();
  for await (const chunk of socket) {
    for (const line of reader.push(chunk)) {
      if ("error" in line) continue;
      const { ref, bytes: _, ...fields } = line.value as Request;
      if (ref === REF || fields.type === "error") yield { ...fields, ...(line.bytes && { data: line.bytes }) };
      else onEvent(fields);
    }
  }
}
