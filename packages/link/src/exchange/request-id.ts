import type { RequestId } from "@emberlink/protocol";
import { exactInteger } from "../json/plain-value.js";

/** An integer past 2^53 goes as its digits, which is also how a socket reads it when the answer repeats it. */
export function exactRequestId(id: RequestId | bigint): RequestId {
  if (typeof id === "bigint") return exactInteger(id);
  return typeof id === "number" && Number.isFinite(id) && Math.abs(id) > 2 ** 53 ? String(id) : id;
}
