import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { onTestFinished } from "vitest";
import { onEachLine } from "./socket-lines.js";

export type Message = Record<string, unknown>;

/** Fills with the stream's JSON lines as they come. */
export function collectLines(input: Readable): Message[] {
  const messages: Message[] = [];
  createInterface({ input })
    .on("line", (line) => messages.push(JSON.parse(line)))
    .on("error", () => {});
  return messages;
}

export function ofType(messages: readonly Message[], type: string): Message[] {
  return messages.filter((message) => message.type === type);
}

/** A client of a Unix socket, which reads nothing until it is told to. */
export async function connectClient(path: string): Promise<Socket> {
  const client = connect(path).pause();
  onTestFinished(() => void client.destroy());
  await once(client, "connect");
  return client;
}

/** Fills with the socket's lines as they come, and gives each that has raw bytes after it its `data`. */
export function collectWithBytes(client: Socket): Message[] {
  const messages: Message[] = [];
  onEachLine(client, (message) => messages.push(message));
  return messages;
}
