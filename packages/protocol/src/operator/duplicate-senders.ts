import type { OpenedPacket } from "../crypto/session.js";
import type { PathRecord, Report } from "../path/records.js";
import { RecentMap } from "../recent-map.js";
import { soonest } from "../time.js";
import { IDLE_TIMEOUT_MS, type PeerMs } from "../wire/constants.js";
import type { OperatorConnection } from "./operator-connection.js";

const MAX_DUPLICATES = 8;
/** A clash lasts this long after a duplicate's last packet. With less, a short outage would let commands through. */
const CLASH_LINGER_MS = 3000;

interface Duplicate {
  readonly connection: OperatorConnection;
  readonly displacedAtMs: number;
  /** It has sent a packet since it was displaced. A delayed packet that was sent before then does not count. */
  running: boolean;
}

/**
 * The connections that another run with the same key has displaced. Usually the robot has restarted, and the old
 * connection falls silent. If it does not, there is a clash. The displaced robot then still gets reports, so that it
 * does not reconnect and displace the other in turn.
 */
export class DuplicateSenders {
  /** The keys are instances. */
  readonly #duplicates = new RecentMap<string, Duplicate>(MAX_DUPLICATES);

  get empty(): boolean {
    return this.#duplicates.size === 0;
  }

  has(instance: string): boolean {
    return this.#duplicates.has(instance);
  }

  find(connectionId: number): OperatorConnection | undefined {
    return this.#duplicates.values().find(({ connection }) => connection.session.has(connectionId))?.connection;
  }

  get all(): OperatorConnection[] {
    return this.#duplicates.values().map(({ connection }) => connection);
  }

  /** Pass `running` if the robot is already known to be running. */
  add(connection: OperatorConnection, running: boolean, nowMs: number): void {
    connection.standBy();
    this.#duplicates.set(connection.instance, { connection, displacedAtMs: nowMs, running });
  }

  remove(instance: string): void {
    this.#duplicates.delete(instance);
  }

  clear(): void {
    this.#duplicates.clear();
  }

  /** Call after a connection has handled a packet. */
  notePacket({ instance, clock }: OperatorConnection, { records }: OpenedPacket, nowMs: number): void {
    const duplicate = this.#duplicates.get(instance);
    const heartbeat = duplicate && records.find((record): record is PathRecord & Report => record.type === "report");
    if (heartbeat)
      duplicate.running ||= clock.toMoment(heartbeat.sentAt as PeerMs, nowMs).earliestMs > duplicate.displacedAtMs;
  }

  expire(nowMs: number): void {
    if (this.empty) return;
    for (const { connection } of this.#duplicates.values())
      if (nowMs >= connection.heardAtMs + IDLE_TIMEOUT_MS) this.remove(connection.instance);
  }

  /** Returns the connections that have sent a packet recently, and so get reports. */
  heard(nowMs: number): OperatorConnection[] {
    return this.#heard(nowMs).map(({ connection }) => connection);
  }

  /** Returns the connections whose robots are known to be running. While there is one, there is a clash. */
  clashing(nowMs: number): OperatorConnection[] {
    if (this.empty) return [];
    return this.#heard(nowMs).flatMap(({ connection, running }) => (running ? connection : []));
  }

  /** When the next connection will drop out of `clashing`. */
  clashChangesAtMs(nowMs: number): number {
    return soonest(this.clashing(nowMs), ({ heardAtMs }) => heardAtMs + CLASH_LINGER_MS);
  }

  allHold(stop: string, nowMs: number): boolean {
    return this.clashing(nowMs).every((connection) => connection.holds(stop));
  }

  #heard(nowMs: number): Duplicate[] {
    return this.#duplicates.values().filter(({ connection }) => nowMs < connection.heardAtMs + CLASH_LINGER_MS);
  }
}
