import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { EmberlinkError } from "@emberlink/protocol";
import { refuse } from "../http/page-files.js";

/** This leaves time to answer a browser that asks whether the page may download. */
const VALID_MS = 60_000;

/** A browser's download can carry no token, so it shows a ticket, which is good for one request. */
export class Tickets {
  /** The cap on transfers bounds this. */
  readonly #waiting = new Map<string, (response: ServerResponse) => void>();

  /** Passes a new ticket to `announce`, and resolves to the response of the request that shows it. */
  async issue(announce: (ticket: string) => void, signal: AbortSignal): Promise<ServerResponse> {
    signal.throwIfAborted();
    const ticket = randomBytes(24).toString("base64url");
    const settled = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        const expire = () => reject(new EmberlinkError("interrupted", "the browser did not start the download"));
        timer = setTimeout(expire, VALID_MS);
        signal.addEventListener("abort", () => reject(signal.reason), { signal: settled.signal });
        this.#waiting.set(ticket, resolve);
        announce(ticket);
      });
    } finally {
      this.#waiting.delete(ticket);
      clearTimeout(timer);
      settled.abort();
    }
  }

  redeem({ url = "", method }: IncomingMessage, response: ServerResponse): void {
    const ticket = new URLSearchParams(url.split("?")[1]).get("ticket") ?? "";
    const take = this.#waiting.get(ticket);
    if (method !== "GET") refuse(response.setHeader("Allow", "GET"), 405, "Use GET.");
    else if (take && this.#waiting.delete(ticket)) take(response);
    else refuse(response, 404, "This download has ended. Start it again in the console.");
  }
}
