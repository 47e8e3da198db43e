import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { reasonOf } from "@emberlink/config";
import type { Address, WarnOnce } from "@emberlink/protocol";

const LOOKUP_INTERVAL_MS = 500;

/** The lookups under way, by host. Node runs only two at once, so one slow name must not take both for its paths. */
const lookups = new Map<string, Promise<LookupAddress[]>>();

export async function addressesOf({ host, port }: Address): Promise<Address[]> {
  const found = lookups.get(host) ?? lookup(host, { all: true }).finally(() => lookups.delete(host));
  lookups.set(host, found);
  return (await found).map(({ address }) => ({ host: address, port }));
}

/**
 * Returns a function to poll, which resolves a host name again, since it may not resolve yet or may come to point
 * elsewhere. It runs one lookup at a time, since an unreachable resolver takes many seconds to fail. The last result
 * stays in use.
 */
export function nameResolver(name: Address, onAddresses: (addresses: readonly Address[]) => void, warnings: WarnOnce) {
  let lookupAtMs = Number.NEGATIVE_INFINITY;
  return async (nowMs: number): Promise<void> => {
    if (nowMs < lookupAtMs) return;
    lookupAtMs = Number.POSITIVE_INFINITY;
    try {
      onAddresses(await addressesOf(name));
      warnings.clear(`lookup ${name.host}`);
    } catch (error) {
      const message = `cannot look up ${name.host}: ${reasonOf(error)}; check the name and the network; still trying`;
      warnings.report(`lookup ${name.host}`, { code: "lookup_failed", message });
    }
    lookupAtMs = nowMs + LOOKUP_INTERVAL_MS;
  };
}
