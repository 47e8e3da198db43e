// The protocol's events in the shapes that a receiver's users see. `nowMs` is on the endpoint's clock.

import {
  ANY_ROBOT,
  type Finding,
  type Moment,
  type OperatorChannelEvent,
  type OperatorEvent,
  uncertaintyOf,
} from "@emberlink/protocol";
import { describeAge, describeMessage, describeMessageOutcome } from "../events/describe.js";
import type { BackfillEvent, FindingEvent, LinkEvent, PastEvent, RequestEvent, TelemetryEvent } from "./events.js";

/** An event of the command, request or message channel. */
export type ChannelEvent = Exclude<
  OperatorChannelEvent,
  { type: "controls" | "notice" | "notices_dropped" | "misses_dropped" }
>;
export type OperatorEventOf<Type> = Extract<OperatorEvent, { type: Type }>;

/** Returns `undefined` once it is too late to answer. */
export function describeRequest(request: OperatorEventOf<"request">, nowMs: number): RequestEvent | undefined {
  const { robot, id, name, value, made, answerByMs } = request;
  const remainingMs = Math.floor(answerByMs - nowMs);
  if (remainingMs <= 0) return undefined;
  return { type: "request", robot, id, name, data: value, remainingMs, ...describeAge(made, nowMs) };
}

export function describeChannelEvent(event: ChannelEvent, nowMs: number): LinkEvent | undefined {
  const { robot } = event;
  switch (event.type) {
    case "request":
      return describeRequest(event, nowMs);
    case "miss": {
      const { type, id, name, budgetMs, stage, spentMs, made } = event;
      return { type, robot, id, name, budgetMs, stage, spentMs, ...describeAge(made, nowMs) };
    }
    case "message":
      return { ...describeMessage(event, nowMs), robot };
    case "message_outcome":
      return { ...describeMessageOutcome(event), robot };
    case "outcome":
      return "name" in event ? { ...event, of: "command" } : { ...event, of: "release" };
    case "refusal": {
      const { type, name, id = null, reason, made } = event;
      return { type, robot, name, id, reason, ...describeAge(made, nowMs) };
    }
    case "failsafe":
      return event;
    case "stop":
      return { ...event, robot: robot === ANY_ROBOT ? null : robot };
    case "release":
      return { type: "release", robot, stop: event.id };
  }
}

export function describeSample({ robot, name, value, made }: OperatorEventOf<"sample">, nowMs: number): TelemetryEvent {
  return { type: "telemetry", robot, name, value, ...describeAge(made, nowMs) };
}

export function describeBackfill(sample: OperatorEventOf<"backfill">, nowMs: number): BackfillEvent {
  const { robot, name, value, made } = sample;
  return { type: "backfill", robot, name, value, ...describePast(made, nowMs) };
}

export function describeFinding(robot: string, finding: Finding, made: Moment, nowMs: number): FindingEvent {
  return Object.assign({ type: finding.type, robot }, finding, describePast(made, nowMs));
}

function describePast(made: Moment, nowMs: number): Omit<PastEvent, "robot"> {
  const age = describeAge(made, nowMs);
  return { atMs: age.monotonicMs - age.ageMs, uncertaintyMs: uncertaintyOf(made), ...age };
}
