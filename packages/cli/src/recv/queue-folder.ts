import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import type { RecvCommandSettings } from "@emberlink/config";
import { stateDirOf } from "@emberlink/link";

/** The folder for what waits for a destination. The URL has no part in it, so that mending the URL loses nothing. */
export function queueFolder(settings: RecvCommandSettings, destination: "webhook" | "nats"): string | undefined {
  const stateDir = stateDirOf(settings.stateDir);
  return stateDir && join(stateDir, destination, receiverId(settings));
}

/** Says what becomes of the entries that are left in a queue at the exit. */
export function fateOfQueue(folder: string | undefined, stateError: string | undefined): string {
  if (folder === undefined) return "are lost";
  return stateError ? `may be lost (${stateError})` : "are kept for the next run";
}

/** It distinguishes receivers on one host. */
function receiverId({ listen, key }: RecvCommandSettings): string {
  if (!listen?.port) return `key-${createHash("sha256").update(resolve(key)).digest("hex").slice(0, 16)}`;
  const everywhere = listen.host === "0.0.0.0" || listen.host === "::";
  return `port-${listen.port}${everywhere ? "" : `-${encodeURIComponent(listen.host)}`}`;
}
