// What the page knows of the other receivers.

import { duration } from "./format.js";
import type { ClusterUpdate, ReceiverRow } from "./messages.js";

/** Past this many, receivers are counted and not named. */
const MAX_NAMED = 2;
const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\]|\[::ffff:7f\w\w:\w+\])[:/]/;

export interface Peer extends Pick<ReceiverRow, "name" | "consoleUrl"> {
  /** An upper bound on the age of its rows, or `null` if it has not been heard. */
  readonly ageMs: number | null;
  readonly old: boolean;
}

export function unheardPeer(name: string): Peer {
  return { name, consoleUrl: null, ageMs: null, old: true };
}

/**
 * By name. `nowMs` is the page's own reading, so a receiver turns old even if no update says so. `ownUrl` is the address
 * at which the browser has this console.
 */
export function peersOf(cluster: ClusterUpdate | undefined, nowMs: number, ownUrl: string): Map<string, Peer> {
  const peerOf = ({ name, consoleUrl: given, asOfMs }: ReceiverRow): Peer => {
    if (asOfMs === null) return unheardPeer(name);
    const consoleUrl = given !== null && mayLeadToPeer(given, ownUrl) ? given : null;
    return { name, consoleUrl, ageMs: nowMs - asOfMs, old: nowMs - asOfMs > cluster!.oldAfterMs };
  };
  return new Map(cluster?.receivers.map((receiver) => [receiver.name, peerOf(receiver)]));
}

/** A loopback address leads to the browser's own host, where any program may have that port and would get the token. */
function mayLeadToPeer(url: string, ownUrl: string): boolean {
  return url !== ownUrl && (LOOPBACK.test(ownUrl) || !LOOPBACK.test(url));
}

/** Says in sentences which receivers are old and by how much, if any is. `what` is what came from them. */
export function describeOld(what: string, peers: ReadonlyMap<string, Peer>): string | undefined {
  const old = [...peers.values()].filter((peer) => peer.old);
  const who = (some: readonly Peer[]): string =>
    some.length > MAX_NAMED ? `${some.length} receivers` : some.map(({ name }) => isolated(name)).join(", ");
  const [heard, unheard] = [old.filter(({ ageMs }) => ageMs !== null), old.filter(({ ageMs }) => ageMs === null)];
  const ageMs = Math.max(...heard.map((peer) => peer.ageMs!));
  const parts = [
    heard.length > 0 && `${what} from ${who(heard)} are ${heard.length > 1 ? "up to " : ""}${duration(ageMs)} old.`,
    unheard.length > 0 && `Nothing has been heard from ${who(unheard)}.`,
  ];
  return parts.filter(Boolean).join(" ") || undefined;
}

/** As `bdi` does, this keeps a name's direction from the text around it. Its own controls could end the isolation. */
export function isolated(name: string): string {
  return `\u2068${name.replace(/\p{Bidi_Control}/gu, "")}\u2069`;
}

/** The address of a robot's page at its receiver. `token` must be one that holds there too. */
export function robotAddress({ consoleUrl }: Peer, robot: string, token: string | undefined): string | undefined {
  return consoleUrl === null ? undefined : `${consoleUrl}#${new URLSearchParams({ ...(token && { token }), robot })}`;
}
