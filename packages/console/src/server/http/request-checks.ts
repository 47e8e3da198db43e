// Checks that a request comes from the console's own page.

import type { IncomingHttpHeaders } from "node:http";
import { sameToken } from "./token.js";

export const SUBPROTOCOL = "emberlink-console";
/** A page can set no other header on a WebSocket, and a query would end up in a proxy's log. */
const TOKEN_PREFIX = "token.";

function urlOf(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

export function isOwnOrigin({ origin, host }: IncomingHttpHeaders): boolean {
  return [`http://${host}`, `https://${host}`].some((own) => origin !== undefined && urlOf(own)?.origin === origin);
}

export function hasToken(headers: IncomingHttpHeaders, token: string): boolean {
  const offered = (headers["sec-websocket-protocol"] ?? "").split(",").map((each) => each.trim());
  return sameToken(offered.find((each) => each.startsWith(TOKEN_PREFIX)) ?? "", TOKEN_PREFIX + token);
}
