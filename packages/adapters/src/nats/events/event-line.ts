import { jsonLine } from "../../output/json-line.js";

/** An event's JSON line as it is published. Its ages must be those of now. One that has its own `time` keeps it. */
export function eventLine(event: { readonly type: string; readonly time?: string }, receiver: string): string {
  return jsonLine(Object.assign({}, event, { time: event.time ?? new Date().toISOString(), receiver }));
}
