// Where a console was last served, so that `emberlink user add` can print a whole link.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTextFile } from "@emberlink/config";
import * as z from "zod/mini";

const MAX_FILE_BYTES = 1 << 16;

const address = z.object({ version: z.literal(1), url: z.url(), fingerprint: z.optional(z.string()) });

/** `url` has no token. `fingerprint` is that of the console's certificate. */
export type ConsoleAddress = Omit<z.infer<typeof address>, "version">;

function addressFileIn(stateDir: string): string {
  return join(stateDir, "console", "address.json");
}

export function writeAddress(stateDir: string, { url, fingerprint }: ConsoleAddress): void {
  const path = addressFileIn(stateDir);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, `${JSON.stringify({ version: 1, url, fingerprint })}\n`, { mode: 0o600 });
}

/** Returns `undefined` if there is none that can be read. The next console to start writes it again. */
export function readAddress(stateDir: string): ConsoleAddress | undefined {
  try {
    return address.parse(JSON.parse(readTextFile(addressFileIn(stateDir), MAX_FILE_BYTES)));
  } catch {
    return undefined;
  }
}
