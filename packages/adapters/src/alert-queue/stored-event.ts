// The events that can wait in a queue, and their form on disk.

import { createHash, randomBytes } from "node:crypto";
import {
  type AcknowledgedEvent,
  type AlertEvent,
  type AuditEvent,
  monotonicMs,
  timeSince,
  timestamp,
  timestampAt,
} from "@emberlink/link";
import * as z from "zod/mini";

const KEY_BYTES = 16;

/** `time` is when it was acknowledged, in ISO 8601. */
export type Acknowledgement = AcknowledgedEvent & { readonly time: string };
export type DurableEvent = AlertEvent | Acknowledgement | AuditEvent;
export type AlertIdentity = Pick<AlertEvent, "robot" | "id">;

export const storedEvent = z.union([
  z.object({
    alert: z.object({
      robot: z.string(),
      id: z.string(),
      name: z.string(),
      data: z.unknown(),
      raisedAt: z.string(),
      restored: z.optional(z.literal(true)),
    }),
    /** The best estimate of when it was made. It may have been made up to `doubtMs` earlier. */
    made: timestamp,
    doubtMs: z.number(),
  }),
  z.object({
    /** It has no ages, so it is passed on as it is. */
    event: z.looseObject({ type: z.enum(["acknowledged", "audit"]), robot: z.nullable(z.string()) }),
    made: timestamp,
  }),
]);
export type StoredEvent = z.output<typeof storedEvent>;

export function storedFormOf(event: DurableEvent): StoredEvent {
  if (event.type !== "alert") return { event: { ...event }, made: timestampAt(0) };
  const { robot, id, name, data, raisedAt, restored, ageMs, ageMaxMs } = event;
  const alert = { robot, id, name, data, raisedAt, ...(restored && { restored }) };
  return { alert, made: timestampAt(ageMs + monotonicMs() - event.monotonicMs), doubtMs: ageMaxMs - ageMs };
}

/** An alert has its ages as of now. */
export function eventOf(stored: StoredEvent): DurableEvent {
  if ("event" in stored) return stored.event as unknown as DurableEvent;
  const ageMs = ageMsOf(stored);
  const ages = { ageMs, ageMaxMs: ageMs + stored.doubtMs, monotonicMs: Math.floor(monotonicMs()) };
  return { type: "alert", ...stored.alert, ...ages };
}

export function ageMsOf({ made }: StoredEvent): number {
  return Math.round(timeSince(made).elapsedMs);
}

/** Only an alert can be given twice, so any other event gets a key of its own. */
export function keyOf(event: DurableEvent): string {
  return event.type === "alert" ? keyOfAlert(event) : randomBytes(KEY_BYTES).toString("hex");
}

export function keyOfAlert({ robot, id }: AlertIdentity): string {
  return createHash("sha256").update(`${id} ${robot}`).digest().toString("hex", 0, KEY_BYTES);
}

/** Events of one kind compete for room with each other first. */
export function kindOf(stored: StoredEvent): string {
  if ("alert" in stored) return JSON.stringify([stored.alert.robot, stored.alert.name]);
  const { type, robot, action } = stored.event;
  return JSON.stringify([robot, type, action]);
}
