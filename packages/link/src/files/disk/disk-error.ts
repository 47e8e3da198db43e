import { codeOf, reasonOf } from "@emberlink/config";
import { EmberlinkError, type ErrorCode } from "@emberlink/protocol";

const CODES: Readonly<Record<string, ErrorCode>> = {
  ENOENT: "not_found",
  ENOTDIR: "not_found",
  ENOSPC: "disk_full",
  EDQUOT: "disk_full",
  EFBIG: "too_large",
};

/** Runs `action`, and turns a failed system call into an `EmberlinkError` that says "cannot", `task` and the reason. */
export async function onDisk<Result>(task: string, action: () => Promise<Result>): Promise<Result> {
  try {
    return await action();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException | undefined)?.syscall === undefined) throw cause;
    const code = CODES[codeOf(cause)!] ?? "open_failed";
    const reason = code === "disk_full" ? `the disk is full (${codeOf(cause)})` : reasonOf(cause);
    throw new EmberlinkError(code, `cannot ${task}: ${reason}`, { cause });
  }
}
