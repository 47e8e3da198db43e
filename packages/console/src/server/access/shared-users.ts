// Keeps the users file and the cluster's bucket in step. Only this file of the console's access loads the NATS client.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Broker, Bucket, WriteWindow } from "@emberlink/adapters/nats";
import { EmberlinkError } from "@emberlink/protocol";
import * as z from "zod/mini";
import type { SharedUsers } from "./accounts.js";
import { nameKey, type StoredUser } from "./stored-user.js";
import {
  mergeInto,
  mergeRecords,
  recordChanges,
  type UserRecord,
  type UserRecords,
  userRecord,
  usersOf,
} from "./user-records.js";
import { clusterFileIn, editionOf, readUsersFile, type UsersFile, usersFileIn, writeUsersFile } from "./users-file.js";

export type { SharedUsers };

const BUCKET = "emberlink-users";
const POLL_MS = 100;
/** A write that the broker has refused for this long is reported. */
const REPORT_AFTER_MS = 10_000;
const NO_RECORDS: UserRecords = new Map();

const entry = z.extend(userRecord, { version: z.literal(1) });
/** The bucket holds the JSON form. */
const entryJson = z.custom<z.input<typeof entry>>((json) => entry.safeParse(json).success);

/**
 * Give the result to the console, whose users it then is. Without a state folder they are kept only in memory.
 * Throws an `EmberlinkError` if the users file exists and cannot be read.
 */
export function shareUsers(broker: Broker, stateDir: string | undefined): SharedUsers & { close(): Promise<void> } {
  return new UserReplica(broker, stateDir);
}

/** Memory, the disk and the bucket each follow the merge of all three, and none waits for another. */
class UserReplica implements SharedUsers {
  readonly #broker: Broker;
  readonly #bucket: Bucket<z.input<typeof entry>>;
  readonly #paths: { readonly users: string; readonly cluster: string } | undefined;
  readonly #closing = new AbortController();
  readonly #loops: Promise<unknown>;
  /** All that has been stored here or at the broker. */
  readonly #records = new Map<string, UserRecord>();
  /** Edits by hand. They count here at once, but are published only once their ids are on the disk. */
  #edits = NO_RECORDS;
  /** The keys whose entries in the bucket cannot be read. Each may be a removal, and none is overwritten. */
  readonly #unreadable = new Set<string>();
  readonly #writes = new WriteWindow((key) => this.#publish(key));
  /** The keys whose records the bucket lacks, each with the time of the first write. */
  readonly #unconfirmed = new Map<string, number>();
  #users: { readonly list: readonly StoredUser[] | undefined } | undefined;
  /** Whether the bucket has been read, in this run or an earlier one. */
  #hasJoined = false;
  #isStored = false;
  /** The two files as they were last read or written. */
  #file: UsersFile | undefined;
  #copy: UserRecords | undefined;
  #edition: string | undefined;
  #isDamaged = false;
  readonly #faults = new Map<string, string>();

