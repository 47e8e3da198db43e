import type { Socket } from "node:net";
import { EmberlinkError } from "@emberlink/protocol";
import { monotonicMs } from "../clock.js";
import type { Handler, Request } from "./conversation.js";
import { PauseWatch } from "./pause-watch.js";
import { type Bridge, type SocketAccess, serveUnixSocket } from "./unix-server.js";

/** When a line was made, on the monotonic clock, or `undefined` for now. The library refuses one in the future. */
export type DateLine = (request: Request) => number | undefined;

/** Serves a socket whose lines are dated by their `madeAtMs`, or else by any pause that they may have waited through. */
export async function serveLines(
  path: string,
  access: SocketAccess | undefined,
  onClient: (client: Socket, dateLine: DateLine) => void,
): Promise<Bridge> {
  const pauses = new PauseWatch();
  const dateLine: DateLine = (request) => {
    if (!("madeAtMs" in request)) return pauses.pausedAtMs;
    if (typeof request.madeAtMs === "number" && request.madeAtMs >= 0) return request.madeAtMs;
    throw new EmberlinkError("bad_input", "madeAtMs must be a time on this host's monotonic clock, in milliseconds");
  };
  const bridge = await serveUnixSocket(path, (client) => onClient(client, dateLine), access).catch((error) => {
    pauses.close();
    throw error;
  });
  return {
    close() {
      pauses.close();
      return bridge.close();
    },
  };
}

/** Shows a client that this process is running, and by what clock. */
export const ping: Handler = (_request, reply) => reply({ type: "pong", monotonicMs: Math.floor(monotonicMs()) });
