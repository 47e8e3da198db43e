import { onDisk } from "../disk/disk-error.js";
import { destinationAt } from "../disk/local-file.js";
import { splitFileName } from "../disk/names.js";
import { PartialFile } from "../disk/partial-file.js";
import { type Exchange, type OpenExchange, receiveOneOf } from "../exchange/messages.js";
import { ProgressMeter } from "./progress-meter.js";
import { hasCode, resuming } from "./resuming.js";
import type { TransferOptions, TransferredFile } from "./types.js";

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
