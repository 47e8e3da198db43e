// The page compiles against this file, so it uses nothing of Node.

/** Each role may do all that those before it may. */
export const ROLES = ["viewer", "driver", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface User {
  readonly name: string;
  readonly role: Role;
  /** `null` for all robots. */
  readonly robots: readonly string[] | null;
  /** On the wall clock. */
  readonly expiresAtMs: number | null;
}

/** Whoever has the single token of a console that has no named users. */
export const TOKEN_USER: User = { name: "admin", role: "admin", robots: null, expiresAtMs: null };

export function hasRole({ role }: Pick<User, "role">, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

export function hasRobot({ robots }: Pick<User, "robots">, robot: string): boolean {
  return robots?.includes(robot) ?? true;
}

export function hasExpired({ expiresAtMs }: Pick<User, "expiresAtMs">): boolean {
  return expiresAtMs !== null && Date.now() >= expiresAtMs;
}
