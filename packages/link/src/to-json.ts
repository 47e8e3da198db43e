import { EmberlinkError } from "@emberlink/protocol";

export function toJson(value: unknown, what: string): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(value);
  } catch (cause) {
    throw new EmberlinkError("bad_input", `${what} cannot be written as JSON: ${(cause as Error).message}`, { cause });
  }
  if (json === undefined) throw new EmberlinkError("bad_input", `${what} must be a JSON value, not ${typeof value}`);
  return json;
}
