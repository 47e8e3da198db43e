import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { ROLES, type User } from "./user.js";

/** More than one receiver holds, since a user's robots may be at several. A list of them fits in one NATS message. */
export const MAX_USER_ROBOTS = 10_000;

export interface StoredUser extends User {
  /** See `hashToken`. */
  readonly tokenSha256: string;
}

/** A user as JSON, in a file or at the broker. */
export const storedUser = z.codec(
  z.strictObject({
    name: z.string().check(z.minLength(1)),
    role: z.enum(ROLES),
    robots: z.nullable(z.readonly(z.array(z.string()).check(z.maxLength(MAX_USER_ROBOTS)))),
    expires: z.nullable(z.iso.datetime({ offset: true })),
    tokenSha256: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
  }),
  z.custom<StoredUser>(),
  {
    decode: ({ expires, ...user }) => ({ ...user, expiresAtMs: expires ? Date.parse(expires) : null }),
    encode: ({ name, role, robots, expiresAtMs, tokenSha256 }) => ({
      ...{ name, role, robots },
      expires: expiresAtMs === null ? null : new Date(expiresAtMs).toISOString(),
      tokenSha256,
    }),
  },
);

/** A token is 192 random bits, so a slow or salted hash would add nothing. */
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** Two names that differ only in case or form would be taken for one person in the audit log, so they have one key. */
export function nameKey(name: string): string {
  return createHash("sha256").update(name.trim().normalize("NFKC").toLowerCase()).digest("hex");
}
