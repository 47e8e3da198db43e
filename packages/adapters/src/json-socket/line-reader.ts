import { MAX_INPUT_BYTES } from "@emberlink/media";
import { EmberlinkError, orUndefined } from "@emberlink/protocol";
import { type ParsedJson, parseJson } from "./parse-json.js";

export const MAX_LINE_BYTES = 1 << 20;
export const MAX_FRAME_BYTES = MAX_INPUT_BYTES;
/** If a line is too long, this many of its first bytes are searched for an alert's name. */
const MAX_HEAD_BYTES = 1024;
const NEWLINE = 0x0a;

export type Line = (ParsedJson & { readonly bytes?: Uint8Array }) | { readonly error: EmberlinkError };

/** Raw bytes that follow a line. */
interface Attachment {
  readonly line: ParsedJson;
  /** `undefined` if they are too many to keep. */
  readonly bytes: Uint8Array | undefined;
  missing: number;
}

/** How many raw bytes follow this line. Only a frame and a topic's value have any. */
function attachedTo(value: unknown): number {
  const { type, bytes } = (value ?? {}) as { type?: unknown; bytes?: number };
  return (type === "frame" || type === "publish") && Number.isSafeInteger(bytes) ? Math.max(0, bytes!) : 0;
}

/** Recovers an alert from a line that would otherwise be refused, so that bad data never loses an alert. */
function alertIn(text: string): ParsedJson | undefined {
  const line = orUndefined(() => parseJson(text));
  return (line?.value as { type?: unknown } | null | undefined)?.type === "alert" ? line : undefined;
}

/** Splits a stream into lines of JSON, in bounded memory. A bad line costs only itself. */
export class JsonLineReader {
  readonly #decoder = new TextDecoder("utf-8", { fatal: true });
  #parts: Uint8Array[] = [];
  #bytes = 0;
  #attachment: Attachment | undefined;

  *push(chunk: Uint8Array): Generator<Line> {
    for (let start = 0; start < chunk.length; ) {
      if (this.#attachment) {
        const part = chunk.subarray(start, start + this.#attachment.missing);
        start += part.length;
        yield* this.#attach(this.#attachment, part);
        continue;
      }
      const newline = chunk.indexOf(NEWLINE, start);
      const part = chunk.subarray(start, newline < 0 ? chunk.length : newline);
      const refused = this.#bytes > MAX_LINE_BYTES;
      this.#bytes += part.length;
      if (!refused) this.#parts.push(part);
      // This is reported at once, since the line may never end.
      if (this.#bytes > MAX_LINE_BYTES && !refused) {
        const head = Buffer.concat(this.#parts.splice(0), MAX_HEAD_BYTES).toString();
        const [fields] = head.split(/,\s*"data"\s*:/);
        yield alertIn(`${fields},"data":"[left out: over 1 MiB]"}`) ?? {
          error: new EmberlinkError("too_large", "the line is past the limit of 1 MiB"),
        };
      }
      if (newline < 0) return;
      yield* this.#endLine();
      start = newline + 1;
    }
  }

  /** Yields the last line, which needs no newline at the end of the stream. */
  *end(): Generator<Line> {
    yield* this.#endLine();
    const truncated = this.#attachment;
    this.#attachment = undefined;
    if (truncated?.bytes)
      yield {
        error: new EmberlinkError("bad_input", `the last frame or value lacks ${truncated.missing} of its bytes`),
      };
  }

  *#attach(attachment: Attachment, part: Uint8Array): Generator<Line> {
    const { line, bytes } = attachment;
    bytes?.set(part, bytes.length - attachment.missing);
    attachment.missing -= part.length;
    if (attachment.missing > 0) return;
    this.#attachment = undefined;
    if (bytes) yield { ...line, bytes };
  }

  *#endLine(): Generator<Line> {
    const bytes = Buffer.concat(this.#parts);
    [this.#parts, this.#bytes] = [[], 0];
    let line: Line | undefined;
    try {
      const text = this.#decoder.decode(bytes).trim();
      if (text) line = parseJson(text);
    } catch (cause) {
      const reason = cause instanceof SyntaxError ? `is not JSON (${cause.message})` : "is not UTF-8";
      line = alertIn(bytes.toString().trim()) ?? {
        error: new EmberlinkError("bad_input", `the line ${reason}; send one JSON object a line`, { cause }),
      };
    }
    if (!line) return;
    if ("value" in line && attachedTo(line.value) > 0) {
      const missing = attachedTo(line.value);
      const kept = missing <= MAX_FRAME_BYTES;
      this.#attachment = { line, bytes: kept ? Buffer.allocUnsafe(missing) : undefined, missing };
      // A frame that is too large is yielded at once without its bytes, to be refused. Its bytes are skipped.
      if (kept) return;
    }
    yield line;
  }
}
