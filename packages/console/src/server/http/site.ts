import type { IncomingMessage } from "node:http";
import { BlockList, isIP } from "node:net";
import { hostNameOf, isOwnHost, type Subnet } from "@emberlink/config";
import type { CurrentCertificate } from "../tls/certificate.js";

export interface SiteOptions {
  readonly listenHost: string;
  /** Where browsers find the console, if that is not where it listens. Its path ends in a slash. */
  readonly publicUrl?: string | undefined;
  /** The reverse proxies whose `X-Forwarded-For` is believed. */
  readonly proxies?: readonly Subnet[] | undefined;
  readonly certificate?: CurrentCertificate | undefined;
}

type Request = Pick<IncomingMessage, "headers" | "url"> & { readonly socket: { readonly remoteAddress?: string } };

/** The names and the path under which the console is served, and what they say of a request. */
export class Site {
  /** It begins and ends with a slash. */
  readonly basePath: string;
  readonly #options: SiteOptions;
  readonly #publicUrl: URL | undefined;
  readonly #proxies = new BlockList();

  constructor(options: SiteOptions) {
    this.#options = options;
    this.#publicUrl = options.publicUrl === undefined ? undefined : new URL(options.publicUrl);
    this.basePath = this.#publicUrl?.pathname ?? "/";
    for (const { address, prefix } of options.proxies ?? [])
      this.#proxies.addSubnet(address, prefix, familyOf(address));
  }

  /** Guards against DNS rebinding, in which another site points its own name at this host. */
  answersTo(request: Request): boolean {
    const name = hostNameOf(request.headers);
    if (name === undefined) return false;
    // A proxy may put its own name for this host, such as a container's. No site on the internet has a name without a dot.
    const isUpstreamName = !name.includes(".") && this.#isProxy(request.socket.remoteAddress);
    return this.#isDirect(request) || name === this.#publicUrl?.hostname || isUpstreamName;
  }

  /** Guards against a socket that another site's page opens. */
  isFromOwnPage(request: Request): boolean {
    const { origin, host } = request.headers;
    if (origin === undefined || !this.answersTo(request)) return false;
    if (origin === this.#publicUrl?.origin) return true;
    return (
      this.#isDirect(request) && ["http", "https"].some((scheme) => new URL(`${scheme}://${host}`).origin === origin)
    );
  }

  /** The path within the console. A proxy may have left the base path in, taken it out, or put a slash in its place. */
  routeOf({ url = "" }: Request): string {
    const path = url.split("?")[0]!.replace(/^\/+/, "/");
    return path.startsWith(this.basePath) ? path.slice(this.basePath.length - 1) : path;
  }

  /** The nearest address that is not a named proxy's. A client can write anything to the left of that one. */
  clientAddress({ headers, socket }: Request): string {
    const forwarded = `${headers["x-forwarded-for"] ?? ""}`.split(",");
    let address = plainAddress(socket.remoteAddress ?? "") ?? "unknown";
    while (this.#isProxy(address)) {
      const earlier = plainAddress(forwarded.pop() ?? "");
      if (earlier === undefined) break;
      address = earlier;
    }
    return address;
  }

  /** Whether the request has one of this host's own names, or one of its certificate's. */
  #isDirect({ headers }: Request): boolean {
    const name = hostNameOf(headers);
    const { listenHost, certificate } = this.#options;
    // OpenSSL takes a leading dot to mean any name below.
    const isCertified = !!name && !name.startsWith(".") && certificate?.value.leaf.checkHost(name) !== undefined;
    return isCertified || isOwnHost(headers, listenHost);
  }

  #isProxy(address: string | undefined): boolean {
    return address !== undefined && this.#proxies.check(address, familyOf(address));
  }
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}

/** An IP address without the port that some proxies add, and without IPv6's prefix for IPv4. */
function plainAddress(text: string): string | undefined {
  const address = text
    .trim()
    .replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, "$1$2")
    .replace(/^::ffff:(?=[\d.]+$)|%.*/gi, "");
  return isIP(address) ? address : undefined;
}
