import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { EmberlinkError } from "@emberlink/protocol";
import { FaultLog } from "./fault-log.js";
import type { StoredUser } from "./stored-user.js";
import { mergeRecords, recordChanges, type UserRecord, type UserRecords, usersOf } from "./user-records.js";
import { clusterFileIn, editionOf, readUsersFile, type UsersFile, usersFileIn, writeUsersFile } from "./users-file.js";

const NO_RECORDS: UserRecords = new Map();

export interface RecordFilesSetup {
  /** What the files are to hold. Call `noteChange` when it changes. */
  readonly records: UserRecords;
  /** Merges what the files hold into `records`. */
  keep(records: Iterable<UserRecord>): void;
  /** `edits` may have changed. */
  onEdits(): void;
  readonly warn: (message: string) => void;
  /** Ends the wait for another writer. */
  readonly signal: AbortSignal;
}

/** Keeps the users file, and its second copy, in step with a cluster's records in memory. */
export class RecordFiles {
  readonly #setup: RecordFilesSetup;
  readonly #faults: FaultLog;
  readonly #usersPath: string;
  readonly #copyPath: string;
  #edits = NO_RECORDS;
  /** Whether the bucket has been read, in this run or an earlier one. Until then there is no copy. */
  #hasJoined: boolean;
  #isStored = false;
  /** The two files as they were last read or written. */
  #file: UsersFile | undefined;
  #copy: UserRecords | undefined;
  #edition: string | undefined;
  #isDamaged = false;

  /** Throws an `EmberlinkError` if the users file exists and cannot be read. */
  constructor(stateDir: string, setup: RecordFilesSetup) {
    this.#setup = setup;
    this.#faults = new FaultLog(setup.warn);
    this.#usersPath = usersFileIn(stateDir);
    this.#copyPath = clusterFileIn(stateDir);
    this.#readFile();
    this.#hasJoined = existsSync(this.#copyPath);
    this.#copy = this.#readCopy();
    setup.keep(this.#copy?.values() ?? []);
  }

  /** Edits by hand. They count here at once, but join `records` only once their ids are on the disk. */
  get edits(): UserRecords {
    return this.#edits;
  }

  noteChange(): void {
    this.#isStored = false;
  }

  /** The bucket has been read. */
  noteJoined(): void {
    [this.#hasJoined, this.#isStored] = [true, false];
  }

  async readIfChanged(): Promise<void> {
    const edition = await editionOf(this.#usersPath);
    if (edition === this.#edition) return;
    try {
      this.#readFile();
      [this.#edition, this.#isDamaged] = [edition, false];
      this.#faults.end("read");
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      [this.#edition, this.#isDamaged] = [undefined, true];
      this.#faults.report("read", `${error.message}; the cluster's users still sign in. Mend the file, or delete it`);
    }
  }

  #readFile(): void {
    const file = readUsersFile(this.#usersPath);
    this.#file = file;
    this.#setup.keep(file?.records.values() ?? []);
    const edited = file ? recordChanges(file.records, file.users) : NO_RECORDS;
    this.#edits = new Map([...edited].filter(([key, record]) => record !== file?.records.get(key)));
    this.#isStored = false;
    this.#setup.onEdits();
  }

  /** One that cannot be read is written anew, since the users file and the bucket have all that it had. */
  #readCopy(): UserRecords | undefined {
    try {
      return readUsersFile(this.#copyPath)?.records;
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      this.#faults.report("copy", `${error.message}; writing it anew`);
      return undefined;
    }
  }

  async store(): Promise<void> {
    if (this.#isStored) return;
    this.#isStored = true;
    try {
      // A damaged file is left for its owner to mend.
      if (!this.#isDamaged) await this.#storeFile();
      if (this.#hasJoined) await this.#storeCopy();
      this.#faults.end("write");
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      this.#isStored = false;
      if (!this.#setup.signal.aborted) this.#faults.report("write", `${error.message}; still trying`);
    }
  }

  async #storeFile(): Promise<void> {
    const file = this.#file;
    if (file ? isUnedited(file) && this.#equals(file.records) : this.#setup.records.size === 0) return;
    let edited = NO_RECORDS;
    const make = (): UsersFile => {
      const latest = readUsersFile(this.#usersPath);
      if (latest) edited = recordChanges(latest.records, latest.users, this.#setup.warn);
      const records = mergeRecords(this.#setup.records, edited.values());
      return { users: usersOf(records), records };
    };
    await writeUsersFile(this.#usersPath, make, this.#setup.signal);
    this.#setup.keep(edited.values());
    // It may be deleted before the next poll, and so look as it did at the last.
    this.#edition = undefined;
    await this.readIfChanged();
  }

  /** Another receiver may share the folder, so what the copy holds is kept. */
  async #storeCopy(): Promise<void> {
    if (this.#copy && this.#equals(this.#copy)) return;
    let records = NO_RECORDS;
    const make = (): UsersFile => {
      this.#setup.keep(this.#readCopy()?.values() ?? []);
      records = new Map(this.#setup.records);
      return { users: [], records };
    };
    await writeUsersFile(this.#copyPath, make, this.#setup.signal);
    this.#copy = records;
  }

  #equals(records: UserRecords): boolean {
    return isDeepStrictEqual(records, this.#setup.records);
  }
}

function isUnedited({ users, records }: UsersFile): boolean {
  const sorted = (list: readonly StoredUser[]): StoredUser[] => list.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return records.size > 0 && isDeepStrictEqual(sorted(users), sorted(usersOf(records)));
}
