import {
  type Exchange,
  filesOf,
  MAX_CHUNK_BYTES,
  PUT_WINDOW_BYTES,
  parseTransferMessage,
  type Receiver,
  type TransferRequest,
} from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { Handler, Reply, Request } from "./client-connection.js";
import { fieldsOf } from "./fields.js";

const LAST_REPLIES = ["listed", "end", "stored"];

interface Transfer {
  readonly cancel: AbortController;
  /** It is set from a put's first `progress` until its `end`. */
  upload: { readonly exchange: Exchange; sent: number; confirmed: number } | undefined;
}

/**
 * Passes one client's transfers on to the robot. Only bytes cross the socket, and never a local path, so a client gains
 * none of this process's rights to files.
 */
export function transferHandlers(receiver: Receiver, gone: AbortSignal): Record<string, Handler> {
  /** By `ref`. Each robot's limit on transfers bounds this. */
  const transfers = new Map<Reply["ref"], Transfer>();
  gone.addEventListener("abort", () => {
    for (const { cancel } of transfers.values()) cancel.abort();
  });

  function start(reply: Reply, run: (transfer: Transfer) => Promise<void>): void {
    if (transfers.has(reply.ref))
      throw new EmberlinkError("bad_input", `a transfer with this "ref" is under way; give each its own`);
    if (gone.aborted) return;
    const transfer = { cancel: new AbortController(), upload: undefined };
    transfers.set(reply.ref, transfer);
    void run(transfer)
      .catch((error) => transfer.cancel.signal.aborted || reply.refuse(error))
      .finally(() => transfers.get(reply.ref) === transfer && transfers.delete(reply.ref));
  }

  function forward(known: readonly string[]): Handler {
    return (line, reply) => {
      const { robot, ...fields } = fieldsOf<Request>(line, ["robot", ...known]);
      const request = parseTransferMessage(fields) as TransferRequest;
      start(reply, async (transfer) => {
        const exchange = filesOf(receiver).open(robot as string | undefined, request, transfer.cancel.signal);
        try {
          for (let first = true; ; first = false) {
            const { data, ...message } = { data: undefined, ...(await exchange.receive()) };
            if (message.type === "progress" && request.type === "put") {
              if (first) transfer.upload = { exchange, sent: message.offset, confirmed: 0 };
              if (transfer.upload) transfer.upload.confirmed = message.offset;
            }
            if (LAST_REPLIES.includes(message.type)) return reply(message);
            await reply.withBytes(message, data);
          }
        } finally {
          exchange.close();
        }
      });
    };
  }

  function uploadOf({ ref }: Reply): NonNullable<Transfer["upload"]> {
    const upload = transfers.get(ref)?.upload;
    if (upload) return upload;
    throw new EmberlinkError("bad_input", `no put with this "ref" is ready for data; wait for its first "progress"`);
  }

  return {
    list: forward(["folder"]),
    get: forward(["name", "offset", "version"]),
    put: forward(["name", "size", "version", "source", "replace"]),
    chunk(request, reply, data) {
      fieldsOf<Request>(request, ["bytes"]);
      const upload = uploadOf(reply);
      if (!data || data.length > MAX_CHUNK_BYTES)
        throw new EmberlinkError("bad_input", `a chunk needs "bytes", from 1 to ${MAX_CHUNK_BYTES}`);
      if (upload.sent + data.length - upload.confirmed > PUT_WINDOW_BYTES)
        throw new EmberlinkError("buffer_full", `a put may be ${PUT_WINDOW_BYTES} bytes ahead of its "progress"`);
      upload.sent += data.length;
      upload.exchange.send({ type: "chunk", data });
    },
    end(request, reply) {
      uploadOf(reply).exchange.send(parseTransferMessage(fieldsOf<Request>(request, ["sha256"])));
      transfers.get(reply.ref)!.upload = undefined;
    },
    snapshot(request, reply) {
      const { robot, stream } = fieldsOf<{ robot?: string; stream?: string }>(request, ["robot", "stream"]);
      start(reply, async ({ cancel: { signal } }) => {
        const onProgress = (progress: object): void => reply({ type: "progress", ...progress });
        const { data, ...description } = await receiver.snapshot(robot, { stream, signal, onProgress });
        await reply.withBytes({ type: "snapshot", ...description }, data);
      });
    },
    cancel(request, reply) {
      fieldsOf<Request>(request, []);
      transfers.get(reply.ref)?.cancel.abort();
      transfers.delete(reply.ref);
      reply({ type: "applied" });
    },
  };
}
