// On a byte stream, each message is a kind in one byte, a length in three, and then JSON or a chunk's data.

import { EmberlinkError, orUndefined } from "@emberlink/protocol";
import { MAX_CHUNK_BYTES, type Message, parseMessage } from "./messages.js";

const HEAD_BYTES = 4;
const KIND = { json: 0, chunk: 1 } as const;

export function frameMessage(message: Message): Uint8Array {
  const body = message.type === "chunk" ? message.data : Buffer.from(JSON.stringify(message));
  if (body.length > MAX_CHUNK_BYTES) throw tooLarge();
  const head = Buffer.of(message.type === "chunk" ? KIND.chunk : KIND.json, 0, 0, 0);
  head.writeUIntBE(body.length, 1, HEAD_BYTES - 1);
  return Buffer.concat([head, body]);
}

/** Takes messages from a stream, and reads no further than the next one needs. */
export class MessageReader {
  readonly #read: () => Uint8Array | undefined;
  #parts: Uint8Array[] = [];
  #heldBytes = 0;
  #head: Buffer | undefined;

  constructor(read: () => Uint8Array | undefined) {
    this.#read = read;
  }

  /** Returns `undefined` until a message is whole. Throws an `EmberlinkError` if it is malformed. */
  next(): Message | undefined {
    this.#head ??= this.#take(HEAD_BYTES);
    if (!this.#head) return undefined;
    const [kind, length] = [this.#head[0], this.#head.readUIntBE(1, HEAD_BYTES - 1)];
    if (length > MAX_CHUNK_BYTES) throw tooLarge();
    const data = this.#take(length);
    if (!data) return undefined;
    this.#head = undefined;
    if (kind === KIND.chunk && length > 0) return { type: "chunk", data };
    return parseMessage(kind === KIND.json ? orUndefined(() => JSON.parse(data.toString())) : undefined);
  }

  #take(count: number): Buffer | undefined {
    while (this.#heldBytes < count) {
      const part = this.#read();
      if (!part) return undefined;
      this.#parts.push(part);
      this.#heldBytes += part.length;
    }
    const held = Buffer.concat(this.#parts);
    this.#parts = [held.subarray(count)];
    this.#heldBytes -= count;
    return held.subarray(0, count);
  }
}

function tooLarge(): EmberlinkError {
  return new EmberlinkError("too_large", `a transfer's message is past the limit of ${MAX_CHUNK_BYTES} bytes`);
}
