import { EmberlinkError } from "@emberlink/protocol";
import { describePath, plainJson, toPlain } from "./json/plain-value.js";

/** Throws a "bad_input" error that names the part which JSON cannot hold, and what to use. */
export function toJson(value: unknown, subject: string): string {
  const json: string | undefined =
    plainJson(value) ??
    JSON.stringify(
      toPlain(value, ({ path, what, remedy }) => {
        const part = path.length > 0 ? `${describePath(path)} in ${subject}` : subject;
        throw new EmberlinkError("bad_input", `${part} cannot be written as JSON: it is ${what}; ${remedy}`);
      }),
    );
  if (json === undefined) throw new EmberlinkError("bad_input", `${subject} must be a JSON value, not undefined`);
  return json;
}
