import { setTimeout as sleep } from "node:timers/promises";

/** The kernel's monotonic clock, which every process and network namespace on the machine shares. */
export function clockMs(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

export async function sleepUntil(atMs: number, signal?: AbortSignal): Promise<void> {
  const waitMs = atMs - clockMs();
  if (waitMs > 0) await sleep(waitMs, undefined, { signal });
}
