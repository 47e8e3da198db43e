import { hasRobot, ROLES, type User } from "./access/user.js";
import type { WatcherRow } from "./messages.js";

interface Page {
  readonly user: User;
  /** The robot that it shows in full. Without one, it shows all of its user's robots. */
  readonly robot: string | undefined;
}

/** Lists the users who watch any robot that `own` shows, so nobody learns of those who watch only other robots. */
export function watchersOf(own: Page, pages: Iterable<Page>): WatcherRow[] {
  const shows = ({ user, robot }: Page, name: string): boolean => (robot ?? name) === name && hasRobot(user, name);
  const shown = own.robot === undefined ? own.user.robots : [own.robot];
  const rows = new Map<string, WatcherRow>();
  for (const page of pages) {
    const { name, role } = page.user;
    if (page === own || (shown?.some((robot) => shows(page, robot)) ?? true))
      rows.set(name, { name, role, pages: (rows.get(name)?.pages ?? 0) + 1 });
  }
  return [...rows.values()].sort(
    (a, b) => ROLES.indexOf(b.role) - ROLES.indexOf(a.role) || a.name.localeCompare(b.name),
  );
}
