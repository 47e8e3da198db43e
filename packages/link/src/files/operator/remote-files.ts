import type { OperatorEndpoint } from "@emberlink/protocol";
import { type OpenExchange, parseMessage, type TransferRequest } from "../exchange/messages.js";
import { StreamExchange } from "../exchange/stream-exchange.js";
import { getFile } from "./get.js";
import { listFiles } from "./list.js";
import { putFile } from "./put.js";
import { resuming } from "./resuming.js";
import { receiveSnapshot } from "./snapshot.js";
import { streamFile } from "./stream-file.js";
import type { FileTransfers, Snapshot, SnapshotOptions, TransferOptions, WriteChunk } from "./types.js";

interface RemoteFilesHost {
  now(): number;
  /** Throws an `EmberlinkError` if the receiver is closed, or the robot cannot be one of its own. */
  sessionOf(robot: string | undefined): { readonly endpoint: OperatorEndpoint; wake(): void };
}

/** A receiver's transfers. Each attempt looks its robot up again, since keys and robots may change meanwhile. */
export class RemoteFiles implements FileTransfers {
  readonly #host: RemoteFilesHost;

  constructor(host: RemoteFilesHost) {
    this.#host = host;
  }

  readonly listFiles: FileTransfers["listFiles"] = (robot, folder = "", { signal } = {}) =>
    listFiles(this.#opener(robot), folder, signal);

  readonly getFile: FileTransfers["getFile"] = (robot, name, local, options = {}) =>
    getFile(this.#opener(robot), { robot, name, local }, options);

  readonly putFile: FileTransfers["putFile"] = (robot, local, name, options = {}) =>
    putFile(this.#opener(robot), { local, name }, options);

  readonly snapshot = (robot: string | undefined, options: SnapshotOptions = {}): Promise<Snapshot> => {
    const { stream, signal, onProgress } = options;
    const receive = async (exchange: StreamExchange): Promise<Snapshot> => {
      const snapshot = await receiveSnapshot(exchange, this.#host.now, onProgress);
      exchange.ended.throwIfAborted();
      return { robot: this.#host.sessionOf(robot).endpoint.robot!, ...snapshot };
    };
    return resuming(() => this.open(robot, { type: "snapshot", stream }, signal), receive, signal);
  };

  /** As `getFile`, for a reader that is no file. It gets the last bytes only once the hash is right. */
  streamFile(robot: string, name: string, write: WriteChunk, options: TransferOptions): Promise<void> {
    return streamFile(this.#opener(robot), name, write, options);
  }

  /** Whether the robot had a shared folder when it last connected. Throws an `EmberlinkError` if it is not known. */
  sharesFolder(robot: string): boolean {
    return this.#host.sessionOf(robot).endpoint.channels.files.sharesFolder;
  }

  /** Makes one attempt. While no robot is connected it waits, and is interrupted when one connects. */
  open(robot: string | undefined, request: TransferRequest, signal: AbortSignal | undefined): StreamExchange {
    signal?.throwIfAborted();
    const checked = parseMessage(request);
    const session = this.#host.sessionOf(robot);
    const stream = session.endpoint.channels.files.open(this.#host.now());
    const exchange = new StreamExchange(stream, () => session.wake(), signal);
    try {
      exchange.send(checked);
    } catch (error) {
      exchange.close();
      throw error;
    }
    return exchange;
  }

  #opener(robot: string | undefined): OpenExchange {
    return (request, signal) => this.open(robot, request, signal);
  }
}
