import { isSection } from "@emberlink/config";
import { EmberlinkError, MAX_NAME_BYTES } from "@emberlink/protocol";
import { type Request, validName } from "../../json-socket/client-connection.js";
import { parseJson } from "../../json-socket/parse-json.js";
import { EVENT_ROOT, PEER_ROOT, REQUEST_ROOT, robotOf } from "../broker/subjects.js";

/** Returns `null` for all robots. Throws an `EmberlinkError` if the token names none. */
export function readRobot(token: string): string | null {
  const robot = robotOf(token);
  if (robot === null || validName(robot) !== undefined) return robot as string | null;
  const form = `of up to ${MAX_NAME_BYTES} bytes, with %XX in capitals for each byte but letters, digits, _ and -`;
  throw new EmberlinkError("unknown_robot", `the subject must have a robot's name ${form}`);
}

/** Returns the request as a line of the receiver's socket. Throws an `EmberlinkError`. */
export function readBody(text: string, subject: { readonly type: string; readonly robot: string }): Request {
  const body = text.trim() === "" ? {} : parseOrRefuse(text);
  // Permissions see only the subject, so the body must not say anything else.
  for (const [field, value] of Object.entries(subject)) {
    if (field in body && body[field] !== value)
      throw new EmberlinkError("bad_input", `"${field}" is given by the subject, which says ${JSON.stringify(value)}`);
  }
  if ("madeAtMs" in body)
    throw new EmberlinkError("bad_input", `hosts share no clock, so give "stamp" and "afterMs" in place of "madeAtMs"`);
  return { ...body, ...subject };
}

/** A client chooses its reply subject, and must not use that to publish with the receiver's permissions. */
export function isReplySubject(subject: string | undefined): subject is string {
  const [root = ""] = subject?.split(".") ?? [];
  return root !== "" && !root.startsWith("$") && ![EVENT_ROOT, REQUEST_ROOT, PEER_ROOT].includes(root);
}

function parseOrRefuse(text: string): Request {
  try {
    const { value } = parseJson(text);
    if (isSection(value)) return value;
  } catch {
    // The error below says all that the sender needs.
  }
  throw new EmberlinkError("bad_input", "a request must be a JSON object");
}
