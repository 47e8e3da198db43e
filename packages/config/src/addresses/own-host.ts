import { isIP } from "node:net";
import { hostname } from "node:os";

type Headers = { readonly host?: string | undefined };

/**
 * Checks a request's `Host` header. It guards against DNS rebinding, in which another site points its own name at this
 * host. An IP address cannot be used so. The port is not checked, because a tunnel changes it.
 */
export function isOwnHost(headers: Headers, listenHost: string): boolean {
  const name = hostNameOf(headers);
  const own = ["localhost", listenHost, hostname(), `${hostname()}.local`];
  return name !== undefined && (isIP(name) !== 0 || own.some((each) => each.toLowerCase() === name));
}

/** The name or IP address in a request's `Host` header, in lower case, if the header is well formed. */
export function hostNameOf({ host }: Headers): string | undefined {
  if (!host || /[@/\\?#]/.test(host) || !URL.canParse(`http://${host}`)) return undefined;
  return new URL(`http://${host}`).hostname.replace(/^\[|\]$/g, "");
}
