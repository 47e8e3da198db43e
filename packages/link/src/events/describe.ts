// Conversions between the protocol's values and those that programs see. `nowMs` is on the endpoint's clock.

import { MAX_MTU } from "@emberlink/config";
import {
  ageOf,
  bytesPerMsOf,
  exactInteger,
  MAX_DATAGRAM_BYTES,
  type Moment,
  type PathView,
  type RequestId,
  type RobotChannelEvent,
} from "@emberlink/protocol";
import { monotonicMs } from "../runtime/clock.js";
import type { Aged, MessageEvent, MessageOutcomeEvent, PathStatus } from "./types.js";

type ChannelEventOf<Type> = Extract<RobotChannelEvent, { type: Type }>;

export function describeAge(made: Moment, nowMs: number): Aged {
  const { ageMs, ageMaxMs } = ageOf(made, nowMs);
  return { ageMs, ageMaxMs, monotonicMs: Math.floor(monotonicMs()) };
}

export function describeMessage(event: ChannelEventOf<"message">, nowMs: number): MessageEvent {
  const { id, tag, value, made, expiresAtMs } = event;
  const message = { type: "message", id, tag, data: value, ...describeAge(made, nowMs) } as const;
  if (expiresAtMs === undefined) return message;
  return { ...message, expiresAtMs: message.monotonicMs + Math.floor(expiresAtMs - nowMs) };
}

export function describeMessageOutcome({ id, tag, outcome }: ChannelEventOf<"message_outcome">): MessageOutcomeEvent {
  return { type: "outcome", of: "message", id, tag, outcome };
}

/** An integer beyond 2^53 is sent as a string of digits, which is also how the JSON socket reads it in an answer. */
export function exactRequestId(id: RequestId | bigint): RequestId {
  if (typeof id === "bigint") return exactInteger(id);
  return typeof id === "number" && Number.isFinite(id) && Math.abs(id) > 2 ** 53 ? String(id) : id;
}

export function describePath(path: PathView): PathStatus {
  const { name, backup = false, state, rung, roundTripMs, loss, maxDatagramBytes, sentBytes, receivedBytes } = path;
  const up = state !== "down";
  return {
    name,
    backup,
    state,
    rateKbps: up ? Math.round(8 * bytesPerMsOf(rung)) : null,
    roundTripMs: up ? Math.round(roundTripMs) : null,
    loss: up ? Math.round(200 * loss) / 200 : null,
    mtu: maxDatagramBytes + MAX_MTU - MAX_DATAGRAM_BYTES,
    sentBytes,
    receivedBytes,
  };
}
