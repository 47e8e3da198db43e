import type { Moment } from "../clock/peer-clock.js";
import type { Bond } from "../path/bond.js";
import type { OutgoingPacket } from "../path/outgoing-packet.js";
import type { Outbox } from "../scheduler/outbox.js";
import type { RecordOf, WireRecord } from "../wire/format.js";

/** What a record's handler knows of the packet that carried it. */
export interface ReceivedPacket {
  /** Numbers rise in the order of sending, across all paths. */
  readonly number: number;
  /** No packet with a higher number has arrived, by any path. */
  readonly newest: boolean;
  /** Converts a time in one of its records to this end's clock. */
  date(peerTime: number): Moment;
}

/** A handler for each record type. Several channels may handle the same type. */
export type RecordHandlers<Bodies> = {
  readonly [Type in keyof Bodies]?: (record: RecordOf<Bodies, Type>, packet: ReceivedPacket, nowMs: number) => void;
};

/** The other end of a new connection. */
export interface Peer {
  /** Identifies one run of its process, from start to exit. */
  readonly instance: string;
  /** The last connection was to another run, or there was none. A new run may have seen nothing that was sent before. */
  readonly isNewRun: boolean;
  /** The `feature` bits of the robot's channels. */
  readonly features: number;
  /**
   * At the robot: when it last moved from one receiver to another, if it has. What an operator made before then was made
   * while another had the robot, or for a connection that has been left, and must not be handed to a program.
   */
  readonly movedAtMs?: number | undefined;
}

/** Returns whether something that `peer` made may date from before the robot moved to it. */
export function predatesMove({ earliestMs }: Moment, peer: Peer | undefined): boolean {
  return peer?.movedAtMs !== undefined && earliestMs < peer.movedAtMs;
}

/** Small records that travel with the connection's reports, which saves them a datagram's headers. */
export interface Piggyback {
  /** When a report must be sent for them, even if none is due. */
  readonly dueAtMs?: number;
  fill(packet: OutgoingPacket, bond: Bond, nowMs: number): void;
}

/**
 * One end of one kind of traffic. It has only the members that it needs: a receiving end may have no outbox.
 * To add a channel, give it a folder in `channels/`, list its formats in `record-formats.ts`, and add each of its
 * ends to `RobotChannels` and `OperatorChannels`, or pass them in as `extensions`.
 */
export interface Channel {
  /** The bit by which a robot announces an optional channel in its handshake. */
  readonly feature?: number;
  /** Objects of its own that are channels too. Each gets every call and record, just before this channel does. */
  readonly parts?: readonly Channel[];
  readonly outboxes?: readonly Outbox[];
  readonly piggyback?: Piggyback;
  /** The `RecordHandlers` of its records. */
  readonly handlers?: object;
  /** At the operator: the part of the channel that still serves a robot after a duplicate sender has displaced it. */
  readonly standby?: Channel;
  /** When to call `handleTimeout`. */
  readonly timerAtMs?: number;
  handleTimeout?(nowMs: number): void;
  handleConnect?(peer: Peer, nowMs: number): void;
  /** At the robot: reports have stopped on every path, or the connection has ended. */
  handleLinkLost?(): void;
  /** Reports have come back on the same connection. */
  handleResume?(nowMs: number): void;
  /** At the operator: several robots run with the key, or no longer do. */
  handleClash?(clash: boolean, nowMs: number): void;
  /** Ends everything that is pending, and emits its outcome. */
  close?(nowMs: number): void;
}

/** The driver runs `deliver` when it next drains the endpoint, so `deliver` may call back into the endpoint. */
export interface DeferredEvent {
  readonly type: "deferred";
  deliver(): void;
}

/**
 * Repeats a record in the robot's heartbeats until it is acknowledged. Without a connection it does nothing. The record
 * replaces an earlier one with the same `subject`, whose `onArrived` is then never called.
 */
export type Announce<Record extends WireRecord = WireRecord> = (
  subject: string,
  record: Record,
  onArrived?: () => void,
) => void;
