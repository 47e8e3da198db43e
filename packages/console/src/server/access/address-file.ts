// Where a console was last served, so that `emberlink user add` can print a whole link.

import { mkdirSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { dirname, join } from "node:path";
import { readTextFile } from "@emberlink/config";
import * as z from "zod/mini";
import { hostsOf, isLoopback } from "../http/page-urls.js";

const MAX_FILE_BYTES = 1 << 16;

const address = z.object({
  version: z.literal(1),
  /** It has no token. */
  url: z.url(),
  fingerprint: z.optional(z.string()),
  /** Any address of this host would do in `url`. */
  anyInterface: z.optional(z.boolean()),
});

export type ConsoleAddress = Omit<z.infer<typeof address>, "version">;

function addressFileIn(stateDir: string): string {
  return join(stateDir, "console", "address.json");
}

export function writeAddress(stateDir: string, served: ConsoleAddress): void {
  const path = addressFileIn(stateDir);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, `${JSON.stringify({ version: 1, ...served })}\n`, { mode: 0o600 });
}

/** Returns `undefined` if there is none that can be read. The next console to start writes it again. */
export function readAddress(stateDir: string): ConsoleAddress | undefined {
  try {
    const served = address.parse(JSON.parse(readTextFile(addressFileIn(stateDir), MAX_FILE_BYTES)));
    return served.anyInterface ? { ...served, url: withPresentAddress(served.url) } : served;
  } catch {
    return undefined;
  }
}

/** A service starts before its network is up, and a host's address may change while it runs. */
function withPresentAddress(stored: string): string {
  const [url, hosts] = [new URL(stored), hostsOf("0.0.0.0")];
  if (isIP(url.hostname) && (isLoopback(url.hostname) || !hosts.includes(url.hostname))) url.hostname = hosts[0]!;
  return url.href;
}
