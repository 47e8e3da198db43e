import { readFileSync, statSync } from "node:fs";
import { EmberlinkError } from "@emberlink/protocol";

/** An hour's trace of a 100 Mbps link would be 240 MB; anything larger is the wrong file. */
const MAX_BYTES = 256 * 2 ** 20;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

/** Reads UTF-8, or the UTF-16 that Windows tools write, and drops the byte order mark. */
export function readTextFile(path: string, maxBytes: number = MAX_BYTES): string {
  try {
    if (statSync(path).size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
    const bytes = readFileSync(path);
    const mark = bytes.toString("hex", 0, 2);
    return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new EmberlinkError("bad_option", `cannot read ${path}: ${REASONS[code ?? ""] ?? message}`, { cause });
  }
}
