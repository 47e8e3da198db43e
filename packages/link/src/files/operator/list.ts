import { EmberlinkError } from "@emberlink/protocol";
import { splitName } from "../disk/names.js";
import { type Exchange, MAX_ENTRIES, type OpenExchange, receiveOneOf } from "../exchange/messages.js";
import { resuming } from "./resuming.js";
import type { FileEntry, FileList } from "./types.js";

export async function listFiles(open: OpenExchange, folder: string, signal?: AbortSignal): Promise<FileList> {
  splitName(folder);
  return resuming(() => open({ type: "list", folder }, signal), receiveList, signal);
}

async function receiveList(exchange: Exchange): Promise<FileList> {
  const entries: FileEntry[] = [];
  for (;;) {
    const message = await receiveOneOf(exchange, "entries", "listed");
    if (message.type === "listed")
      return { entries: entries.sort((a, b) => (a.name < b.name ? -1 : 1)), truncated: message.truncated };
    if (entries.push(...message.entries) > MAX_ENTRIES)
      throw new EmberlinkError("too_large", `the robot listed more than the limit of ${MAX_ENTRIES} entries`);
  }
}
