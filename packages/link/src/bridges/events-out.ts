import type { Writable } from "node:stream";
import type { Receiver } from "../receiver/types.js";
import { jsonLine } from "./json-lines.js";
import { feedOutput, writeThrough } from "./output.js";

export async function feedEvents(receiver: Receiver, stream: Writable, signal?: AbortSignal): Promise<void> {
  for await (const event of receiver.events({ signal })) await writeThrough(stream, jsonLine(event));
}

/** Appends the events to a file or pipe, one JSON object a line. */
export function writeEvents(receiver: Receiver, path: string, signal: AbortSignal): Promise<void> {
  return feedOutput(path, "a", (stream) => feedEvents(receiver, stream), signal);
}
