import type { PeerClock } from "../clock/peer-clock.js";
import type { OpenedPacket } from "../crypto/session.js";
import type { Outbox } from "../scheduler/outbox.js";
import { soonest } from "../time.js";
import type { PeerMs } from "../wire/constants.js";
import type { WireRecord } from "../wire/format.js";
import type { Channel, Peer, Piggyback, ReceivedPacket } from "./channel.js";

type Handler = (record: WireRecord, packet: ReceivedPacket, nowMs: number) => void;

/** The channels of one end. Calls and records reach them in the order in which they are listed. */
export class ChannelSet {
  readonly channels: readonly Channel[];
  /** The channels, each after its parts. */
  readonly all: readonly Channel[];
  /** The channels that have a timer. They are asked after every datagram. */
  readonly #timed: readonly Channel[];
  readonly #handlers = new Map<string, Handler[]>();

  constructor(channels: readonly Channel[]) {
    this.channels = channels;
    this.all = channels.flatMap((channel) => [...(channel.parts ?? []), channel]);
    this.#timed = this.all.filter((channel) => "timerAtMs" in channel || "handleTimeout" in channel);
    for (const [type, handler] of this.all.flatMap(({ handlers = {} }) => Object.entries(handlers)))
      this.#handlers.set(type, [...(this.#handlers.get(type) ?? []), handler as Handler]);
  }

  get features(): number {
    return this.all.reduce((bits, { feature = 0 }) => bits | feature, 0);
  }

  get outboxes(): Outbox[] {
    return this.all.flatMap(({ outboxes = [] }) => outboxes);
  }

  get piggybacks(): Piggyback[] {
    return this.all.flatMap(({ piggyback }) => piggyback ?? []);
  }

  get timerAtMs(): number {
    return soonest(this.#timed, ({ timerAtMs }) => timerAtMs);
  }

  /** `clock` is the clock of the end that sent the packet. */
  handlePacket({ number, newest, records }: OpenedPacket, clock: PeerClock, nowMs: number): void {
    const packet = { number, newest, date: (peerTime: number) => clock.toMoment(peerTime as PeerMs, nowMs) };
    for (const record of records)
      for (const handle of this.#handlers.get(record.type) ?? []) handle(record, packet, nowMs);
  }

  handleTimeout(nowMs: number): void {
    for (const channel of this.#timed) channel.handleTimeout?.(nowMs);
  }

  handleConnect(peer: Peer, nowMs: number): void {
    for (const channel of this.all) channel.handleConnect?.(peer, nowMs);
  }

  handleResume(nowMs: number): void {
    for (const channel of this.all) channel.handleResume?.(nowMs);
  }

  close(nowMs: number): void {
    for (const channel of this.all) channel.close?.(nowMs);
  }
}
