import { EmberlinkError } from "@emberlink/protocol";
import { monotonicMs } from "./clock.js";
import { MAX_AGE_MS } from "./state/timestamp.js";

/** Allows for a caller that rounds its clock up. */
const ROUNDING_MS = 1;

export interface MadeAt {
  /** When it was made, on this host's monotonic clock. Now, unless given. */
  readonly madeAtMs?: number | undefined;
}

export function elapsedSince(madeAtMs: number | undefined): number {
  if (madeAtMs === undefined) return 0;
  const hostMs = monotonicMs();
  if (typeof madeAtMs === "number" && madeAtMs <= hostMs + ROUNDING_MS && madeAtMs >= hostMs - MAX_AGE_MS)
    return Math.max(0, hostMs - madeAtMs);
  throw new EmberlinkError(
    "bad_input",
    `madeAtMs must be a past time on this host's monotonic clock, which reads ${Math.floor(hostMs)}; the wall clock will not do`,
  );
}
