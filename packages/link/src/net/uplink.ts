import { formatAddress } from "@emberlink/config";
import { type Address, type Transmit, type Warn, WarnOnce } from "@emberlink/protocol";
import { nameResolver } from "./name-resolver.js";
import type { NetworkInterface } from "./network-interface.js";
import { OutboundSocket, reportSendFailure } from "./outbound-socket.js";
import type { OnDatagram } from "./udp-socket.js";

/** How long the receiver may be silent before a warning: briefly at the start, and longer in an outage. */
export const NO_ANSWER_MS = { waiting: 3000, lost: 10_000 } as const;

export const RELAY_ADVICE = `if both ends are behind NAT, as on cellular modems, join them with "emberlink relay"`;

export interface UplinkHooks {
  readonly onDatagram: OnDatagram;
  /** `receiver` is a place in the robot's list. */
  onAddresses(addresses: readonly Address[], receiver: number): void;
  readonly warn: Warn;
}

/** Carries the robot's datagrams to the operator, either directly or through a relay. */
export interface Uplink {
  /** While the path is down: the addresses that it tries in vain. There are none if a relay answers. */
  readonly unanswered: readonly Address[];
  send(transmit: Transmit): void;
  /** Only the way through a relay depends on the key. */
  setKey?(key: Uint8Array): void;
  /** Call a few times a second. */
  poll(link: "waiting" | "up" | "lost", nowMs: number): void;
  close(): Promise<void>;
}

/** Sends straight to the receivers' addresses, and warns if a lookup, a send or the handshake fails. */
export async function openDirectUplink(
  to: readonly Address[],
  hooks: UplinkHooks,
  device?: NetworkInterface,
): Promise<Uplink> {
  const socket = await OutboundSocket.open(hooks.onDatagram, device);
  const warnings = new WarnOnce(hooks.warn);
  const resolved = to.map((): readonly Address[] => []);
  const resolvers = to.map((name, receiver) => {
    const onAddresses = (addresses: readonly Address[]): void => {
      resolved[receiver] = addresses;
      hooks.onAddresses(addresses, receiver);
    };
    return nameResolver(name, onAddresses, warnings);
  });
  let downSinceMs: number | undefined;
  /** True once a datagram has left since the link went down. A local failure then does not explain the silence. */
  let sentWhileDown = false;

  return {
    get unanswered() {
      return resolved.flat();
    },

    send(transmit) {
      socket.send(transmit).then(
        () => {
          sentWhileDown = downSinceMs !== undefined;
        },
        (error: unknown) => reportSendFailure(warnings, transmit.to, error),
      );
    },

    poll(link, nowMs) {
      if (link === "up") {
        if (downSinceMs !== undefined) warnings.clear();
        downSinceMs = undefined;
        sentWhileDown = false;
        return;
      }
      downSinceMs ??= nowMs;
      for (const resolve of resolvers) void resolve(nowMs);
      if (nowMs - downSinceMs >= NO_ANSWER_MS[link] && sentWhileDown) {
        const ports = [...new Set(to.map(({ port }) => port))].join(" or ");
        const checks = `check that "emberlink recv" runs there, that both ends have the same key and it is not revoked, and that UDP port ${ports} is open; ${RELAY_ADVICE}`;
        const message = `nobody answers at ${to.map(formatAddress).join(" or ")}; ${checks}`;
        warnings.report("silence", { code: "no_answer", message });
      }
    },

    close() {
      warnings.close();
      return socket.close();
    },
  };
}
