// Decides who may connect. Any page in the operator's browser can open a WebSocket to loopback, and only `Origin` tells which did.

import type { IncomingHttpHeaders } from "node:http";
import { isOwnHost } from "@emberlink/config";
import { SUBPROTOCOLS } from "./protocol/server-messages.js";

/**
 * Two are left out on purpose. Any site can have the origin "null", by a sandboxed frame, and any site can embed
 * Foxglove's viewer from embed.foxglove.dev.
 */
const VIEWER_ORIGINS: readonly string[] = [
  "https://app.foxglove.dev",
  "https://lichtblick-suite.github.io",
  // Lichtblick's Docker image.
  "http://localhost:8080",
  // A desktop app, whose page Electron loads from a file.
  "file://",
];
const MAX_QUOTED_LENGTH = 100;

export interface Refusal {
  readonly status: 400 | 403 | 503;
  /** It completes "refused ...". */
  readonly text: string;
}

/** A client with no origin is a program, and not a page. */
export function refusalOf(
  headers: IncomingHttpHeaders,
  listenHost: string,
  origins: readonly string[],
): Refusal | undefined {
  const { origin, host = "" } = headers;
  if (origin !== undefined && !VIEWER_ORIGINS.includes(origin) && !origins.includes(origin))
    return { status: 403, text: `a page of ${quoted(origin)}; if that is your viewer, give --foxglove-origin` };
  if (!isOwnHost(headers, listenHost))
    return { status: 403, text: `a client that called this host ${quoted(host)}; connect to its IP address` };
  const offered = (headers["sec-websocket-protocol"] ?? "").split(",").map((each) => each.trim());
  if (SUBPROTOCOLS.some((name) => offered.includes(name))) return undefined;
  return { status: 400, text: `a client of another protocol; choose "Foxglove WebSocket" as the connection` };
}

function quoted(header: string): string {
  return JSON.stringify(header.slice(0, MAX_QUOTED_LENGTH));
}
