import type { Writable } from "node:stream";
import { EmberlinkError } from "@emberlink/protocol";
import type { Receiver } from "../receiver/types.js";
import { Conversation } from "./conversation.js";
import { jsonLine } from "./json-lines.js";
import { feedOutput, writeThrough } from "./output.js";
import { type Bridge, serveUnixSocket } from "./unix-server.js";

async function feedEvents(receiver: Receiver, stream: Writable, signal?: AbortSignal): Promise<void> {
  for await (const event of receiver.events({ signal })) await writeThrough(stream, jsonLine(event));
}

/** Appends the events to a file or pipe, one JSON object a line. */
export function writeEvents(receiver: Receiver, path: string, signal: AbortSignal): Promise<void> {
  return feedOutput(path, "a", (stream) => feedEvents(receiver, stream), signal);
}

/** Gives each client of a Unix socket the events, at its own pace. */
export function serveEventSocket(path: string, receiver: Receiver): Promise<Bridge> {
  return serveUnixSocket(path, (client) => {
    const gone = new AbortController();
    client.on("close", () => gone.abort());
    const { output } = new Conversation(client, () => {
      throw new EmberlinkError("bad_input", "the receiver's socket gives events and takes no requests");
    });
    feedEvents(receiver, output, gone.signal).catch(() => client.destroy());
  });
}
