import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { formatAddress } from "@emberlink/config";
import { listenFailure, type Receiver } from "@emberlink/link";
import type { Address } from "@emberlink/protocol";
import { WebSocketServer } from "ws";
import { ReceiverChannels } from "./channels/receiver-channels.js";
import { Client } from "./client/client.js";
import { SUBPROTOCOLS } from "./protocol/server-messages.js";
import { type Refusal, refusalOf } from "./request-checks.js";

export const MAX_CLIENTS = 16;
const FULL: Refusal = { status: 503, text: `a viewer, because ${MAX_CLIENTS} are connected` };
const MAX_CONNECTIONS = 4 * MAX_CLIENTS;
/** This holds about 2,000 subscriptions. */
export const MAX_MESSAGE_BYTES = 64 << 10;
/** A connection that asks for nothing gives up its place after this long. */
const HANDSHAKE_MS = 10_000;
/** A viewer tries again every few seconds, so each refusal is logged once, and only this many are. */
const MAX_LOGGED_REFUSALS = 16;

export interface FoxgloveOptions {
  /** Port 0 takes a free one. */
  readonly listen: Address;
  /** The origins of pages that may connect, besides those of Foxglove and Lichtblick. */
  readonly origins?: readonly string[] | undefined;
  log(message: string): void;
}

export interface FoxgloveServer {
  readonly url: string;
  close(): Promise<void>;
}

/** Serves a receiver to Foxglove and Lichtblick. Throws an `EmberlinkError` if it cannot listen. */
export async function serveFoxglove(
  receiver: Receiver,
  { listen, origins = [], log }: FoxgloveOptions,
): Promise<FoxgloveServer> {
  const server = createServer((_, response) => {
    response.writeHead(426, { "content-type": "text/plain", connection: "close" });
    response.end("Open this address as a Foxglove WebSocket connection in Foxglove or Lichtblick.\n");
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.timeout = HANDSHAKE_MS;
  try {
    await once(server.listen(listen.port, listen.host), "listening");
  } catch (cause) {
    throw listenFailure("serve Foxglove", listen, cause);
  }
  // An error such as running out of descriptors costs one connection, and must not end the link.
  server.on("error", () => {});

  const closing = new AbortController();
  const { table } = new ReceiverChannels(receiver, closing.signal);
  const sessionId = randomUUID();
  const logged = new Set<string>();
  const sockets = new WebSocketServer({
    noServer: true,
    autoPong: false,
    maxPayload: MAX_MESSAGE_BYTES,
    // Many messages in one read would otherwise keep the link waiting.
    allowSynchronousEvents: false,
    handleProtocols: (offered) => SUBPROTOCOLS.find((name) => offered.has(name)) ?? false,
  });
  server.on("upgrade", (request: IncomingMessage, stream: Duplex, head: Buffer) => {
    const refusal = refusalOf(request.headers, listen.host, origins) ?? (sockets.clients.size >= MAX_CLIENTS && FULL);
    if (!refusal) return sockets.handleUpgrade(request, stream, head, (socket) => new Client(socket, table, sessionId));
    const { status, text } = refusal;
    if (!logged.has(text) && logged.size < MAX_LOGGED_REFUSALS && logged.add(text)) log(`--foxglove refused ${text}`);
    const response = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`;
    stream.on("error", () => {}).end(response, () => stream.destroy());
  });

  const { address, port } = server.address() as AddressInfo;
  const url = `ws://${formatAddress({ host: address, port })}`;
  log(`Foxglove and Lichtblick can connect to ${url}`);
  if (!/^(127\.|::1$)/.test(address))
    log("--foxglove is open to the network, with no password and no encryption; use it only on one that you trust");
  return {
    url,
    close() {
      closing.abort();
      for (const socket of sockets.clients) socket.terminate();
      return new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
    },
  };
}
