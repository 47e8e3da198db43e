import type { LinkEvent } from "./types.js";

/** Works out the event's ages as it is read. Gives `undefined` if it has lost its point by then. */
export type Entry = (nowMs: number) => LinkEvent | undefined;

/** The last so many events of one kind, of which each reader gets each once, or else is told how many it missed. */
export class Journal {
  readonly #capacity: number;
  readonly #maxBytes: number;
  readonly #missed: (count: number) => LinkEvent;
  /** By serial, oldest first. */
  readonly #entries = new Map<
    number,
    { readonly entry: Entry; readonly bytes: number; readonly onDrop: (() => void) | undefined }
  >();
  #bytes = 0;
  #end = 0;

  constructor(capacity: number, maxBytes: number, missed: (count: number) => LinkEvent) {
    this.#capacity = capacity;
    this.#maxBytes = maxBytes;
    this.#missed = missed;
  }

  /** Give `bytes` for an event that may be large. `onDrop` is called when it has to make room. */
  add(entry: Entry, bytes: number = 0, onDrop?: () => void): void {
    this.#entries.set(this.#end++, { entry, bytes, onDrop });
    this.#bytes += bytes;
    while (this.#entries.size > this.#capacity || this.#bytes > this.#maxBytes) {
      const oldest = this.#entries.get(this.#start)!;
      this.#bytes -= oldest.bytes;
      this.#entries.delete(this.#start);
      oldest.onDrop?.();
    }
  }

  /** Gives the function that takes a new reader's next event, from the first ever, the first that is kept or the next. */
  reader(from: "first" | "kept" | "now"): Entry {
    let read = { first: 0, kept: this.#start, now: this.#end }[from];
    return (nowMs) => {
      const count = this.#start - read;
      if (count > 0) {
        read += count;
        return this.#missed(count);
      }
      while (read < this.#end) {
        const event = this.#entries.get(read++)!.entry(nowMs);
        if (event) return event;
      }
      return undefined;
    };
  }

  get #start(): number {
    return this.#end - this.#entries.size;
  }
}
