// A server, and Foxglove's own client for it. Each is closed after its test.

import { once } from "node:events";
import type { Receiver } from "@emberlink/link";
import { type Channel, FoxgloveClient, type IWebSocket } from "@foxglove/ws-protocol";
import { expect, onTestFinished } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import { eventually } from "../../../../link/src/testing/ends.js";
import { serveFoxglove } from "../server.js";

export async function startServer(receiver: Receiver, origins: string[] = []): Promise<{ url: string; log: string[] }> {
  const log: string[] = [];
  const listen = { host: "127.0.0.1", port: 0 };
  const server = await serveFoxglove(receiver, { listen, origins, log: (line) => log.push(line) });
  onTestFinished(() => server.close());
  return { url: server.url, log };
}

export class Viewer {
  readonly socket: WebSocket;
  readonly client: FoxgloveClient;
  /** By topic. */
  readonly channels = new Map<string, Channel>();
  readonly warnings: string[] = [];

  constructor(url: string, options: ClientOptions = {}, subprotocol = FoxgloveClient.SUPPORTED_SUBPROTOCOL) {
    this.socket = new WebSocket(url, subprotocol, options);
    this.client = new FoxgloveClient({ ws: this.socket as unknown as IWebSocket });
    this.client.on("status", ({ message }) => this.warnings.push(message));
    this.client.on("advertise", (channels) => {
      for (const channel of channels) this.channels.set(channel.topic, channel);
    });
    this.client.on("unadvertise", (ids) => {
      for (const [topic, { id }] of this.channels) if (ids.includes(id)) this.channels.delete(topic);
    });
    onTestFinished(() => this.socket.terminate());
  }

  /** Resolves with "open", or with the reason for a refusal. */
  outcome(): Promise<string> {
    return once(this.socket, "open").then(
      () => "open",
      (error: Error) => error.message,
    );
  }

  /** Waits for the topic, and returns the list to which its messages are added, parsed if they are JSON. */
  async subscribe<Message = Buffer>(topic: string): Promise<Message[]> {
    await eventually(() => expect([...this.channels.keys()]).toContain(topic));
    const { id, encoding } = this.channels.get(topic)!;
    const [messages, subscribed] = [[] as Message[], this.client.subscribe(id)];
    this.client.on("message", ({ subscriptionId, data }) => {
      if (subscriptionId !== subscribed) return;
      const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
      messages.push(encoding === "json" ? JSON.parse(bytes.toString()) : bytes);
    });
    return messages;
  }
}
