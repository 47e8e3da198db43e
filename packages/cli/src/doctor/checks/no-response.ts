import { isIPv6 } from "node:net";
import { codeOf, formatAddress, reasonOf } from "@emberlink/config";
import { faultOf, type NetworkInterface, RELAY_ADVICE, UdpSocket } from "@emberlink/link";
import type { Address } from "@emberlink/protocol";
import { fail, type Result } from "./check.js";

const REFUSAL_WAIT_MS = 600;

const LIKELY_CAUSES = {
  recv: `both ends have the same key file (if they differ, the receiver logs "match no key" or "the old key")`,
  relay: `it has the token that "emberlink token" makes of this key, that it listens on the very address that you gave`,
} as const;

/** Emberlink never responds to an unknown key, so a wrong key looks like a firewall. An ICMP error can rule out both. */
export async function explainSilence(
  command: keyof typeof LIKELY_CAUSES,
  name: Address,
  addresses: readonly Address[],
  device?: NetworkInterface,
): Promise<Result> {
  const where = formatAddress(name);
  const errors = await Promise.all(addresses.map((address) => errorFrom(address, device)));
  const silent = errors.includes(undefined);
  if (!silent && errors.some((error) => codeOf(error) === "ECONNREFUSED")) {
    const remedy = `start "emberlink ${command}" there, or give the port that its --listen has; if it runs, open the port in the firewall`;
    return fail(`${where} is refused: nothing listens on that UDP port`, remedy);
  }
  const finding = silent ? `nobody answers at ${where}` : `cannot reach ${where}: ${reasonOf(errors[0])}`;
  const fault = device && faultOf(device.name, addresses);
  if (fault) return fail(`${finding}; ${fault.finding}`, fault.remedy);
  if (!silent) return fail(finding, "check the address, and this host's network and routes");
  const radio = device ? `that ${device.name} has a signal and its network reaches that address, ` : "";
  const remedy = `check ${radio}that "emberlink ${command}" runs there, that ${LIKELY_CAUSES[command]}, and that firewalls and NAT let UDP port ${name.port} in${command === "recv" ? `; ${RELAY_ADVICE}` : ""}`;
  return fail(finding, remedy);
}

async function errorFrom(to: Address, device: NetworkInterface | undefined): Promise<unknown> {
  const [family, host] = isIPv6(to.host) ? ([6, "::"] as const) : ([4, "0.0.0.0"] as const);
  try {
    const socket = await (device?.openSocket(family, () => {}) ?? UdpSocket.open({ host, port: 0 }, () => {}));
    return await socket.errorFrom(to, REFUSAL_WAIT_MS).finally(() => socket.close());
  } catch (error) {
    return (error as Error).cause ?? error;
  }
}
