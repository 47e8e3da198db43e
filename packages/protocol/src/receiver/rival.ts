import type { Address, Transmit } from "../endpoint.js";
import type { OpenedPacket, Session } from "../secure/session.js";
import { Outgoing } from "../sender/outgoing.js";
import { HEADER_BYTES, MIN_DATAGRAM_BYTES, type PeerMs, TAG_BYTES } from "../wire/constants.js";
import type { InboundConnection } from "./inbound-connection.js";

/**
 * A connection that another run with the same key has displaced. Mostly its robot has restarted, and it falls silent. If
 * not, the reports that it still gets keep it from calling again and displacing the other in turn. It can raise alerts
 * and be stopped, and its vehicle can be landed. The rest of what it sends is reported as missing, and never shown.
 */
export class Rival {
  readonly connection: InboundConnection;
  readonly #displacedAtMs: number;
  #proven: boolean;

  /** It is `proven` if it is known to have been running after `nowMs`. */
  constructor(connection: InboundConnection, proven: boolean, nowMs: number) {
    this.connection = connection;
    this.#proven = proven;
    this.#displacedAtMs = nowMs;
  }

  get session(): Session {
    return this.connection.session;
  }

  /** It has sent something since it was displaced. A straggler, however late it comes, was sent before that. */
  get proven(): boolean {
    return this.#proven;
  }

  get reportAtMs(): number {
    const { startMs, arrivals } = this.connection.line;
    return startMs + arrivals.dueAt;
  }

  handlePacket(packet: OpenedPacket, from: Address, nowMs: number): void {
    this.connection.handleDisplacedPacket(packet, from, nowMs);
    const clock = packet.records.find((record) => record.type === "clock");
    if (!clock) return;
    this.#proven ||= this.connection.clock.toMoment(clock.sentAt as PeerMs, nowMs).earliestMs > this.#displacedAtMs;
  }

  holds(stop: string): boolean {
    const { latch } = this.connection;
    return latch?.id === stop && latch.holding;
  }

  report(stop: string | undefined, nowMs: number): Transmit[] {
    const { session, startMs, path, arrivals, receipts, exchange } = this.connection.line;
    const outgoing = new Outgoing(MIN_DATAGRAM_BYTES - HEADER_BYTES - TAG_BYTES, startMs);
    if (stop !== undefined && !this.holds(stop)) outgoing.add({ type: "stop", id: stop });
    outgoing.add({ type: "report", ...arrivals.takeReport(nowMs - startMs) });
    // No command reaches a robot that has been displaced.
    outgoing.add({ type: "clash" });
    receipts.fill(outgoing);
    exchange.mavlink.outbox.fillForRival(outgoing, nowMs);
    return path.destinations(nowMs).map(({ address, challenge }) => {
      if (challenge) outgoing.add({ type: "challenge", token: challenge });
      return { to: address, datagram: session.seal(outgoing.packet).datagram };
    });
  }
}
