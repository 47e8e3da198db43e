/**
 * Matches control characters and lone surrogates, which UTF-8 maps to one and the same character. It also matches two
 * things that would let different names share a series: a backslash that looks like the start of an escape, and the
 * comma before another label's name, since prom-client keys a series by text such as `robot:NAME,stream:NAME`.
 */
const ESCAPED = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]|\\(?=u[\da-f]{4})|,(?=robot:|stream:|topic:)/gu;

/** A name as a label's value. Names that differ give values that differ, and an ordinary name stays as it is. */
export function labelOf(name: string): string {
  return name.replace(ESCAPED, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
