import { scratchFolder } from "../../../sources/src/testing/files.js";
import type { Role, User } from "../server/access/user.js";
import { changeUsers, hashToken, usersFileIn } from "../server/access/users-file.js";
import { newToken } from "../server/http/token.js";

/** A users file that a test changes, as `emberlink user` would. */
export class Team {
  readonly usersFile = usersFileIn(scratchFolder({}));

  /** Returns the user's link to the console at `url`. */
  async add(url: string, name: string, role: Role, limits: Partial<User> = {}): Promise<string> {
    const token = newToken();
    const user = { name, role, robots: null, expiresAtMs: null, ...limits, tokenSha256: hashToken(token) };
    await changeUsers(this.usersFile, (users = []) => [...users, user]);
    return new URL(`#token=${token}`, url).href;
  }

  change(name: string, change: Partial<User>): Promise<void> {
    return changeUsers(this.usersFile, (users = []) =>
      users.map((user) => (user.name === name ? { ...user, ...change } : user)),
    );
  }

  remove(name: string): Promise<void> {
    return changeUsers(this.usersFile, (users = []) => users.filter((user) => user.name !== name));
  }
}
