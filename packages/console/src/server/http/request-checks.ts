// What a page offers when it opens its socket.

import type { IncomingHttpHeaders } from "node:http";

export const SUBPROTOCOL = "emberlink-console";
/** A page can set no other header on a WebSocket, and a query would end up in a proxy's log. */
const TOKEN_PREFIX = "token.";

/** Returns an empty string if there is none. */
export function offeredToken(headers: IncomingHttpHeaders): string {
  const offered = (headers["sec-websocket-protocol"] ?? "").split(",").map((each) => each.trim());
  return offered.find((each) => each.startsWith(TOKEN_PREFIX))?.slice(TOKEN_PREFIX.length) ?? "";
}
