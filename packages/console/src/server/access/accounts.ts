import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { codeOf } from "@emberlink/config";
import { EmberlinkError } from "@emberlink/protocol";
import { hasExpired, TOKEN_USER, type User } from "./user.js";
import { hashToken, readUsers, type StoredUser } from "./users-file.js";

export interface AccountsSetup {
  /** The single token, which counts only while there is no users file. */
  readonly token: string;
  readonly usersFile?: string | undefined;
  readonly log?: ((message: string) => void) | undefined;
}

/** Why a token does not sign in. */
export type Denial = "unknown" | "expired" | "named_users";

/** Says whose a token is, by the users file as it is now. */
export class Accounts {
  readonly #setup: AccountsSetup;
  readonly #singleHash: string;
  /** By the hash of the token, so the time that a lookup takes says nothing about any token. */
  #named: ReadonlyMap<string, StoredUser> | undefined;
  /** Identifies the file that was last read. */
  #edition: string | undefined;
  #fault: string | undefined;
  #refreshed = Promise.resolve();
  #background: Promise<void> | undefined;

  /** Throws an `EmberlinkError` if the users file exists and cannot be read. */
  constructor(setup: AccountsSetup) {
    this.#setup = setup;
    this.#singleHash = hashToken(setup.token);
    if (setup.usersFile !== undefined) this.#read(setup.usersFile);
  }

  /** Returns the same object for as long as the user is unchanged. */
  userOf(tokenHash: string): User | Denial {
    const isSingle = tokenHash === this.#singleHash;
    if (!this.#named) return isSingle ? TOKEN_USER : "unknown";
    const user = this.#named.get(tokenHash);
    if (!user) return isSingle ? "named_users" : "unknown";
    return hasExpired(user) ? "expired" : user;
  }

  /** Reads the file again if it has changed. If it cannot be read, the users stay as they were. */
  refresh(): Promise<void> {
    const { usersFile } = this.#setup;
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
    const edition = await stat(path, { bigint: true }).then(
      ({ ino, size, ctimeNs }) => `${ino} ${size} ${ctimeNs}`,
      codeOf,
    );
    if (edition === this.#edition) return;
    try {
      const hadNamedUsers = this.#named !== undefined;
      this.#read(path);
      [this.#edition, this.#fault] = [edition, undefined];
      if ((this.#named !== undefined) === hadNamedUsers) return;
      this.#setup.log?.(
        hadNamedUsers
          ? `${path} is gone, so the console's single token signs in again`
          : "the console now has named users, so its single token no longer signs in",
      );
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      if (error.message !== this.#fault) this.#setup.log?.(`${error.message}; keeping the previous users`);
      this.#fault = error.message;
    }
  }

  #read(path: string): void {
    const users = readUsers(path);
    const kept = (user: StoredUser): StoredUser => {
      const earlier = this.#named?.get(user.tokenSha256);
      return isDeepStrictEqual(earlier, user) ? earlier! : user;
    };
    this.#named = users && new Map(users.map((user) => [user.tokenSha256, kept(user)]));
  }
}
