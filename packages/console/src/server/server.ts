import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { codeOf, formatAddress, isOwnHost, reasonOf } from "@emberlink/config";
import { type Address, EmberlinkError } from "@emberlink/protocol";
import { WebSocketServer } from "ws";
import { Accounts } from "./access/accounts.js";
import { Admission } from "./admission.js";
import type { ConsoleBackend, ConsoleMode } from "./backend.js";
import { loadPageFiles, refuse } from "./http/page-files.js";
import { isOwnOrigin, SUBPROTOCOL } from "./http/request-checks.js";
import { newToken } from "./http/token.js";
import { ViewerHub } from "./viewer-hub.js";

const MAX_CONNECTIONS = 512;
const MAX_MESSAGE_BYTES = 256 << 10;

export interface ConsoleOptions {
  readonly backend: ConsoleBackend;
  /** Port 0 takes a free one. */
  readonly listen: Address;
  /** By default a new token is made. */
  readonly token?: string | undefined;
  /** While this file exists, its users sign in and `token` does not. */
  readonly usersFile?: string | undefined;
  /** The origins of the pages that may embed a stream. */
  readonly embedOrigins?: readonly string[] | undefined;
  readonly mode?: ConsoleMode | undefined;
  readonly log?: ((message: string) => void) | undefined;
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
  usersFile,
  embedOrigins = [],
  mode,
  log,
}: ConsoleOptions): Promise<ConsoleServer> {
  const accounts = new Accounts({ token, usersFile, log });
  const page = await loadPageFiles(embedOrigins);
  // The hub comes first, so that it misses nothing that happens while the port is opened.
  const hub = new ViewerHub(backend, mode, page.buildId);
  const admission = new Admission(hub, accounts);
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: () => SUBPROTOCOL,
  });

  const server = createServer((request, response) => {
    if (isOwnHost(request.headers, listen.host)) page.serve(request, response);
    else refuse(response, 403, "The console does not answer to this name. Open it by the receiver's IP address.");
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("upgrade", (request: IncomingMessage, stream: Duplex, head: Buffer) => {
    const { url, headers } = request;
    if (url === "/socket" && isOwnHost(headers, listen.host) && isOwnOrigin(headers))
      sockets.handleUpgrade(request, stream, head, (socket) =>
        admission.admit(socket, request, request.socket.remoteAddress ?? ""),
      );
    else
      stream.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n", () => stream.destroy());
  });

  try {
    await once(server.listen(listen.port, listen.host), "listening");
  } catch (cause) {
    admission.close();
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
    admission.close();
    for (const socket of sockets.clients) admission.remove(socket);
    server.closeAllConnections();
    await Promise.all([hub.close(), closed]);
  };
  const host = ["0.0.0.0", "::"].includes(listen.host) ? "127.0.0.1" : listen.host;
  const { port } = server.address() as AddressInfo;
  return { url: `http://${formatAddress({ host, port })}/#token=${token}`, close: () => (closing ??= close()) };
}
