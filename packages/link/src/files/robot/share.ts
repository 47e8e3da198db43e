// Answers the operator's requests for the shared folder.

import { lstat, opendir } from "node:fs/promises";
import { EmberlinkError } from "@emberlink/protocol";
import { onDisk } from "../disk/disk-error.js";
import { isPartial, splitFileName, splitName } from "../disk/names.js";
import { fileChanged, SourceFile } from "../disk/source-file.js";
import { MAX_ENTRIES, type MessageOf } from "../exchange/messages.js";
import type { StreamExchange } from "../exchange/stream-exchange.js";
import { inFolder, kindOf, withFile } from "./confined-folder.js";

/** This many fit one message, even with the longest names and every character escaped. */
const ENTRIES_PER_MESSAGE = 32;

export function serveList(share: string, { folder = "" }: MessageOf<"list">, exchange: StreamExchange): Promise<void> {
  const folders = splitName(folder);
  const list = async (path: string): Promise<void> => {
    const entries: MessageOf<"entries">["entries"] = [];
    let count = 0;
    for await (const { name } of await opendir(path)) {
      exchange.ended.throwIfAborted();
      // An entry may be gone by now, or have a name that is not UTF-8.
      const stats = isPartial(name) ? undefined : await lstat(`${path}/${name}`).catch(() => undefined);
      const type = stats && kindOf(stats);
      if (type !== "file" && type !== "folder") continue;
      if (++count > MAX_ENTRIES) break;
      entries.push({
        name,
        type,
        size: type === "file" ? stats!.size : null,
        modifiedAtMs: Math.floor(stats!.mtimeMs),
      });
      if (entries.length === ENTRIES_PER_MESSAGE)
        await exchange.sendPaced({ type: "entries", entries: entries.splice(0) });
    }
    if (entries.length > 0) exchange.send({ type: "entries", entries });
    exchange.send({ type: "listed", truncated: count > MAX_ENTRIES });
  };
  const label = folders.length > 0 ? `"${folder}" in the robot's shared folder` : "the robot's shared folder";
  return onDisk(`list ${label}`, () => inFolder(share, folders, "refuse", list));
}

export function serveGet(share: string, request: MessageOf<"get">, exchange: StreamExchange): Promise<void> {
  const { folders, base } = splitFileName(request.name);
  const label = `"${request.name}" in the robot's shared folder`;
  const send = async (source: SourceFile): Promise<void> => {
    const { size, version } = source;
    const { offset = 0, version: expected = version } = request;
    if (expected !== version) throw fileChanged(label);
    if (offset > size) throw new EmberlinkError("bad_input", `the offset is past the ${size} bytes of ${label}`);
    exchange.send({ type: "file", size, version });
    const sha256 = await source.read(offset, (data) => exchange.sendPaced({ type: "chunk", data }), exchange.ended);
    exchange.send({ type: "end", sha256 });
  };
  return onDisk(`read ${label}`, () =>
    inFolder(share, folders, "refuse", (folder) =>
      withFile(folder, base, async (file) => send(await SourceFile.of(file, label))),
    ),
  );
}
