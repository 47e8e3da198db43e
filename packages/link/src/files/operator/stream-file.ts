import { createHash } from "node:crypto";
import { EmberlinkError } from "@emberlink/protocol";
import { splitFileName } from "../disk/names.js";
import { type Exchange, type MessageOf, type OpenExchange, receiveOneOf } from "../exchange/messages.js";
import { ProgressMeter } from "./progress-meter.js";
import { resuming } from "./resuming.js";
import type { TransferOptions, WriteChunk } from "./types.js";

/**
 * Passes a shared file to `write` in order, and resumes after outages. The last bytes are held back until the hash is
 * right, so a reader that has all `size` bytes has a true copy. An empty file is one empty chunk.
 */
export async function streamFile(
  open: OpenExchange,
  name: string,
  write: WriteChunk,
  { signal, onProgress }: TransferOptions,
): Promise<void> {
  splitFileName(name);
  const hash = createHash("sha256");
  let original: MessageOf<"file"> | undefined;
  let offset = 0;
  let last: Uint8Array = new Uint8Array();
  const receive = async (exchange: Exchange): Promise<string> => {
    const file = await receiveOneOf(exchange, "file");
    original ??= file;
    const progress = new ProgressMeter(original.size, onProgress);
    for (;;) {
      progress.note(offset);
      const message = await receiveOneOf(exchange, "chunk", "end");
      if (message.type === "end") return message.sha256;
      const { data } = message;
      offset += data.length;
      if (offset > original.size) throw new EmberlinkError("bad_input", "a transfer had more bytes than its size");
      hash.update(data);
      if (offset < original.size) await write(data, original.size);
      else if (data.length > 0) last = data;
    }
  };
  const request = () => open({ type: "get", name, offset, version: original?.version }, signal);
  const sha256 = await resuming(request, receive, signal);
  if (offset < original!.size || hash.digest("hex") !== sha256)
    throw new EmberlinkError("file_changed", `the copy of "${name}" does not have the original's hash; try again`);
  await write(last, offset);
}
