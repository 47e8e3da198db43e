// Checks that a request comes from the console's own page.

import type { IncomingHttpHeaders } from "node:http";

export const SUBPROTOCOL = "emberlink-console";
/** A page can set no other header on a WebSocket, and a query would end up in a proxy's log. */
const TOKEN_PREFIX = "token.";

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

export function isOwnOrigin({ origin, host }: IncomingHttpHeaders): boolean {
  return [`http://${host}`, `https://${host}`].some((own) => origin !== undefined && urlOf(own)?.origin === origin);
}

/** Returns an empty string if there is none. */
export function offeredToken(headers: IncomingHttpHeaders): string {
  const offered = (headers["sec-websocket-protocol"] ?? "").split(",").map((each) => each.trim());
  return offered.find((each) => each.startsWith(TOKEN_PREFIX))?.slice(TOKEN_PREFIX.length) ?? "";
}
