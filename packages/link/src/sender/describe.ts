// The endpoint's state and events in the shapes that a sender's users see. `nowMs` is on the endpoint's clock.

import { formatAddress } from "@emberlink/config";
import type { Address, RobotEndpoint, RobotEvent } from "@emberlink/protocol";
import { describeAge, describePath } from "../events/describe.js";
import type { CommandEvent, RobotStopEvent, SenderStatus } from "./types.js";

export type ReceivedCommand = Extract<RobotEvent<unknown>, { type: "command" }>;

export function describeStatus<Frame>(
  endpoint: RobotEndpoint<Frame>,
  receivers: readonly Address[] | undefined,
  stateError: string | null,
  nowMs: number,
): SenderStatus {
  const view = endpoint.view(nowMs);
  const { commands, messages } = endpoint.channels;
  const up = view.link === "up";
  const receiver = view.receiver === undefined ? undefined : receivers?.[view.receiver];
  return {
    link: view.link,
    receiver: receiver ? formatAddress(receiver) : null,
    closeReason: view.closeReason ?? null,
    camera: view.camera,
    streams: view.streams,
    lowBandwidth: view.lowBandwidth,
    rung: view.rung,
    roundTripMs: up ? Math.round(view.roundTripMs) : null,
    queueDelayMs: up ? Math.round(view.queueDelayMs) : null,
    loss: up ? Math.round(200 * view.loss) / 200 : null,
    paths: view.paths.map(describePath),
    pendingAlerts: view.pendingAlerts,
    pendingBackfill: view.pendingBackfill,
    stop: commands.latch.held ?? null,
    failsafes: commands.deadmen.tripped,
    pendingMessages: messages.outbox.pendingCount,
    unreadMessages: messages.outbox.unreadCount,
    stateError,
    ignoredDatagrams: endpoint.refused.total,
  };
}

/** `tripsAtMs` is when the command's deadman trips, if it has one. */
export function describeCommand(event: ReceivedCommand, tripsAtMs: number | undefined, nowMs: number): CommandEvent {
  const { type, id, name, value: data } = event;
  const age = describeAge(event.made, nowMs);
  const onHostClock = (atMs: number): number => age.monotonicMs + Math.floor(atMs - nowMs);
  // With `failsafeAtMs`, a program in another process can enforce the deadman even if this process hangs.
  const deadman = tripsAtMs !== undefined && { failsafeAtMs: onHostClock(tripsAtMs) };
  return { type, id, name, data, ...age, expiresAtMs: onHostClock(event.expiresAtMs), ...deadman };
}

export function describeStop<Frame>({ channels }: RobotEndpoint<Frame>, id: string): RobotStopEvent {
  const except = channels.commands.duringStop;
  return { type: "stop", id, ...(except.length > 0 && { except }) };
}
