import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { formatAddress } from "@emberlink/config";
import { orUndefined } from "@emberlink/protocol";
import { namesIn } from "../tls/certificate.js";
import type { SiteOptions } from "./site.js";

export function isLoopback(host: string): boolean {
  return /^(localhost|(::ffff:)?127\.[\d.]+|::1)$/i.test(host);
}

/** The hosts by which a listener can be reached. Those that work from another machine come first. */
export function hostsOf(listenHost: string): string[] {
  if (listenHost !== "0.0.0.0" && listenHost !== "::") return [listenHost];
  const addresses = Object.values(orUndefined(networkInterfaces) ?? {}).flatMap((each = []) => each);
  const external = addresses.filter(({ family, internal }) => family === "IPv4" && !internal);
  return [...external.map(({ address }) => address), "127.0.0.1"];
}

/** The page's addresses, of which the first is the one to give a colleague. */
export function pageUrls({ listenHost, publicUrl, certificate }: SiteOptions, port: number): [string, ...string[]] {
  if (publicUrl !== undefined) return [publicUrl];
  const hosts = hostsOf(listenHost);
  const leaf = certificate?.value.leaf;
  // A browser trusts an authority's certificate only under the names in it.
  if (certificate && leaf?.issuer !== leaf?.subject && isIP(listenHost)) {
    const reachable = (name: string): boolean =>
      isLoopback(listenHost) ? name === "localhost" : !isLoopback(name) && (!isIP(name) || hosts.includes(name));
    hosts.unshift(...namesIn(certificate.value).filter(reachable).slice(0, 1));
  }
  const urls = [...new Set(hosts)].map(
    (host) => `${certificate ? "https" : "http"}://${formatAddress({ host, port })}/`,
  );
  return urls as [string, ...string[]];
}
