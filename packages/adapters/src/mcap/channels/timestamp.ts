/** A time as Foxglove's schemas have it. */
export interface Timestamp {
  readonly sec: number;
  readonly nsec: number;
}

/** Returns the time `afterMs` after `originNs`. A host with no clock of its own starts in 1970, and no time is before that. */
export function nanosecondsAt(originNs: bigint, afterMs: number): bigint {
  const ns = originNs + BigInt(Math.round(1000 * afterMs)) * 1000n;
  return ns < 0n ? 0n : ns;
}

export function timestampOf(ns: bigint): Timestamp {
  return { sec: Number(ns / 1_000_000_000n), nsec: Number(ns % 1_000_000_000n) };
}
