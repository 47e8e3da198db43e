import { request as httpRequest, type IncomingMessage, STATUS_CODES } from "node:http";
import { request as httpsRequest } from "node:https";
import { codeOf, type WebhookAddress } from "@emberlink/config";
import type { AlertEvent } from "@emberlink/link";
import type { Attempt, Destination } from "../alert-queue/event-forwarder.js";
import { jsonLine } from "../output/json-line.js";

/** From the lookup to the response's headers. */
const TIMEOUT_MS = 10_000;
/** A mistaken header must not silence alerts for days. */
const MAX_RETRY_AFTER_MS = 3_600_000;
/** These come from a wrong password, a wrong path, a slow network or a deploy, and say nothing of the alert. */
const NOT_THE_ALERT = new Set([401, 403, 404, 405, 407, 408, 409, 410, 421, 425]);
const NETWORK_FAULTS: Readonly<Record<string, string>> = {
  ECONNREFUSED: "nothing listens there",
  ECONNRESET: "it closed the connection",
  ENOTFOUND: "no host has that name",
  EAI_AGAIN: "the name cannot be looked up",
  ERR_SSL_WRONG_VERSION_NUMBER: "it does not speak TLS",
};

/** Posts an alert as its JSON line. */
export function httpDestination(address: WebhookAddress, timeoutMs: number = TIMEOUT_MS): Destination<AlertEvent> {
  return {
    name: `webhook ${address.name}`,
    takes: "alerts",
    warningCode: "webhook",
    window: 1,
    deliver: (alertNow, signal) => post(address, alertNow, timeoutMs, signal),
  };
}

/** Returns how long a `Retry-After` header asks to wait, given in seconds or as a date (RFC 9110, 10.2.3). */
export function retryAfterMs(header: string | undefined, wallMs: number): number | undefined {
  const ms = /^\d+$/.test(header ?? "") ? 1000 * Number(header) : Date.parse(header ?? "") - wallMs;
  return Number.isNaN(ms) ? undefined : Math.max(0, Math.min(MAX_RETRY_AFTER_MS, ms));
}

function post(
  address: WebhookAddress,
  alertNow: () => AlertEvent,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Attempt> {
  const { url, credentials } = address;
  const { robot, id } = alertNow();
  const secure = url.startsWith("https:");
  const auth = credentials && `${credentials.user}:${credentials.password}`;
  const headers = {
    "Content-Type": "application/json",
    "Idempotency-Key": `"${encodeURIComponent(robot)}/${id}"`,
    "User-Agent": "emberlink",
  };
  return new Promise((resolve) => {
    // Each post has its own connection. On one that the server is just closing, nobody could tell if it had arrived.
    const options = { method: "POST", headers, auth, signal, agent: false };
    const request = (secure ? httpsRequest : httpRequest)(url, options);
    const settle = (attempt: Attempt): void => {
      clearTimeout(timer);
      resolve(attempt);
      // The body is never read. It may be endless, or quote the secret.
      request.destroy();
    };
    // Once the server has seen the alert, any failure may be one that only this alert causes.
    const fail = (reason: string): void =>
      settle(
        request.writableEnded ? { result: "refused", reason, blamesEvent: false } : { result: "unavailable", reason },
      );
    const timer = setTimeout(fail, timeoutMs, `no answer within ${timeoutMs / 1000} s`);
    request.on("response", (response) => settle(judge(response)));
    request.on("error", (error) => fail(describeFault(codeOf(error))));
    request.on("socket", (socket) =>
      socket.once(secure ? "secureConnect" : "connect", () => request.end(jsonLine(alertNow()))),
    );
  });
}

function judge({ statusCode: status = 0, headers }: IncomingMessage): Attempt {
  if (status >= 200 && status < 300) return { result: "delivered" };
  const reason = `it answers ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  // Following it could take the alert, and the password, to any host.
  if (status < 400) return { result: "unavailable", reason: `${reason}, which is not followed; give the final URL` };
  const failure = { reason, retryAfterMs: retryAfterMs(headers["retry-after"], Date.now()) };
  if (status === 429) return { result: "unavailable", ...failure };
  return { result: "refused", ...failure, blamesEvent: status < 500 && !NOT_THE_ALERT.has(status) };
}

function describeFault(code: string = "no code"): string {
  if (/CERT|SIGNATURE|ISSUER/.test(code))
    return `its certificate is not trusted (${code}); NODE_EXTRA_CA_CERTS can name your own authority`;
  return NETWORK_FAULTS[code] ?? `the request failed (${code})`;
}
