import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import type { RecvCommandSettings } from "@emberlink/config";
import { stateDirOf } from "@emberlink/link";

/** The folder for what waits for a destination. The URL has no part in it, so that mending the URL loses nothing. */
export function queueFolder(settings: RecvCommandSettings, destination: "webhook" | "nats"): string | undefined {
  const stateDir = stateDirOf(settings.stateDir);
  return stateDir && join(stateDir, destination, receiverId(settings));
}

/** It distinguishes receivers on one host. */
function receiverId({ listen, key }: RecvCommandSettings): string {
  if (!listen?.port) return `key-${createHash("sha256").update(resolve(key)).digest("hex").slice(0, 16)}`;
  const everywhere = listen.host === "0.0.0.0" || listen.host === "::";
  return `port-${listen.port}${everywhere ? "" : `-${encodeURIComponent(listen.host)}`}`;
}
