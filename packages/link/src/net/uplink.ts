import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import type { Address, Transmit } from "@emberlink/protocol";
import { codeOf, reasonOf } from "../system-error.js";
import type { Warn, Warning } from "../warning.js";
import { formatAddress } from "./address.js";
import { type OnDatagram, UdpSocket } from "./udp-socket.js";

const LOOKUP_INTERVAL_MS = 500;
/** How long without an answer before the user is told what to check: soon at the start, and later in an outage. */
const NO_ANSWER_MS = { waiting: 3000, lost: 10_000 } as const;

export interface UplinkHooks {
  readonly onDatagram: OnDatagram;
  onAddresses(addresses: readonly Address[]): void;
  readonly warn: Warn;
}

/** The robot's way to the receiver: its sockets, the lookup of the name, and a word to the user when they fail. */
export class Uplink {
  readonly #to: Address;
  readonly #hooks: UplinkHooks;
  readonly #ipv4: UdpSocket;
  /** Absent on a host without IPv6. */
  readonly #ipv6: UdpSocket | undefined;
  /** What has been said since the link was last up. */
  readonly #said = new Set<string>();
  #lookupAtMs = Number.NEGATIVE_INFINITY;
  #downSinceMs: number | undefined;
  /** A datagram has left since the link went down, so silence is not explained by this host's own trouble. */
  #called = false;
  #closed = false;

  private constructor(to: Address, hooks: UplinkHooks, ipv4: UdpSocket, ipv6: UdpSocket | undefined) {
    this.#to = to;
    this.#hooks = hooks;
    this.#ipv4 = ipv4;
    this.#ipv6 = ipv6;
  }

  /** The sockets are bound to no one address, so they outlive any change of the robot's own. */
  static async open(to: Address, hooks: UplinkHooks): Promise<Uplink> {
    const ipv4 = await UdpSocket.open({ host: "0.0.0.0", port: 0 }, hooks.onDatagram);
    const ipv6 = await UdpSocket.open({ host: "::", port: 0 }, hooks.onDatagram).catch(() => undefined);
    return new Uplink(to, hooks, ipv4, ipv6);
  }

  send({ to, datagram }: Transmit): void {
    // On a host without IPv6 the other socket gives the error.
    const socket = (isIPv6(to.host) && this.#ipv6) || this.#ipv4;
    socket.send(datagram, to).then(
      () => {
        this.#called = this.#downSinceMs !== undefined;
      },
      (error: unknown) => {
        const message = `cannot send to ${formatAddress(to)}: ${reasonOf(error)}; still trying`;
        this.#sayOnce(`send ${codeOf(error)}`, { code: "send_failed", message });
      },
    );
  }

  /** Call a few times a second. */
  tend(link: "waiting" | "up" | "lost", nowMs: number): void {
    if (link === "up") {
      if (this.#downSinceMs !== undefined) this.#said.clear();
      this.#downSinceMs = undefined;
      this.#called = false;
      return;
    }
    this.#downSinceMs ??= nowMs;
    if (nowMs >= this.#lookupAtMs) void this.#lookUp(nowMs);
    if (nowMs - this.#downSinceMs >= NO_ANSWER_MS[link] && this.#called) {
      const checks = `check that "emberlink recv" runs there, that both ends have the same key, and that UDP port ${this.#to.port} is open`;
      this.#sayOnce("silence", {
        code: "no_answer",
        message: `nobody answers at ${formatAddress(this.#to)}; ${checks}`,
      });
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#ipv4.close(), this.#ipv6?.close()]);
  }

  /** One at a time, since a resolver that is out of reach takes many seconds to give up. The last answer stays in use. */
  async #lookUp(nowMs: number): Promise<void> {
    const { host, port } = this.#to;
    this.#lookupAtMs = Number.POSITIVE_INFINITY;
    try {
      const found = await lookup(host, { all: true });
      this.#said.delete("lookup");
      if (!this.#closed) this.#hooks.onAddresses(found.map(({ address }) => ({ host: address, port })));
    } catch (error) {
      const message = `cannot look up ${host}: ${reasonOf(error)}; check the name and the network; still trying`;
      this.#sayOnce("lookup", { code: "lookup_failed", message });
    }
    this.#lookupAtMs = nowMs + LOOKUP_INTERVAL_MS;
  }

  #sayOnce(topic: string, warning: Warning): void {
    if (this.#closed || this.#said.has(topic)) return;
    this.#said.add(topic);
    this.#hooks.warn(warning);
  }
}
