import { unescape as decodePercents } from "node:querystring";
import * as z from "zod/mini";
import type { Credentials } from "../rtsp/authorization.js";
import { documented } from "../schema/documentation.js";
import type { Setting } from "../schema/values.js";

const FORM = "an http:// or https:// URL";
/** With a colon or an @ before the path and an @ after it, part of a password may be taken for the host, and shown. */
const AMBIGUOUS_HOST = /^\w+:\/\/[^/?#\\]*[:@][^/?#\\]*[/?#\\].*@/s;

/** Where `--webhook` posts. */
export interface WebhookAddress {
  /** Only the scheme, host and port, which are safe to show. */
  readonly name: string;
  /** Without the credentials. Its path or query may still hold a token. */
  readonly url: string;
  readonly credentials?: Credentials | undefined;
}

export const webhookAddress: Setting<WebhookAddress> = documented(
  z.transform((input: unknown, context): WebhookAddress => {
    const result = typeof input === "string" ? parseWebhook(input.trim()) : FORM;
    if (typeof result !== "string") return result;
    // Any part of a mistyped URL may be the secret.
    context.issues.push({ code: "custom", message: result, input: typeof input === "string" ? "***" : input });
    return z.NEVER;
  }),
  { form: FORM },
);

/** Returns the address, or else the form that the text should have had. */
function parseWebhook(typed: string): WebhookAddress | string {
  if (!/^https?:\/\/[^/\\\s]\S*$/i.test(typed)) return FORM;
  if (typed.includes("#") || AMBIGUOUS_HOST.test(typed))
    return "a URL in which a password has %2F for / and %3F for ?, and any part has %23 for # and %40 for @";
  if (!URL.canParse(typed)) return FORM;
  const { origin, pathname, search, username, password } = new URL(typed);
  const hasUser = username !== "" || password !== "";
  const credentials = hasUser ? { user: decodePercents(username), password: decodePercents(password) } : undefined;
  return { name: origin, url: origin + pathname + search, credentials };
}
