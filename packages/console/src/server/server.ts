import type { Address } from "@emberlink/protocol";
import { WebSocketServer } from "ws";
import { Accounts, type SharedUsers } from "./access/accounts.js";
import { Admission } from "./admission.js";
import type { ConsoleBackend, ConsoleMode } from "./backend.js";
import { CONTENT_PATH } from "./files/content-path.js";
import { openListener } from "./http/listener.js";
import { loadPageFiles } from "./http/page-files.js";
import { pageUrls } from "./http/page-urls.js";
import { SUBPROTOCOL } from "./http/request-checks.js";
import { Site, type SiteOptions } from "./http/site.js";
import { newToken } from "./http/token.js";
import { ViewerHub } from "./viewer-hub.js";

const MAX_MESSAGE_BYTES = 256 << 10;

export interface ConsoleOptions extends Omit<SiteOptions, "listenHost"> {
  readonly backend: ConsoleBackend;
  /** Port 0 takes a free one. */
  readonly listen: Address;
  /** By default a new token is made. */
  readonly token?: string | undefined;
  /** While this file exists, its users sign in and `token` does not. */
  readonly usersFile?: string | undefined;
  /** In a cluster, these take the place of `usersFile`. */
  readonly sharedUsers?: SharedUsers | undefined;
  /** The origins of the pages that may embed a stream. */
  readonly embedOrigins?: readonly string[] | undefined;
  readonly mode?: ConsoleMode | undefined;
  readonly log?: ((message: string) => void) | undefined;
}

export interface ConsoleServer {
  /** The address that a colleague should open, including the token. */
  readonly url: string;
  /** The page's addresses on this host's other interfaces, without the token. */
  readonly otherUrls: readonly string[];
  /** The SHA-256 of the present certificate, as browsers show it. There is none without TLS. */
  readonly fingerprint: string | undefined;
  /** Halts every robot that is being driven, so call it before the receiver closes. */
  close(): Promise<void>;
}

/** Serves the operator's page, and resolves once it listens. */
export async function serveConsole({
  backend,
  listen,
  token = newToken(),
  usersFile,
  sharedUsers,
  embedOrigins = [],
  mode,
  log,
  ...reach
}: ConsoleOptions): Promise<ConsoleServer> {
  const accounts = new Accounts({ token, usersFile, sharedUsers, log });
  const siteOptions = { ...reach, listenHost: listen.host };
  const site = new Site(siteOptions);
  const page = await loadPageFiles(embedOrigins, site.basePath);
  // The hub comes first, so that it misses nothing that happens while the port is opened.
  const hub = new ViewerHub(backend, mode, page.buildId);
  const admission = new Admission(hub, accounts);
  const sockets = new WebSocketServer({
    noServer: true,
    // One message for each turn of the event loop, so that a flood of them cannot hold up the link.
    allowSynchronousEvents: false,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: () => SUBPROTOCOL,
  });

  const listener = await openListener(listen, site, reach.certificate, {
    request: (route, request, response) =>
      route === `/${CONTENT_PATH}`
        ? hub.transfers.tickets.redeem(request, response)
        : page.serve(route, request, response),
    socket: (request, stream, head) =>
      sockets.handleUpgrade(request, stream, head, (socket) =>
        admission.admit(socket, request, site.clientAddress(request)),
      ),
  }).catch(async (error: unknown) => {
    admission.close();
    await hub.close();
    throw error;
  });

  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    admission.close();
    for (const socket of sockets.clients) admission.remove(socket);
    await Promise.all([listener.close(), hub.close()]);
  };
  const [url, ...otherUrls] = pageUrls(siteOptions, listener.port);
  return {
    url: `${url}#token=${token}`,
    otherUrls,
    get fingerprint() {
      return reach.certificate?.value.leaf.fingerprint256;
    },
    close: () => (closing ??= close()),
  };
}
