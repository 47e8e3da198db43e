import { isIP } from "node:net";
import { hostname } from "node:os";

/**
 * Checks a request's `Host` header. It guards against DNS rebinding, in which another site points its own name at this
 * host. An IP address cannot be used so. The port is not checked, because a tunnel changes it.
 */
export function isOwnHost({ host }: { readonly host?: string | undefined }, listenHost: string): boolean {
  if (!host || /[@/\\?#]/.test(host) || !URL.canParse(`http://${host}`)) return false;
  const name = new URL(`http://${host}`).hostname.replace(/^\[|\]$/g, "");
  const own = ["localhost", listenHost, hostname(), `${hostname()}.local`];
  return isIP(name) !== 0 || own.some((each) => each.toLowerCase() === name);
}
