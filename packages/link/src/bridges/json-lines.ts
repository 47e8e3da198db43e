import { EmberlinkError } from "@emberlink/protocol";

export const MAX_LINE_BYTES = 1 << 20;
const NEWLINE = 0x0a;

/** JSON escapes only the controls below the space. These others also move a terminal, or end a line for some readers. */
const UNSAFE = /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export function jsonLine(value: object): string {
  return `${JSON.stringify(value).replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
}

export type Line = { readonly value: unknown } | { readonly error: EmberlinkError };

/** Splits a stream into lines of JSON, in bounded memory. A bad line costs only itself. */
export class JsonLineReader {
  readonly #decoder = new TextDecoder("utf-8", { fatal: true });
  #parts: Uint8Array[] = [];
  #bytes = 0;

  *push(chunk: Uint8Array): Generator<Line> {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const part = chunk.subarray(start, newline < 0 ? chunk.length : newline);
      const refused = this.#bytes > MAX_LINE_BYTES;
      this.#bytes += part.length;
      if (this.#bytes <= MAX_LINE_BYTES) this.#parts.push(part);
      else this.#parts = [];
      // Said as soon as it is known, since the line may never end.
      if (this.#bytes > MAX_LINE_BYTES && !refused)
        yield { error: new EmberlinkError("too_large", "the line is past the limit of 1 MiB") };
      if (newline < 0) return;
      yield* this.end();
      start = newline + 1;
    }
  }

  /** Gives the line so far, which at the end of the stream needs no newline. */
  *end(): Generator<Line> {
    const bytes = Buffer.concat(this.#parts);
    [this.#parts, this.#bytes] = [[], 0];
    let line: Line | undefined;
    try {
      const text = this.#decoder.decode(bytes).trim();
      if (text) line = { value: JSON.parse(text) };
    } catch (cause) {
      const reason = cause instanceof SyntaxError ? `is not JSON (${cause.message})` : "is not UTF-8";
      line = { error: new EmberlinkError("bad_input", `the line ${reason}; send one JSON object a line`, { cause }) };
    }
    if (line) yield line;
  }
}
