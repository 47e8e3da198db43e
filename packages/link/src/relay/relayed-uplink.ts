import { formatAddress } from "@emberlink/config";
import { type Address, keyHint, WarnOnce } from "@emberlink/protocol";
import type { NetworkInterface } from "../net/network-interface.js";
import { NO_ANSWER_MS, type Uplink, type UplinkHooks } from "../net/uplink.js";
import type { Clock } from "../runtime/clock.js";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { RelayClient } from "./relay-client.js";
import type { RelaySocket } from "./relay-socket.js";

/** An earlier key's registration ends this long after its last use, when no answer can still be on its way. */
const LINGER_MS = 3000;

/** Sends through a relay, and warns if no receiver with the same key is registered there. */
export function openRelayedUplink(
  relay: Address,
  key: Uint8Array,
  clock: Clock,
  hooks: UplinkHooks,
  device?: NetworkInterface,
): Uplink {
  const warnings = new WarnOnce(hooks.warn);
  let operatorAbsentSinceMs: number | undefined;
  const noteOperator = (present: boolean, nowMs: number): void => {
    operatorAbsentSinceMs = present ? undefined : (operatorAbsentSinceMs ?? nowMs);
    if (operatorAbsentSinceMs === undefined) warnings.clear();
    else if (nowMs - operatorAbsentSinceMs >= NO_ANSWER_MS.waiting) {
      const message = `the relay answers, but no receiver with this key is there; start "emberlink recv --relay ${formatAddress(relay)}"`;
      warnings.report("absent", { code: "no_answer", message });
    }
  };

  const client = new RelayClient(relay, "robot", clock, hooks.warn);
  /** By key hint: the current key's, and those of earlier keys that a connection may still use. */
  const registrations = new Map<number, { readonly socket: RelaySocket; usedAtMs: number }>();
  let current: number;
  const setKey = (next: Uint8Array): void => {
    const hint = keyHint(nodeCrypto, next);
    current = hint;
    if (registrations.has(hint)) return;
    const socket = client.attach({
      key: next,
      device,
      onDatagram: (datagram) => hooks.onDatagram(datagram, relay),
      onReceipt({ receiver }) {
        // The handshake starts only now, because the relay drops datagrams from an unregistered address.
        hooks.onAddresses([relay], 0);
        if (hint === current) noteOperator(receiver, clock.now());
      },
    });
    registrations.set(hint, { socket, usedAtMs: clock.now() });
  };
  setKey(key);

  return {
    get unanswered() {
      return client.unansweredOn(registrations.get(current)!.socket);
    },
    send({ datagram, keyHint: hint = current }) {
      const registration = registrations.get(hint);
      if (registration) registration.usedAtMs = clock.now();
      registration?.socket.send(datagram);
    },
    setKey,
    poll(link, nowMs) {
      if (link === "up") noteOperator(true, nowMs);
      for (const [hint, { socket, usedAtMs }] of registrations) {
        if (hint === current || nowMs - usedAtMs < LINGER_MS) continue;
        registrations.delete(hint);
        void client.detach(socket);
      }
      client.poll(nowMs);
    },
    close() {
      warnings.close();
      return client.close();
    },
  };
}
