import type { AcknowledgedEvent } from "@emberlink/link";
import { MAX_NAME_BYTES } from "@emberlink/protocol";
import type { JsMsg } from "@nats-io/jetstream";
import * as z from "zod/mini";
import { readJson } from "../broker/json.js";
import { eventSubject } from "../broker/subjects.js";
import type { SharedAlert } from "../cluster.js";

/** No alert of a robot is this long, even with every character escaped. */
const MAX_MESSAGE_BYTES = 8192;
/** A robot's data is too short to be deeper. Much deeper data could overflow the stack of whatever prints the alert. */
const MAX_DEPTH = 512;
/** Longer than any host name. */
const MAX_RECEIVER_NAME = 255;

const name = z.string().check(z.refine((text) => text !== "" && Buffer.byteLength(text) <= MAX_NAME_BYTES));
const identity = { robot: name, id: z.string().check(z.regex(/^[0-9a-f]{16}-\d{1,15}$/)) };
const age = z.number().check(z.gte(0), z.lte(Number.MAX_SAFE_INTEGER));

const schema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("acknowledged"), ...identity }),
  z.object({
    type: z.literal("alert"),
    ...identity,
    name,
    data: z.unknown().check(z.refine((data) => isShallow(data, MAX_DEPTH))),
    raisedAt: z.iso.datetime(),
    ageMs: age,
    ageMaxMs: age,
    time: z.iso.datetime(),
    receiver: z.string().check(z.maxLength(MAX_RECEIVER_NAME)),
  }),
]);

export type StreamEvent = Omit<SharedAlert, "monotonicMs"> | AcknowledgedEvent;

/**
 * Returns `undefined` unless the message is an alert or an acknowledgement, on its own robot's subject. An alert's ages
 * are as of `wallMs`, and never less than when it was published.
 */
export function readStreamMessage(
  message: Pick<JsMsg, "subject" | "data" | "json">,
  wallMs: number,
): StreamEvent | undefined {
  const event = message.data.length <= MAX_MESSAGE_BYTES ? readJson(message, schema) : undefined;
  // Permissions are by subject, so the body must not speak for another robot.
  if (!event || message.subject !== eventSubject(event.robot, event.type)) return undefined;
  if (event.type === "acknowledged") return event;
  const { time, ageMs, ageMaxMs, ...alert } = event;
  const sinceMs = Math.max(0, wallMs - Date.parse(time));
  return { ...alert, ageMs: ageMs + sinceMs, ageMaxMs: Math.max(ageMs, ageMaxMs) + sinceMs };
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((each) => isShallow(each, depth - 1));
}
