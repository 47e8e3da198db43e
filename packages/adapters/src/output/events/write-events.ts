import type { Writable } from "node:stream";
import { codeOf } from "@emberlink/config";
import { deferReceipt, type Receiver } from "@emberlink/link";
import { cannotWrite, feedOutput, isFileOutput, opening, writeThrough } from "../destination.js";
import { jsonLine } from "../json-line.js";
import { appendEvents } from "./events-file.js";
import { LineFile } from "./line-file.js";

/** A message that is written counts as delivered, unless `reads` resolves to `false`. */
export async function feedEvents(
  receiver: Receiver,
  stream: Writable,
  signal?: AbortSignal,
  reads?: Promise<boolean>,
): Promise<void> {
  for await (const event of receiver.events({ signal })) {
    const settleReceipt = deferReceipt(event);
    try {
      await writeThrough(stream, jsonLine(event));
    } catch (error) {
      settleReceipt(false);
      throw error;
    }
    if (reads) void reads.then(settleReceipt);
    else settleReceipt(true);
  }
}

/**
 * Appends the events to a file or pipe, one JSON object a line. Throws at once if it cannot be opened. `stateDir` is
 * where to note which alerts a large file holds.
 */
export function writeEvents(receiver: Receiver, path: string, signal: AbortSignal, stateDir?: string): Promise<void> {
  const file = opening(path, () => (isFileOutput(path) ? new LineFile(path) : undefined));
  if (!file) return feedOutput(path, (stream) => feedEvents(receiver, stream), signal);
  return appendEvents(receiver, file, stateDir).catch((error: unknown) => {
    throw codeOf(error) ? cannotWrite(path, error) : error;
  });
}
