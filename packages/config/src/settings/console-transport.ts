// How browsers reach the console: with TLS or without, and through which proxy.

import { isIP } from "node:net";
import * as z from "zod/mini";
import { optional } from "../schema/documentation.js";
import { list, onOrOff, path, text } from "../schema/values.js";

const MAX_PROXIES = 32;

export interface Subnet {
  readonly address: string;
  /** How many leading bits count. */
  readonly prefix: number;
}

/** The result's path ends in a slash, and has nothing that HTML or a header would need escaped. */
const publicUrl = text("a page's address, such as https://ops.example.org/robots/", (typed) => {
  if (!/^https?:\/\/[^*?#@]+$/i.test(typed) || !URL.canParse(typed)) return undefined;
  const { origin, pathname } = new URL(typed);
  return /^[\w.~%/-]+$/.test(pathname) ? origin + `${pathname}/`.replace(/\/+/g, "/") : undefined;
});

const subnet = text("an IP address, or a range such as 172.17.0.0/16", (typed): Subnet | undefined => {
  const [, address = "", given] = /^([^/%]+)(?:\/(\d+))?$/.exec(typed) ?? [];
  const bits = isIP(address) === 6 ? 128 : 32;
  const prefix = Number(given ?? bits);
  return isIP(address) && prefix <= bits ? { address, prefix } : undefined;
});

export const consoleTransportSettings = z.object({
  consoleCert: optional(
    path,
    "serve HTTPS with this PEM certificate or chain; SIGHUP reads it again",
    "beyond loopback, one that the console makes",
  ),
  consoleKey: optional(path, "that certificate's private key", "in the certificate's file"),
  consolePlainHttp: optional(onOrOff, "serve the console unencrypted beyond loopback too"),
  consoleUrl: optional(publicUrl, "where browsers find the console, as behind a reverse proxy"),
  consoleProxies: optional(
    list(subnet, MAX_PROXIES),
    "believe the X-Forwarded-For of the proxy at this IP address or range; repeat it for several",
  ),
});

export type ConsoleTransportSettings = z.output<typeof consoleTransportSettings>;