  constructor(broker: Broker, stateDir: string | undefined) {
    this.#broker = broker;
    if (stateDir !== undefined) {
      this.#paths = { users: usersFileIn(stateDir), cluster: clusterFileIn(stateDir) };
      this.#readFile(this.#paths.users);
      this.#hasJoined = existsSync(this.#paths.cluster);
      this.#copy = this.#readCopy(this.#paths.cluster);
      this.#keep(this.#copy?.values() ?? []);
    }
    this.#bucket = new Bucket(broker, { name: BUCKET, description: "The console's users", schema: entryJson });
    this.#bucket.on("change", (key) => this.#readEntry(key)).on("current", () => this.#readBucket());
    this.#loops = Promise.all([
      this.#repeat(() => this.#readIfChanged()),
      this.#repeat(() => this.#store()),
      this.#repeat(async () => {
        for (const key of this.#unconfirmed.keys()) this.#writes.add(key);
      }),
    ]);
  }

  get users(): readonly StoredUser[] | undefined {
    if (!this.#users) {
      const records = mergeRecords(this.#records, this.#edits.values());
      const readable = new Map([...records].filter(([key]) => !this.#unreadable.has(key)));
      this.#users = { list: records.size + this.#unreadable.size > 0 ? usersOf(readable) : undefined };
    }
    return this.#users.list;
  }

  refresh(): Promise<void> {
    return this.#readIfChanged();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#loops;
    // A removal that came just now must still hold after a restart without the broker.
    await this.#store();
  }

  async #repeat(step: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      await step();
      await sleep(POLL_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  #keep(records: Iterable<UserRecord>): void {
    for (const record of records) {
      const key = nameKey(record.name);
      const before = this.#records.get(key);
      mergeInto(this.#records, record, (message) => this.#broker.warn(message));
      if (this.#records.get(key) === before) continue;
      [this.#users, this.#isStored] = [undefined, false];
      this.#writes.add(key);
    }
  }

  #readBucket(): void {
    this.#unconfirmed.clear();
    if (this.#closing.signal.aborted) return;
    if (!this.#hasJoined) [this.#hasJoined, this.#isStored] = [true, false];
    for (const key of new Set([...this.#bucket.entries.keys(), ...this.#records.keys(), ...this.#unreadable]))
      this.#readEntry(key);
  }

  #readEntry(key: string): void {
    if (this.#closing.signal.aborted) return;
    const record = this.#recordInBucket(key);
    const { value, unreadable } = this.#bucket.entries.get(key) ?? {};
    if (record) this.#keep([record]);
    if (unreadable || (value && !record)) this.#unreadable.add(key);
    else this.#unreadable.delete(key);
    this.#users = undefined;
    this.#writes.add(key);
  }

  /** An entry under another name's key is no record: `user remove` could not reach it. */
  #recordInBucket(key: string): UserRecord | undefined {
    const json = this.#bucket.entries.get(key)?.value;
    if (!json) return undefined;
    const { name, user, history } = entry.parse(json);
    return nameKey(name) === key && (user?.name ?? name) === name ? { name, user, history } : undefined;
  }

  #publish(key: string): Promise<boolean> | undefined {
    const record = this.#records.get(key);
    if (!record || !this.#bucket.current || this.#closing.signal.aborted) return undefined;
    const name = JSON.stringify(record.name);
    if (this.#unreadable.has(key)) {
      this.#report(key, `the user ${name} cannot sign in here, as their entry in ${BUCKET} cannot be read`);
    } else if (isDeepStrictEqual(record, this.#recordInBucket(key))) {
      this.#faults.delete(key);
    } else {
      const sinceMs = this.#unconfirmed.get(key) ?? performance.now();
      if (performance.now() - sinceMs > REPORT_AFTER_MS)
        this.#report(key, `the user ${name} is not yet shared, as ${BUCKET} does not take the write; still trying`);
      this.#unconfirmed.set(key, sinceMs);
      return this.#bucket.write(key, z.encode(entry, { version: 1, ...record }));
    }
    this.#unconfirmed.delete(key);
    return undefined;
  }

  async #readIfChanged(): Promise<void> {
    if (!this.#paths) return;
    const edition = await editionOf(this.#paths.users);
    if (edition === this.#edition) return;
    try {
      this.#readFile(this.#paths.users);
      [this.#edition, this.#isDamaged] = [edition, false];
      this.#faults.delete("read");
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      [this.#edition, this.#isDamaged] = [undefined, true];
      this.#report("read", `${error.message}; the cluster's users still sign in. Mend the file, or delete it`);
    }
  }

  #readFile(path: string): void {
    const file = readUsersFile(path);
    this.#file = file;
    this.#keep(file?.records.values() ?? []);
    const edited = file ? recordChanges(file.records, file.users) : NO_RECORDS;
    this.#edits = new Map([...edited].filter(([key, record]) => record !== file?.records.get(key)));
    [this.#users, this.#isStored] = [undefined, false];
  }

  /** One that cannot be read is written anew, since the users file and the bucket have all that it had. */
  #readCopy(path: string): UserRecords | undefined {
    try {
      return readUsersFile(path)?.records;
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      this.#report("copy", `${error.message}; writing it anew`);
      return undefined;
    }
  }

  async #store(): Promise<void> {
    if (!this.#paths || this.#isStored) return;
    this.#isStored = true;
    try {
      // A damaged file is left for its owner to mend.
      if (!this.#isDamaged) await this.#storeFile(this.#paths.users);
      if (this.#hasJoined) await this.#storeCopy(this.#paths.cluster);
      this.#faults.delete("write");
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
      this.#isStored = false;
      if (!this.#closing.signal.aborted) this.#report("write", `${error.message}; still trying`);
    }
  }

  async #storeFile(path: string): Promise<void> {
    const file = this.#file;
    if (file ? isUnedited(file) && this.#equals(file.records) : this.#records.size === 0) return;
    let edited = NO_RECORDS;
    const make = (): UsersFile => {
      const latest = readUsersFile(path);
      if (latest) edited = recordChanges(latest.records, latest.users, (message) => this.#broker.warn(message));
      const records = mergeRecords(this.#records, edited.values());
      return { users: usersOf(records), records };
    };
    await writeUsersFile(path, make, this.#closing.signal);
    this.#keep(edited.values());
    // It may be deleted before the next poll, and so look as it did at the last.
    this.#edition = undefined;
    await this.#readIfChanged();
  }

  /** Another receiver may share the folder, so what the copy holds is kept. */
  async #storeCopy(path: string): Promise<void> {
    if (this.#copy && this.#equals(this.#copy)) return;
    let records = NO_RECORDS;
    const make = (): UsersFile => {
      this.#keep(this.#readCopy(path)?.values() ?? []);
      records = new Map(this.#records);
      return { users: [], records };
    };
    await writeUsersFile(path, make, this.#closing.signal);
    this.#copy = records;
  }

  #equals(records: UserRecords): boolean {
    return isDeepStrictEqual(records, this.#records);
  }

  /** Each fault is logged once, until it has ended. */
  #report(topic: string, message: string): void {
    if (this.#faults.get(topic) !== message) this.#broker.warn(message);
    this.#faults.set(topic, message);
  }
}

function isUnedited({ users, records }: UsersFile): boolean {
  const sorted = (list: readonly StoredUser[]): StoredUser[] => list.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return records.size > 0 && isDeepStrictEqual(sorted(users), sorted(usersOf(records)));
}
