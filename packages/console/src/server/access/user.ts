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

/** An update asks about each of its rows, and a user may have thousands of robots. */
const robotSets = new WeakMap<readonly string[], ReadonlySet<string>>();

export function hasRobot({ robots }: Pick<User, "robots">, robot: string): boolean {
  if (robots === null) return true;
  if (!robotSets.has(robots)) robotSets.set(robots, new Set(robots));
  return robotSets.get(robots)!.has(robot);
}

export function hasExpired({ expiresAtMs }: Pick<User, "expiresAtMs">): boolean {
  return expiresAtMs !== null && Date.now() >= expiresAtMs;
}
