import { writeFile } from "node:fs";
import { promisify } from "node:util";
import { printable } from "./text.js";

const STDERR = 2;
const MAX_WAITING_MESSAGES = 1024;
const FRAME_INTERVAL_MS = 50;
/** Long lines are cut by the terminal while the view is drawn, so that it has as many rows as lines. */
const WRAP = { off: "\x1b[?7l", on: "\x1b[?7h" } as const;
const CLEAR = { toLineEnd: "\x1b[K", below: "\x1b[J", screen: "\x1b[H\x1b[J" } as const;

/** Gives the lines of the live view, for a terminal of this size. */
export type View = (columns: number, rows: number) => readonly string[];

/**
 * What the user sees on standard error: a log of messages and, in a terminal, a live view under it. A slow terminal or
 * reader gets fewer views, and never holds up the link.
 */
export class Display {
  /** There is a terminal to draw on. */
  readonly live: boolean;
  #view: View | undefined;
  #messages: string[] = [];
  #dropped = 0;
  #drawnRows = 0;
  #drawnColumns = 0;
  #stale = false;
  #writing: Promise<void> | undefined;

  constructor({ plain = false }: { plain?: boolean } = {}) {
    this.live = !plain && process.stderr.isTTY === true && process.env.TERM !== "dumb";
  }

  log(message: string): void {
    const time = new Date().toTimeString().slice(0, 8);
    if (this.#messages.length < MAX_WAITING_MESSAGES) this.#messages.push(`${time} ${printable(message)}`);
    else this.#dropped += 1;
    this.refresh();
  }

  show(view: View): void {
    if (this.live) this.#view = view;
  }

  /** The view has changed. */
  refresh(): void {
    this.#stale = true;
    this.#writing ??= this.#writeWhileStale();
  }

  /** Takes the view away, since a picture left on screen would stop ageing. */
  async close(): Promise<void> {
    this.#view = undefined;
    this.refresh();
    await Promise.race([this.#writing, new Promise((resolve) => setTimeout(resolve, 500).unref())]);
  }

  async #writeWhileStale(): Promise<void> {
    while (this.#stale) {
      this.#stale = false;
      await this.#write(this.#compose());
      if (this.#view) await new Promise((resolve) => setTimeout(resolve, FRAME_INTERVAL_MS));
    }
    this.#writing = undefined;
  }

  #compose(): string {
    if (this.#dropped > 0) this.#messages.push(`(and ${this.#dropped} messages that came too fast to show)`);
    const messages = this.#messages;
    [this.#messages, this.#dropped] = [[], 0];
    if (!this.live) return messages.map((message) => `${message}\n`).join("");

    const [columns, rows] = [process.stderr.columns || 80, process.stderr.rows || 24];
    const lines = this.#view?.(columns, rows - 1).slice(0, rows - 1) ?? [];
    const back = this.#backToTop(columns);
    [this.#drawnRows, this.#drawnColumns] = [lines.length, columns];
    const rowsOf = (texts: readonly string[]): string => texts.map((text) => `${text}${CLEAR.toLineEnd}\n`).join("");
    return `${back}${rowsOf(messages)}${WRAP.off}${rowsOf(lines)}${WRAP.on}${CLEAR.below}`;
  }

  #backToTop(columns: number): string {
    if (this.#drawnRows === 0) return "";
    // A terminal that has shrunk has folded the old view into more rows, where its ages would stand frozen.
    return columns < this.#drawnColumns ? CLEAR.screen : `\r\x1b[${this.#drawnRows}A`;
  }

  /** Node writes to a terminal synchronously, so that goes through the thread pool instead. */
  async #write(text: string): Promise<void> {
    if (text === "") return;
    if (process.stderr.isTTY) await promisify(writeFile)(STDERR, text).catch(() => {});
    else await new Promise((resolve) => process.stderr.write(text, resolve));
  }
}
