import { EmberlinkError } from "@emberlink/protocol";
import { MTU_BYTES } from "./preset.js";

/** Reads mahimahi's format: each line is a millisecond at which 1,500 bytes may pass. `origin` is for messages. */
export function parseTrace(text: string, origin: string): number[] {
  const slotsMs: number[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const word = line.trim();
    if (word === "" || word.startsWith("#")) continue;
    const previousMs = slotsMs.at(-1) ?? 0;
    const where = `${origin}, line ${index + 1}`;
    if (!/^\d{1,12}$/.test(word)) {
      const shown = JSON.stringify(word.slice(0, 40));
      throw new EmberlinkError("bad_option", `${where}: a trace has one whole millisecond a line, not ${shown}`);
    }
    if (Number(word) < previousMs) {
      throw new EmberlinkError("bad_option", `${where}: times must not fall, but ${word} follows ${previousMs}`);
    }
    slotsMs.push(Number(word));
  }
  if (!slotsMs.at(-1)) {
    throw new EmberlinkError("bad_option", `${origin}: a trace needs a time above 0, as it repeats after its last`);
  }
  return slotsMs;
}

export function meanTraceKbps(slotsMs: readonly number[]): number {
  return (slotsMs.length * MTU_BYTES * 8) / slotsMs.at(-1)!;
}

/** No preset starts with a bare number, and every trace does. */
export function looksLikeTrace(text: string): boolean {
  return /^[ \t]*\d+[ \t]*$/.test(/^[ \t]*[^#\s].*$/m.exec(text)?.[0] ?? "");
}
