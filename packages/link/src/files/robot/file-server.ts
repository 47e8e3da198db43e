import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import type { NewestFrame } from "@emberlink/media";
import { EmberlinkError, type FilesChannel } from "@emberlink/protocol";
import { onDisk } from "../disk/disk-error.js";
import { type MessageOf, receiveOneOf } from "../exchange/messages.js";
import { StreamExchange } from "../exchange/stream-exchange.js";
import { packFrame } from "../snapshot/frame-packing.js";
import { inFolder, makeFolder } from "./confined-folder.js";
import { servePut } from "./inbox.js";
import { serveGet, serveList } from "./share.js";

type Role = "share" | "inbox";

interface FileServerHost {
  wake(): void;
  /** Rejects with an `EmberlinkError` if the stream has no frame. */
  newestFrame(stream: string | undefined): Promise<NewestFrame>;
}

const ABSENT = {
  share: "the robot shares no folder; start send with --share FOLDER",
  inbox: "the robot takes no files; start send with --inbox FOLDER",
} as const;

/** The robot's end of files and snapshots. It answers each byte stream that the operator opens. */
export class FileServer {
  readonly #folders: Readonly<Record<Role, string | undefined>>;
  readonly #host: FileServerHost;
  /** The channel's cap on streams bounds this. */
  readonly #serving = new Set<Promise<void>>();

  constructor(
    channel: FilesChannel,
    { share, inbox }: { readonly [role in Role]?: string | false | undefined },
    host: FileServerHost,
  ) {
    // The program may change its working folder later.
    this.#folders = { share: share ? resolve(share) : undefined, inbox: inbox ? resolve(inbox) : undefined };
    this.#host = host;
    channel.sharesFolder = !!share;
    channel.onStream = (stream) => {
      const exchange = new StreamExchange(stream, host.wake);
      const serving = Promise.resolve(exchange).then(() => this.#serve(exchange));
      this.#serving.add(serving);
      void serving.then(() => this.#serving.delete(serving));
    };
  }

  /** Checks the folders, and makes the inbox if it is missing. */
  async open(): Promise<void> {
    for (const [role, path] of Object.entries(this.#folders)) {
      if (path === undefined) continue;
      if (process.platform !== "linux")
        throw new EmberlinkError("open_failed", `the ${role} folder needs Linux, to keep other files out of reach`);
      const check = async (): Promise<void> => {
        if (role === "inbox") await makeFolder(path);
        await inFolder(path, [], "refuse", stat);
      };
      await onDisk(`use ${path} as the ${role} folder`, check).catch(({ message, cause }) => {
        throw new EmberlinkError("open_failed", message, { cause });
      });
    }
  }

  /** Call this once the channel has closed. It resolves when every file has. */
  async close(): Promise<void> {
    await Promise.all(this.#serving);
  }

  /** The operator closes the stream once it has the last reply. No failure here may end the robot's program. */
  async #serve(exchange: StreamExchange): Promise<void> {
    try {
      const request = await receiveOneOf(exchange, "list", "get", "put", "snapshot");
      if (request.type === "list") await serveList(this.#folder("share"), request, exchange);
      else if (request.type === "get") await serveGet(this.#folder("share"), request, exchange);
      else if (request.type === "put") await servePut(this.#folder("inbox"), request, exchange);
      else await this.#serveSnapshot(request, exchange);
    } catch (error) {
      const code = (error instanceof EmberlinkError ? error.code : "open_failed") as MessageOf<"error">["code"];
      if (!exchange.ended.aborted)
        exchange.send({ type: "error", code, message: (error as Error).message.slice(0, 4096) });
    }
  }

  async #serveSnapshot({ stream }: MessageOf<"snapshot">, exchange: StreamExchange): Promise<void> {
    const { capturedAtMs, data, ...description } = await this.#host.newestFrame(stream);
    exchange.stream.madeAtMs = capturedAtMs;
    exchange.send({ type: "frame", ...description });
    for await (const packed of packFrame({ ...description, data }))
      await exchange.sendPaced({ type: "chunk", data: packed });
  }

  #folder(role: Role): string {
    const path = this.#folders[role];
    if (path === undefined) throw new EmberlinkError("not_allowed", ABSENT[role]);
    return path;
  }
}
