import { EmberlinkError } from "@emberlink/protocol";

/** The files of an unfinished transfer begin with this. */
export const PARTIAL_PREFIX = ".emberlink-";
const MAX_PATH_BYTES = 1024;
const MAX_PART_BYTES = 255;

/** Returns the parts of a name that lies within a folder. Throws an `EmberlinkError` for any other name. */
export function splitName(name: unknown): string[] {
  if (typeof name !== "string") throw new EmberlinkError("bad_input", "a file's name must be a string");
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  if (Buffer.byteLength(name) > MAX_PATH_BYTES || parts.some((part) => Buffer.byteLength(part) > MAX_PART_BYTES)) {
    const limits = `${MAX_PATH_BYTES} bytes, and ${MAX_PART_BYTES} between slashes`;
    throw new EmberlinkError("too_large", `the limit for a file's name is ${limits}`);
  }
  if (/[\0\p{Surrogate}]/u.test(name))
    throw new EmberlinkError("bad_input", "a file's name must be Unicode text without a NUL");
  if (name.startsWith("/") || parts.includes("..")) {
    const rule = `a name counts from the robot's folder, and cannot begin with "/" or have ".."`;
    throw new EmberlinkError("not_allowed", `"${name}" is out of reach: ${rule}`);
  }
  if (parts.some(isPartial))
    throw new EmberlinkError("not_allowed", `names that begin with "${PARTIAL_PREFIX}" belong to unfinished transfers`);
  return parts;
}

/** Returns the folders that lead to a file, and its own name. */
export function splitFileName(name: unknown): { folders: string[]; base: string } {
  const folders = splitName(name);
  const base = folders.pop();
  if (base === undefined) throw new EmberlinkError("bad_input", "a file's name cannot be empty");
  return { folders, base };
}

/** Case is ignored, as some file systems do. */
export function isPartial(base: string): boolean {
  return base.toLowerCase().startsWith(PARTIAL_PREFIX);
}
