import { EmberlinkError } from "../error.js";
import { utf8 } from "./bytes.js";
import { MAX_JSON_BYTES, MAX_NAME_BYTES } from "./constants.js";

export function checkName(
  name: string,
  what: string,
  label: "name" | "tag" = "name",
  maxBytes: number = MAX_NAME_BYTES,
): void {
  const bytes = typeof name === "string" ? utf8(name).length : 0;
  if (bytes === 0)
    throw new EmberlinkError("bad_input", `${what} needs a ${label}, which is a string that is not empty`);
  if (/\p{Surrogate}/u.test(name))
    throw new EmberlinkError("bad_input", `the ${label} of ${what} holds half a character, which UTF-8 cannot carry`);
  if (bytes > maxBytes) {
    throw new EmberlinkError("too_large", `the ${label} of ${what} has ${bytes} bytes; the limit is ${maxBytes}`);
  }
}

/** Throws an `EmberlinkError` unless the name is valid and the record would fit in one packet. */
export function checkNamedValue(name: string, json: string, what: string): void {
  checkName(name, what);
  const bytes = utf8(json).length;
  if (bytes <= MAX_JSON_BYTES) return;
  const [has, most] = [bytes, MAX_JSON_BYTES].map((count) => count.toLocaleString("en"));
  throw new EmberlinkError("too_large", `${what} has ${has} bytes of JSON; the limit is ${most}`);
}
