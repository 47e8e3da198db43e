import { WriteStream } from "node:fs";
import type { Writable } from "node:stream";
import type { Receiver } from "../receiver/types.js";
import { jsonLine } from "./json-lines.js";
import { type Feed, feedOutput, writeThrough } from "./output.js";

export async function feedEvents(receiver: Receiver, stream: Writable, signal?: AbortSignal): Promise<void> {
  for await (const event of receiver.events({ signal })) await writeThrough(stream, jsonLine(event));
}

/**
 * Each write to a file is a trip through the thread pool, so the lines that come meanwhile share the next. A file has no
 * reader for whom they could grow stale there.
 */
async function appendEvents(receiver: Receiver, file: WriteStream): Promise<void> {
  let written = Promise.resolve();
  for await (const event of receiver.events()) {
    if (file.errored) throw file.errored;
    written = writeThrough(file, jsonLine(event));
    if (file.writableNeedDrain) await written;
    else written.catch(() => {});
  }
  await written;
}

/** Appends the events to a file or pipe, one JSON object a line. */
export function writeEvents(receiver: Receiver, path: string, signal: AbortSignal): Promise<void> {
  const feed: Feed = (stream) =>
    stream instanceof WriteStream ? appendEvents(receiver, stream) : feedEvents(receiver, stream);
  return feedOutput(path, "a", feed, signal);
}
