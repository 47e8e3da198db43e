// The fields of each recorded type that readers rely on. They check what is read, and supply the file's schemas.

import { PIXEL_FORMATS, withinFrameLimit } from "@emberlink/media";
import * as z from "zod/mini";
import type { PackedAges, RecordedEvent } from "./format.js";

const [text, number, flag] = [z.string(), z.number(), z.boolean()];
const measure = z.nullable(number);
const robot = { robot: text };
const aged = { ...robot, ageMs: number, ageMaxMs: number, monotonicMs: number };
const named = { ...aged, name: text };
const topic = { ...named, kind: text };
const pictureAge = {
  pictureAgeMs: measure,
  pictureAgeMaxMs: measure,
  strips: z.array(z.object({ top: number, height: number, ageMs: measure, ageMaxMs: measure })),
};
const path = z.object({
  name: text,
  backup: flag,
  state: text,
  rateKbps: measure,
  roundTripMs: measure,
  loss: measure,
  sentBytes: number,
  receivedBytes: number,
});

/** A field that the first release did not write is optional here, and `withLaterFields` supplies it. */
export const EVENT_SHAPES: Readonly<Record<RecordedEvent["type"], z.ZodMiniObject>> = {
  status: z.object({
    robot: z.nullable(text),
    link: text,
    camera: text,
    ...pictureAge,
    streams: z.array(z.object({ name: text, paused: flag, camera: text, ...pictureAge })),
    failsafes: z.optional(z.array(z.object({ name: text, reason: text }))),
    stateError: z.optional(z.nullable(text)),
    stranger: z.optional(z.nullable(text)),
    closeReason: z.optional(z.nullable(text)),
    otherVersion: z.optional(z.nullable(number)),
    paths: z.optional(z.array(path)),
    monotonicMs: number,
  }),
  alert: z.object({ ...named, id: text, raisedAt: z.optional(text), restored: z.optional(flag) }),
  acknowledged: z.object({ ...robot, id: text }),
  failsafe: z.object({ ...robot, name: text, reason: text }),
  telemetry: z.object(named),
  backfill: z.object({ ...named, uncertaintyMs: number }),
  command: z.object({ ...robot, id: text, name: text, ageMs: number, monotonicMs: number }),
  outcome: z.object({
    ...robot,
    id: text,
    of: text,
    outcome: text,
    name: z.optional(text),
    tag: z.optional(text),
    reason: z.optional(text),
  }),
  refusal: z.object({ ...named, id: z.nullable(text), reason: text }),
  controls: z.object({ ...robot, controls: z.array(z.object({ name: text, kind: text, label: text })) }),
  stop: z.object({ robot: z.nullable(text), id: text, confirmed: flag, vehicle: z.optional(text) }),
  release: z.object({ ...robot, stop: text }),
  request: z.object({ ...named, remainingMs: number }),
  miss: z.object({ ...named, budgetMs: number, stage: text }),
  message: z.object({ ...aged, id: text, tag: text }),
  stall: z.object(topic),
  resumed: z.object({ ...topic, silenceMs: number }),
  never_seen: z.object(topic),
  dropout: z.object({ ...aged, durationMs: number }),
  low_bandwidth: z.object({ ...aged, active: flag, reason: text }),
  backfill_dropped: z.object({ ...aged, count: number }),
  missed_alerts: z.object({ ...robot, count: number }),
  missed_events: z.object({ ...robot, of: text, count: number }),
  audit: z.object({
    time: text,
    user: z.nullable(text),
    robot: z.nullable(text),
    action: text,
    role: z.optional(text),
    address: z.optional(text),
    reason: z.optional(text),
    from: z.optional(text),
    id: z.optional(text),
    stop: z.optional(text),
    name: z.optional(z.nullable(text)),
    stream: z.optional(text),
    weight: z.optional(number),
    paused: z.optional(flag),
    monotonicMs: number,
  }),
  clash: z.object({ ...robot, active: flag, addresses: z.array(text) }),
  revoked: z.object(robot),
  warning: z.object({ code: text, message: text, robot: z.optional(text) }),
  receiver_dropout: z.object({ durationMs: number, ageMs: number }),
  skipped: z.object({ pictures: number, topics: z.optional(number), events: number, audit: z.optional(number) }),
  topic: z.object({ ...aged, topic: text, encoding: text, schemaName: z.optional(text), bytes: number }),
  topic_ended: z.object({ ...robot, topic: text }),
};

export const PICTURE_SHAPE: z.ZodMiniObject = z.object({
  ...robot,
  stream: text,
  width: z.int().check(z.minimum(1)),
  height: z.int().check(z.minimum(1)),
  pixelFormat: z.enum(PIXEL_FORMATS),
  codec: text,
  thermalUnits: text,
  depth: z.optional(flag),
  stamp: z.optional(z.nullable(z.object({ sec: number, nanosec: number }))),
  frameId: z.optional(z.nullable(text)),
  ...pictureAge,
  stripHeight: z.optional(z.int().check(z.minimum(1))),
  keyframe: z.optional(flag),
  monotonicMs: number,
});

/** Returns `false` also for a type from a later version, so that readers skip it. */
export function isRecordedEvent(value: unknown): value is RecordedEvent {
  const type = (value as Partial<RecordedEvent> | null | undefined)?.type;
  return typeof type === "string" && Object.hasOwn(EVENT_SHAPES, type) && EVENT_SHAPES[type].safeParse(value).success;
}

/** Adds the fields that an event from an earlier release lacks. `wallMs` is when it was recorded. */
export function withLaterFields(event: RecordedEvent, wallMs: number): RecordedEvent {
  if (event.type === "status") {
    const { failsafes = [], stateError = null, stranger = null, otherVersion = null, closeReason = null } = event;
    const streams = event.streams.map((stream) => ({
      ...stream,
      limit: stream.limit ?? null,
      delivery: stream.delivery ?? null,
    }));
    return { ...event, failsafes, stateError, stranger, otherVersion, closeReason, streams, paths: event.paths ?? [] };
  }
  if (event.type === "skipped") return { ...event, topics: event.topics ?? 0 };
  if (event.type !== "alert" || event.raisedAt !== undefined) return event;
  return { ...event, raisedAt: new Date(wallMs - event.ageMs).toJSON() ?? "" };
}

export function isPictureAges(value: unknown): value is PackedAges {
  return PICTURE_SHAPE.safeParse(value).success && withinFrameLimit(value as PackedAges);
}
