// Subjects have three roots, so that NATS permissions can tell watching from acting, and both from being a receiver.

import { unescape as decodePercents } from "node:querystring";

export const EVENT_ROOT = "emberlink";
export const REQUEST_ROOT = "emberlink-request";
export const PEER_ROOT = "emberlink-peer";

/** The token of an event that concerns no one robot, and of a request for all of them. No name escapes to it. */
const NO_ROBOT = "~";
const SURROGATE = /%ED%([AB].)%([89AB].)/g;
const TOKEN = /^(?:[\w-]|%[0-9A-F]{2})+$/;

/** Percent-encodes all but ASCII letters, digits, `_` and `-`, so that a name is one token and never a wildcard. */
export function tokenOf(robot: string | null): string {
  if (!robot) return NO_ROBOT;
  return robot.replace(/[^\w-]+/g, (run) => [...run].map(hexOf).join("").toUpperCase().replace(/../g, "%$&"));
}

/** UTF-8 would turn every lone surrogate into U+FFFD, so one is coded as any other code point would be (WTF-8). */
function hexOf(character: string): string {
  const code = character.codePointAt(0)!;
  const isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return Buffer.from(
    isSurrogate ? [0xed, 0x80 | ((code >> 6) & 0x3f), 0x80 | (code & 0x3f)] : Buffer.from(character),
  ).toString("hex");
}

/**
 * The inverse of `tokenOf`. Returns `undefined` for any other spelling of a name, which could slip past a permission
 * that denies the name's own token.
 */
export function robotOf(token: string): string | null | undefined {
  if (token === NO_ROBOT) return null;
  if (!TOKEN.test(token)) return undefined;
  const robot = decodePercents(
    token.replace(SURROGATE, (_, high: string, low: string) =>
      String.fromCharCode(0xd000 | ((Number.parseInt(high, 16) & 0x3f) << 6) | (Number.parseInt(low, 16) & 0x3f)),
    ),
  );
  return tokenOf(robot) === token ? robot : undefined;
}

export function eventSubject(robot: string | null, type: string): string {
  return `${EVENT_ROOT}.${tokenOf(robot)}.${type}`;
}

/** A bucket's keys may hold `=` but not `%`. */
export function keyOf(name: string): string {
  return tokenOf(name).replaceAll("%", "=");
}

/** The inverse of `keyOf`. */
export function nameOf(key: string): string | undefined {
  return key.includes("%") ? undefined : (robotOf(key.replaceAll("=", "%")) ?? undefined);
}
