import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { codeOf, formatAddress, isOwnHost, reasonOf } from "@emberlink/config";
import { type Address, EmberlinkError } from "@emberlink/protocol";
import { type WebSocket, WebSocketServer } from "ws";
import type { ConsoleBackend, ConsoleMode } from "./backend.js";
import { loadPageFiles, refuse } from "./http/page-files.js";
import { hasToken, isOwnOrigin, SUBPROTOCOL } from "./http/request-checks.js";
import { newToken } from "./http/token.js";
import type { Viewer } from "./viewer.js";
import { ViewerHub } from "./viewer-hub.js";

export const MAX_VIEWERS = 32;
const MAX_CONNECTIONS = 512;
const MAX_MESSAGE_BYTES = 256 << 10;
/** When the console is full, a viewer that has been silent for this long is dropped to make room. */
const HUNG_MS = 10_000;
/** A page cannot read the status of a refused upgrade, so these refusals are WebSocket close codes (RFC 6455, section 7.4.2). */
const CLOSE = { badToken: 4401, full: 4429 } as const;
const CLOSING_MS = 1000;

export interface ConsoleOptions {
  readonly backend: ConsoleBackend;
  /** Port 0 takes a free one. */
  readonly listen: Address;
  /** By default a new token is made. */
  readonly token?: string | undefined;
  readonly mode?: ConsoleMode | undefined;
}

export interface ConsoleServer {
  /** The page's address, including the token. */
  readonly url: string;
  /** Halts every robot that is being driven, so call it before the receiver closes. */
  close(): Promise<void>;
}

/** Serves the operator's page, and resolves once it listens. */
export async function serveConsole({
  backend,
  listen,
  token = newToken(),
  mode,
}: ConsoleOptions): Promise<ConsoleServer> {
  const page = await loadPageFiles();
  // The hub comes first, so that it misses nothing that happens while the port is opened.
  const hub = new ViewerHub(backend, mode, page.buildId);
  const viewers = new Map<WebSocket, Viewer>();
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: () => SUBPROTOCOL,
  });

  const remove = (socket: WebSocket): void => {
    const viewer = viewers.get(socket);
    if (viewers.delete(socket)) hub.removeViewer(viewer!);
    socket.terminate();
  };

  const admit = (socket: WebSocket, { headers }: IncomingMessage): void => {
    socket.on("error", () => remove(socket));
    const reject = (code: number): void => {
      socket.close(code);
      setTimeout(() => socket.terminate(), CLOSING_MS).unref();
    };
    if (!hasToken(headers, token)) return void reject(CLOSE.badToken);
    if (viewers.size === MAX_VIEWERS) {
      const [quietest, { receivedAtMs }] = [...viewers].reduce((a, b) =>
        a[1].receivedAtMs <= b[1].receivedAtMs ? a : b,
      );
      if (hub.nowMs() - receivedAtMs < HUNG_MS) return void reject(CLOSE.full);
      remove(quietest);
    }
    const viewer = hub.addViewer(socket);
    viewers.set(socket, viewer);
    socket.on("message", (data) => viewers.has(socket) && void hub.receive(viewer, data.toString()));
    socket.on("close", () => remove(socket));
  };

  const server = createServer((request, response) => {
    if (isOwnHost(request.headers, listen.host)) page.serve(request, response);
    else refuse(response, 403, "The console does not answer to this name. Open it by the receiver's IP address.");
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("upgrade", (request: IncomingMessage, stream: Duplex, head: Buffer) => {
    const { url, headers } = request;
    if (url === "/socket" && isOwnHost(headers, listen.host) && isOwnOrigin(headers))
      sockets.handleUpgrade(request, stream, head, admit);
    else
      stream.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n", () => stream.destroy());
  });

  try {
    await once(server.listen(listen.port, listen.host), "listening");
  } catch (cause) {
    await hub.close();
    const remedy = codeOf(cause) === "EADDRINUSE" ? "; give --console another port" : "";
    const message = `cannot serve the console on ${formatAddress(listen)}: ${reasonOf(cause)}${remedy}`;
    throw new EmberlinkError("open_failed", message, { cause });
  }
  // An error such as running out of descriptors costs one connection, and must not end the link.
  server.on("error", () => {});

  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of sockets.clients) remove(socket);
    server.closeAllConnections();
    await Promise.all([hub.close(), closed]);
  };
  const host = ["0.0.0.0", "::"].includes(listen.host) ? "127.0.0.1" : listen.host;
  const { port } = server.address() as AddressInfo;
  return { url: `http://${formatAddress({ host, port })}/#token=${token}`, close: () => (closing ??= close()) };
}
