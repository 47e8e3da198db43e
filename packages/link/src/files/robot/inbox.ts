// Stores the files that the operator puts.

import { lstat, opendir, rm } from "node:fs/promises";
import { EmberlinkError } from "@emberlink/protocol";
import { onDisk } from "../disk/disk-error.js";
import { FileHash } from "../disk/file-hash.js";
import { PARTIAL_PREFIX, splitFileName } from "../disk/names.js";
import { type Destination, fileExists, PartialFile } from "../disk/partial-file.js";
import { checkSize, fileChanged } from "../disk/source-file.js";
import { type Exchange, type MessageOf, PUT_WINDOW_BYTES, receiveOneOf } from "../exchange/messages.js";
import { inFolder, withFile } from "./confined-folder.js";

/** The robot's own programs may run as other users, so the umask decides. */
const MODE = 0o666;
/** Progress is reported after this time or this many bytes, whichever comes first. */
const PROGRESS_STEP = { ms: 250, bytes: PUT_WINDOW_BYTES / 8 } as const;
const ABANDONED_AFTER_MS = 7 * 86_400_000;

export function servePut(inbox: string, request: MessageOf<"put">, exchange: Exchange): Promise<void> {
  const { folders, base } = splitFileName(request.name);
  const label = `"${request.name}" in the robot's inbox`;
  checkSize(request.size, label);
  const store = async (folder: string): Promise<void> => {
    const destination = { folder, base, label, mode: MODE };
    const existing = await lstat(`${folder}/${base}`).catch(() => undefined);
    if (existing && !existing.isFile())
      throw new EmberlinkError("file_exists", `${label} exists and is not an ordinary file; choose another name`);
    if (!existing || request.replace) await receive(destination, request, exchange);
    else if (existing.size !== request.size || !(await isSame(destination, request.size, exchange)))
      throw fileExists(label);
    exchange.send({ type: "stored" });
  };
  return onDisk(`write ${label}`, () => inFolder(inbox, folders, "create", store));
}

async function receive(destination: Destination, request: MessageOf<"put">, exchange: Exchange): Promise<void> {
  const { size, version, source = "", replace = false } = request;
  await removeAbandoned(destination.folder);
  const partial =
    (await PartialFile.resume(destination, source)) ??
    (await PartialFile.create(destination, { source, version, size }));
  try {
    if (partial.original.version !== version || partial.original.size !== size)
      throw fileChanged(`the original of ${destination.label}`);
    let reported = { offset: Number.NEGATIVE_INFINITY, atMs: 0 };
    for (;;) {
      const [{ offset }, atMs] = [partial, performance.now()];
      if (
        offset === size ||
        offset - reported.offset >= PROGRESS_STEP.bytes ||
        atMs - reported.atMs >= PROGRESS_STEP.ms
      ) {
        exchange.send({ type: "progress", offset });
        reported = { offset, atMs };
      }
      const message = await receiveOneOf(exchange, "chunk", "end");
      if (message.type === "end") return await partial.commit(message.sha256, replace, exchange.ended);
      await partial.append(message.data, exchange.ended);
    }
  } catch (error) {
    // A robot needs its disk, so only a transfer that was interrupted keeps its room.
    if (error !== exchange.ended.reason) await partial.discard();
    throw error;
  } finally {
    await partial.close();
  }
}

/** A put may be repeated because its `stored` was lost. So a file that is there with the same content is no refusal. */
function isSame({ folder, base }: Destination, size: number, exchange: Exchange): Promise<boolean> {
  return withFile(folder, base, async (file) => {
    exchange.send({ type: "progress", offset: size });
    const own = await new FileHash(file, size, size).digest(exchange.ended);
    return own === (await receiveOneOf(exchange, "end")).sha256;
  });
}

async function removeAbandoned(folder: string): Promise<void> {
  // The inbox need not be readable.
  for await (const { name } of await opendir(folder).catch(() => [])) {
    const stem =
      name.startsWith(PARTIAL_PREFIX) && name.endsWith(".part") && `${folder}/${name.slice(0, -".part".length)}`;
    const stats = stem && (await lstat(`${stem}.part`).catch(() => undefined));
    if (!stats || Date.now() - stats.mtimeMs < ABANDONED_AFTER_MS) continue;
    for (const ending of [".part", ".json"]) await rm(stem + ending).catch(() => {});
  }
}
