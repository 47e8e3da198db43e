/** Matches control characters, the marks that reorder or break a line, and lone surrogates, which UTF-8 cannot encode. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Surrogate}]/gu;
export const MAX_CHOICES = 100;

/** Makes text from a robot or a user safe to show, by spelling out what a terminal would act on. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function duration(ms: number): string {
  if (ms < 10_000) return `${Math.round(ms)} ms`;
  return ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
}

/** JSON with less punctuation, so that more of it fits on a line. */
export function brief(value: unknown): string {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return JSON.stringify(value);
  return Object.entries(value)
    .map(([key, field]) => `${key}=${JSON.stringify(field)}`)
    .join(" ");
}

/** Three digits are enough to read, and a whole number keeps all of its own. */
export function figure(value: number): string {
  return value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 });
}

export function byteCount(bytes: number): string {
  if (bytes < 1e3) return `${Math.round(bytes)} B`;
  const [size, unit] = bytes < 1e6 ? [1e3, "kB"] : bytes < 1e9 ? [1e6, "MB"] : [1e9, "GB"];
  return `${figure(bytes / size)} ${unit}`;
}

/** Lists names for an error that offers them as choices. */
export function choices(names: Iterable<string>): string {
  const sorted = [...new Set(names)].sort().map((name) => JSON.stringify(name));
  return sorted.slice(0, MAX_CHOICES).join(", ") + (sorted.length > MAX_CHOICES ? " and more" : "");
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
