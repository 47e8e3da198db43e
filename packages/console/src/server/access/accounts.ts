import { isDeepStrictEqual } from "node:util";
import { EmberlinkError } from "@emberlink/protocol";
import { hashToken, type StoredUser } from "./stored-user.js";
import { hasExpired, TOKEN_USER, type User } from "./user.js";
import { editionOf, readUsers } from "./users-file.js";

/** The users of a cluster of receivers. */
export interface SharedUsers {
  /** `undefined` while no named user is known. It is the same list until it may have changed. */
  readonly users: readonly StoredUser[] | undefined;
  /** Takes in a change that was made on this host a moment ago. */
  refresh(): Promise<void>;
}

export interface AccountsSetup {
  /** The single token, which counts only while there is no users file. */
  readonly token: string;
  readonly usersFile?: string | undefined;
  /** These take the place of the users file. */
  readonly sharedUsers?: SharedUsers | undefined;
  readonly log?: ((message: string) => void) | undefined;
}

/** Why a token does not sign in. */
export type Denial = "unknown" | "expired" | "named_users";

/** Says whose a token is, by the users as they are now. */
export class Accounts {
  readonly #setup: AccountsSetup;
  readonly #singleHash: string;
  /** By the hash of the token, so the time that a lookup takes says nothing about any token. */
  #named: ReadonlyMap<string, StoredUser> | undefined;
  /** The list that `#named` was made from. */
  #users: readonly StoredUser[] | undefined;
  /** Identifies the file that was last read. */
  #edition: string | undefined;
  #fault: string | undefined;
  #refreshed = Promise.resolve();
  #background: Promise<void> | undefined;

  /** Throws an `EmberlinkError` if the users file exists and cannot be read. */
  constructor(setup: AccountsSetup) {
    this.#setup = setup;
    this.#singleHash = hashToken(setup.token);
    const { sharedUsers, usersFile } = setup;
    if (sharedUsers) this.#index(sharedUsers.users);
    else if (usersFile !== undefined) this.#index(readUsers(usersFile));
  }

  /** Returns the same object for as long as the user is unchanged. */
  userOf(tokenHash: string): User | Denial {
    const { sharedUsers } = this.#setup;
    if (sharedUsers) this.#update(sharedUsers.users);
    const isSingle = tokenHash === this.#singleHash;
    if (!this.#named) return isSingle ? TOKEN_USER : "unknown";
    const user = this.#named.get(tokenHash);
    if (!user) return isSingle ? "named_users" : "unknown";
    return hasExpired(user) ? "expired" : user;
  }

  /** Reads the file again if it has changed. If it cannot be read, the users stay as they were. */
  refresh(): Promise<void> {
    const { usersFile, sharedUsers } = this.#setup;
    if (sharedUsers) return sharedUsers.refresh().then(() => this.#update(sharedUsers.users));
    if (usersFile !== undefined) this.#refreshed = this.#refreshed.then(() => this.#readIfChanged(usersFile));
    return this.#refreshed;
  }

  /** Starts a refresh unless the last of these is still waiting for the disk. */
  refreshInBackground(): void {
    this.#background ??= this.refresh().then(() => {
      this.#background = undefined;
    });
  }

  async #readIfChanged(path: string): Promise<void> {
    const edition = await editionOf(path);
    if (edition === this.#edition) return;
    try {
      this.#update(readUsers(path));
      [this.#edition, this.#fault] = [edition, undefined];
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      if (error.message !== this.#fault) this.#setup.log?.(`${error.message}; keeping the previous users`);
      this.#fault = error.message;
    }
  }

  #update(users: readonly StoredUser[] | undefined): void {
    if (users === this.#users) return;
    if (!users) this.#setup.log?.(`${this.#setup.usersFile} is gone, so the console's single token signs in again`);
    else if (!this.#users) this.#setup.log?.("the console now has named users, so its single token no longer signs in");
    this.#index(users);
  }

  #index(users: readonly StoredUser[] | undefined): void {
    const kept = (user: StoredUser): StoredUser => {
      const earlier = this.#named?.get(user.tokenSha256);
      return isDeepStrictEqual(earlier, user) ? earlier! : user;
    };
    this.#users = users;
    this.#named = users && new Map(users.map((user) => [user.tokenSha256, kept(user)]));
  }
}
