import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { codeOf, readTextFile, reasonOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";

/** These characters need no escaping in a URL or in a WebSocket's header. */
const TOKEN = /^[\w-]{20,128}$/;
const MAX_FILE_BYTES = 4096;

export function newToken(): string {
  return randomBytes(24).toString("base64url");
}

/** Reads the token in a file. If there is no file, it first makes one that only its owner can read. */
export function keptToken(path: string): string {
  try {
    if (!existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, `${newToken()}\n`, { flag: "wx", mode: 0o600 });
    }
  } catch (cause) {
    if (codeOf(cause) !== "EEXIST" || !existsSync(path))
      throw new EmberlinkError("open_failed", `cannot keep the console's token in ${path}: ${reasonOf(cause)}`, {
        cause,
      });
  }
  const token = readTextFile(path, MAX_FILE_BYTES).trim();
  if (TOKEN.test(token)) return token;
  throw new EmberlinkError(
    "bad_option",
    `${path} holds no token, which is 20 to 128 letters, digits, "-" or "_"; remove the file, and a new one is made`,
  );
}

/** Makes a token in a private temporary folder, for a run that has no token file and must not print the token. */
export function temporaryToken(): { readonly token: string; readonly file: string; remove(): void } {
  let folder: string;
  try {
    folder = mkdtempSync(join(tmpdir(), "emberlink-console-"));
  } catch (cause) {
    const message = `cannot keep the console's token in ${tmpdir()}: ${reasonOf(cause)}; set TMPDIR to a folder that can be written`;
    throw new EmberlinkError("open_failed", message, { cause });
  }
  const file = join(folder, "token");
  return { token: keptToken(file), file, remove: () => rmSync(folder, { recursive: true, force: true }) };
}
