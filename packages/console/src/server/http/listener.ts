import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { codeOf, formatAddress, reasonOf } from "@emberlink/config";
import { type Address, EmberlinkError } from "@emberlink/protocol";
import type { CurrentCertificate } from "../tls/certificate.js";
import { refuse } from "./page-files.js";
import type { Site } from "./site.js";

const MAX_CONNECTIONS = 512;
/** How long a new connection has for its first byte, and then for its handshake. */
const HANDSHAKE_MS = 20_000;
/** The first byte of a TLS connection (RFC 8446, section 5.1), which begins no HTTP request. */
const TLS_HANDSHAKE = 22;

/** Gets only requests that passed the site's checks. `route` is the path within the console, such as "/socket". */
export interface Handlers {
  request(route: string, request: IncomingMessage, response: ServerResponse): void;
  socket(request: IncomingMessage, stream: Duplex, head: Buffer): void;
}

export interface Listener {
  readonly port: number;
  /** Ends every connection. */
  close(): Promise<void>;
}

/** Opens the console's port, with TLS if there is a certificate. Throws an `EmberlinkError` if it cannot. */
export async function openListener(
  address: Address,
  site: Site,
  certificate: CurrentCertificate | undefined,
  handlers: Handlers,
): Promise<Listener> {
  const server = certificate ? createDualServer(certificate) : createServer();
  const lacksTls = ({ socket }: IncomingMessage): boolean => !!certificate && !(socket instanceof TLSSocket);
  const connections = new Set<Socket>();
  server.maxConnections = MAX_CONNECTIONS;
  server.on("connection", (socket) => {
    connections.add(socket.on("close", () => connections.delete(socket)));
  });
  server.on("request", (request, response) => {
    if (!site.answersTo(request)) {
      const remedy = "Open it by the receiver's IP address, or give this address to the receiver as --console-url.";
      refuse(response, 403, `The console does not answer to this name. ${remedy}`);
    } else if (lacksTls(request)) redirectToHttps(request, response);
    else handlers.request(site.routeOf(request), request, response);
  });
  server.on("upgrade", (request, stream, head) => {
    if (!lacksTls(request) && site.routeOf(request) === "/socket" && site.isFromOwnPage(request))
      handlers.socket(request, stream, head);
    else
      stream.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n", () => stream.destroy());
  });

  try {
    await once(server.listen(address.port, address.host), "listening");
  } catch (cause) {
    const remedy = codeOf(cause) === "EADDRINUSE" ? "; give --console another port" : "";
    const message = `cannot serve the console on ${formatAddress(address)}: ${reasonOf(cause)}${remedy}`;
    throw new EmberlinkError("open_failed", message, { cause });
  }
  // An error such as running out of descriptors costs one connection, and must not end the link.
  server.on("error", () => {});

  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      for (const socket of connections) socket.destroy();
    });
  return { port: (server.address() as AddressInfo).port, close };
}

/** An HTTPS server that also reads plain HTTP on its port, so that such a request can be answered. */
function createDualServer(certificate: CurrentCertificate): Server {
  const { cert, key } = certificate.value;
  const server = createTlsServer({ cert, key, handshakeTimeout: HANDSHAKE_MS });
  certificate.on("change", ({ cert, key }) => server.setSecureContext({ cert, key }));
  const [startTls] = server.listeners("connection");
  server.removeAllListeners("connection").on("connection", (socket: Socket) => {
    const giveUp = (): void => void socket.destroy();
    socket.setTimeout(HANDSHAKE_MS, giveUp).on("error", giveUp);
    socket.once("readable", () => {
      const first: Buffer | null = socket.read();
      if (!first) return giveUp();
      socket.setTimeout(0, giveUp).unshift(first);
      if (first[0] === TLS_HANDSHAKE) startTls!.call(server, socket);
      else server.emit("secureConnection", socket);
    });
  });
  return server;
}

/** The browser keeps the fragment, and so the token. It does not remember a 307, so plain HTTP can come back. */
function redirectToHttps({ headers, url = "" }: IncomingMessage, response: ServerResponse): void {
  response.setHeader("Connection", "close");
  // Through a proxy, the redirect would come back here for ever.
  if (headers["x-forwarded-for"] !== undefined || !/:\d+$/.test(headers.host!) || !/^\/[!-~]*$/.test(url)) {
    refuse(response, 400, "This port takes HTTPS. Use https://, or start the console with --console-plain-http.");
  } else {
    const location = `https://${headers.host}${url}`;
    refuse(response.setHeader("Location", location), 307, `The console is at ${location}`);
  }
}
