import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { openLocal } from "../disk/local-file.js";
import { splitFileName } from "../disk/names.js";
import { SourceFile } from "../disk/source-file.js";
import { type Exchange, type OpenExchange, PUT_WINDOW_BYTES, receiveOneOf } from "../exchange/messages.js";
import { ProgressMeter } from "./progress-meter.js";
import { hasCode, resuming } from "./resuming.js";
import type { PutOptions, TransferredFile } from "./types.js";

/** How long a put whose file has changed waits for the robot to discard its part. */
const DISCARD_WAIT_MS = 5000;

export async function putFile(
  open: OpenExchange,
  { local, name }: { local: string; name: string },
  { signal, onProgress, replace }: PutOptions,
): Promise<TransferredFile> {
  splitFileName(name);
  const handle = await openLocal(local);
  // The robot need not learn the operator's paths.
  const source = createHash("sha256").update(resolve(local)).digest("hex").slice(0, 16);
  try {
    const file = await SourceFile.of(handle, local);
    const request = { type: "put", name, size: file.size, version: file.version, source, replace } as const;
    const attempt = (exchange: Exchange): Promise<TransferredFile> => send(file, exchange, onProgress);
    return await resuming(() => open(request, signal), attempt, signal).catch(async (error) => {
      if (hasCode(error, "file_changed")) await discardPart(open, request);
      throw error;
    });
  } finally {
    await handle.close();
  }
}

async function send(
  file: SourceFile,
  exchange: Exchange,
  onProgress: PutOptions["onProgress"],
): Promise<TransferredFile> {
  const { size } = file;
  const progress = new ProgressMeter(size, onProgress);
  let confirmed = Number.NEGATIVE_INFINITY;
  const awaitOffset = async (offset: number): Promise<void> => {
    while (confirmed < offset) {
      confirmed = Math.min(size, (await receiveOneOf(exchange, "progress")).offset);
      progress.note(confirmed);
      await file.checkUnchanged();
    }
  };
  await awaitOffset(0);
  let sent = confirmed;
  const sendChunk = async (data: Uint8Array): Promise<void> => {
    sent += data.length;
    await awaitOffset(sent - PUT_WINDOW_BYTES);
    exchange.send({ type: "chunk", data });
  };
  const sha256 = await file.read(sent, sendChunk, exchange.ended);
  await awaitOffset(size);
  exchange.send({ type: "end", sha256 });
  await receiveOneOf(exchange, "stored");
  return { size, sha256 };
}

/** A put that ends with a wrong hash is discarded. If this fails, the next put finds the change and reports it. */
async function discardPart(open: OpenExchange, request: Parameters<OpenExchange>[0]): Promise<void> {
  let exchange: Exchange | undefined;
  try {
    exchange = await open(request, AbortSignal.timeout(DISCARD_WAIT_MS));
    // The socket of `recv` takes an `end` only after this.
    await receiveOneOf(exchange, "progress");
    exchange.send({ type: "end", sha256: "0".repeat(64) });
    for (;;) await receiveOneOf(exchange, "progress");
  } catch {
    exchange?.close();
  }
}
