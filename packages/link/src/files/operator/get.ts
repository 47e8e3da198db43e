import { access, constants, realpath, stat } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { onDisk } from "../disk/disk-error.js";
import { splitFileName } from "../disk/names.js";
import { type Destination, PartialFile } from "../disk/partial-file.js";
import { type Exchange, type OpenExchange, receiveOneOf } from "../exchange/messages.js";
import { ProgressMeter } from "./progress-meter.js";
import { hasCode, resuming } from "./resuming.js";
import type { TransferOptions, TransferredFile } from "./types.js";

const OWNER_ONLY = 0o600;

/** `robot` only tells this transfer from one of the same name from another robot. */
export async function getFile(
  open: OpenExchange,
  { robot, name, local }: { robot: string | undefined; name: string; local: string },
  { signal, onProgress }: TransferOptions,
): Promise<TransferredFile> {
  splitFileName(name);
  const destination = await destinationAt(local);
  const source = `${robot ?? ""}:${name}`;
  let partial = await onDisk(`write ${local}`, () => PartialFile.resume(destination, source));
  const request = (): ReturnType<OpenExchange> =>
    open({ type: "get", name, offset: partial?.offset, version: partial?.original.version }, signal);
  const receive = async (exchange: Exchange): Promise<TransferredFile> => {
    const { size, version } = await receiveOneOf(exchange, "file");
    partial ??= await PartialFile.create(destination, { source, version, size });
    const progress = new ProgressMeter(size, onProgress);
    for (;;) {
      progress.note(partial.offset);
      const message = await receiveOneOf(exchange, "chunk", "end");
      if (message.type === "end") {
        await partial.commit(message.sha256, true, exchange.ended);
        return { size, sha256: message.sha256 };
      }
      await partial.append(message.data, exchange.ended);
    }
  };
  try {
    return await resuming(request, receive, signal);
  } catch (error) {
    if (hasCode(error, "file_changed", "too_large")) await partial?.discard();
    throw error;
  } finally {
    await partial?.close();
  }
}

/** Checks that a file can be put at `local`. A symbolic link there is the user's own, and is followed. */
export function destinationAt(local: string): Promise<Destination> {
  if (typeof local !== "string" || local === "" || local.includes("\0"))
    throw new EmberlinkError("bad_input", "the local file must be given as a path");
  return onDisk(`write ${local}`, async () => {
    const existing = await stat(local).catch(() => undefined);
    if (existing ? !existing.isFile() : local.endsWith("/"))
      throw new EmberlinkError("open_failed", `cannot write ${local}: it is not an ordinary file`);
    const path = existing ? await realpath(local) : resolve(local);
    await access(`${dirname(path)}/`, constants.W_OK);
    return { folder: dirname(path), base: basename(path), label: local, mode: OWNER_ONLY };
  });
}
