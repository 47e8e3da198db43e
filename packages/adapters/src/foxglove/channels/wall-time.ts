import { nanosecondsAt, type Timestamp, timestampOf } from "../../mcap/channels/timestamp.js";

/** Returns the wall clock's time, `agoMs` before now. */
export function wallNs(agoMs = 0): bigint {
  return nanosecondsAt(BigInt(Date.now()) * 1_000_000n, -agoMs);
}

export function wallTimestamp(agoMs = 0): Timestamp {
  return timestampOf(wallNs(agoMs));
}
