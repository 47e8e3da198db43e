import { setTimeout as sleep } from "node:timers/promises";
import { EmberlinkError } from "@emberlink/protocol";
import type { Exchange } from "../exchange/messages.js";

const RETRY_MS = 200;

/** Runs `attempt` on a new exchange, again and again while it is interrupted. */
export async function resuming<Opened extends Exchange, Result>(
  open: () => Opened | Promise<Opened>,
  attempt: (exchange: Opened) => Promise<Result>,
  signal: AbortSignal | undefined,
): Promise<Result> {
  for (;;) {
    signal?.throwIfAborted();
    let exchange: Opened | undefined;
    try {
      exchange = await open();
      return await attempt(exchange);
    } catch (error) {
      if (signal?.aborted || !hasCode(error, "interrupted")) throw error;
    } finally {
      exchange?.close();
    }
    await sleep(RETRY_MS);
  }
}

export function hasCode(error: unknown, ...codes: readonly EmberlinkError["code"][]): boolean {
  return error instanceof EmberlinkError && codes.includes(error.code);
}
