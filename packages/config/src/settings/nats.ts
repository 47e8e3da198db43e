// How a receiver reaches the NATS servers that join it to others.

import { unescape as decodePercents } from "node:querystring";
import * as z from "zod/mini";
import { documented, optional } from "../schema/documentation.js";
import { numberSetting, onOrOff, path, type Setting, shortName } from "../schema/values.js";

const FORM = "a nats:// or tls:// URL, or several with commas";
const DEFAULT_PORT = 4222;
const MAX_SERVERS = 32;
/** JetStream's own limit. */
const MAX_REPLICAS = 5;

export type NatsLogin = { readonly user: string; readonly pass: string } | { readonly token: string };

export interface NatsAddress {
  /** As `HOST:PORT`, which is safe to show. */
  readonly servers: readonly string[];
  /** A server that does not offer TLS is refused. */
  readonly tls: boolean;
  readonly login?: NatsLogin | undefined;
}

export const natsAddress: Setting<NatsAddress> = documented(
  z.transform((input: unknown, context): NatsAddress => {
    const entries = [input].flat();
    const result = entries.every((entry) => typeof entry === "string") ? parseNats(entries.join(",")) : FORM;
    if (typeof result !== "string") return result;
    // Any part of a mistyped URL may be the secret.
    context.issues.push({ code: "custom", message: result, input: "***" });
    return z.NEVER;
  }),
  { form: FORM },
);

export const natsSettings = z.object({
  nats: optional(natsAddress, "publish events to these NATS servers, and join the other receivers that use them"),
  natsName: optional(shortName, "this receiver's name among the others", "HOSTNAME:PORT"),
  natsCommands: optional(onOrOff, "also take commands and releases from NATS"),
  natsCreds: optional(path, "sign in with this credentials file, or NKey seed"),
  natsCa: optional(path, "trust the servers by this PEM certificate", "the system's authorities"),
  natsCert: optional(path, "show the servers this PEM certificate"),
  natsKey: optional(path, "that certificate's private key", "in the certificate's file"),
  natsReplicas: optional(
    numberSetting(1, MAX_REPLICAS, "whole number"),
    "how many servers keep a stream that this receiver creates",
    "3 in a cluster, and otherwise 1",
  ),
});

export type NatsSettings = z.output<typeof natsSettings>;

/** Returns the address, or else the form that the text should have had. */
function parseNats(typed: string): NatsAddress | string {
  const entries = typed.split(",").flatMap((entry) => entry.trim() || []);
  if (entries.length === 0) return FORM;
  if (entries.length > MAX_SERVERS) return `at most ${MAX_SERVERS} URLs`;
  // Without the scheme, the start of a password that holds a comma could be taken for a host, and shown.
  const urls = entries.flatMap((entry) =>
    /^(nats|tls):\/\/[^/?#\s]+\/?$/i.test(entry) && URL.canParse(entry) ? new URL(entry) : [],
  );
  // Only in a web URL is the host checked to be a name or an IP address.
  if (urls.length < entries.length || urls.some(({ host, port }) => port === "0" || !URL.canParse(`http://${host}`)))
    return typed.includes("@")
      ? `${FORM}, in which a password has %2C for a comma, %2F for /, %3F for ? and %23 for #`
      : FORM;
  if (urls.some(({ username, password }) => password && !username)) return "a URL with a user before its password";
  const [signed, ...others] = urls.filter(({ username, password }) => username || password);
  if (others.some(({ username, password }) => username !== signed!.username || password !== signed!.password))
    return "URLs that all have the same user and password";
  return {
    servers: urls.map(({ hostname, port }) => `${new URL(`http://${hostname}`).hostname}:${port || DEFAULT_PORT}`),
    tls: urls.some(({ protocol }) => protocol === "tls:"),
    login: signed && loginOf(signed),
  };
}

/** As in NATS's own tools, a user without a password is a token. */
function loginOf({ username, password }: URL): NatsLogin {
  const user = decodePercents(username);
  return password ? { user, pass: decodePercents(password) } : { token: user };
}
