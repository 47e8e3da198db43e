import type { Address, Transmit } from "../endpoint.js";
import { IDLE_TIMEOUT_MS } from "../wire/constants.js";
import type { InboundConnection } from "./inbound-connection.js";
import { Rival } from "./rival.js";

const NEVER = Number.POSITIVE_INFINITY;
const MAX_RIVALS = 8;
/** A clash lasts this long after a rival was last heard. Less lets commands through in a short outage of the rival's. */
const CLASH_LINGER_MS = 3000;

/** The displaced connections of one key, and whether they amount to a clash. */
export class Rivals {
  /** By instance. The one that was displaced first makes room. */
  readonly #rivals = new Map<string, Rival>();

  has(instance: string): boolean {
    return this.#rivals.has(instance);
  }

  find(connectionId: number): Rival | undefined {
    for (const rival of this.#rivals.values()) if (rival.session.connectionId === connectionId) return rival;
    return undefined;
  }

  add(connection: InboundConnection, proven: boolean, nowMs: number): Rival {
    const rival = new Rival(connection, proven, nowMs);
    this.#rivals.set(connection.instance, rival);
    const [first] = this.#rivals.keys();
    if (this.#rivals.size > MAX_RIVALS) this.#rivals.delete(first!);
    return rival;
  }

  remove(instance: string): void {
    this.#rivals.delete(instance);
  }

  clear(): void {
    this.#rivals.clear();
  }

  expire(nowMs: number): void {
    for (const [instance, { connection }] of this.#rivals)
      if (nowMs >= connection.heardAtMs + IDLE_TIMEOUT_MS) this.#rivals.delete(instance);
  }

  /** Of those that are known to be running. While there is one, there is a clash. */
  clashing(nowMs: number): Address[] {
    return this.#running(nowMs).map(({ connection }) => connection.address);
  }

  /** When `clashing` will next lose one. */
  clashChangesAtMs(nowMs: number): number {
    return Math.min(...this.#running(nowMs).map(({ connection }) => connection.heardAtMs + CLASH_LINGER_MS));
  }

  allHold(stop: string, nowMs: number): boolean {
    return this.#running(nowMs).every((rival) => rival.holds(stop));
  }

  reportAtMs(nowMs: number): number {
    return this.#heard(nowMs).reduce((soonestMs, rival) => Math.min(soonestMs, rival.reportAtMs), NEVER);
  }

  reports(stop: string | undefined, nowMs: number): Transmit[] {
    return this.#heard(nowMs).flatMap((rival) => (nowMs >= rival.reportAtMs ? rival.report(stop, nowMs) : []));
  }

  #heard(nowMs: number): Rival[] {
    if (this.#rivals.size === 0) return [];
    return [...this.#rivals.values()].filter(({ connection }) => nowMs < connection.heardAtMs + CLASH_LINGER_MS);
  }

  #running(nowMs: number): Rival[] {
    return this.#heard(nowMs).filter((rival) => rival.proven);
  }
}
