// Keeps the console's users and the cluster's bucket in step. Only this file of the console's access loads the NATS client.

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Broker, Bucket, WriteWindow } from "@emberlink/adapters/nats";
import * as z from "zod/mini";
import type { SharedUsers } from "./accounts.js";
import { FaultLog } from "./fault-log.js";
import { RecordFiles } from "./record-files.js";
import { nameKey, type StoredUser } from "./stored-user.js";
import { mergeInto, mergeRecords, type UserRecord, userRecord, usersOf } from "./user-records.js";

export type { SharedUsers };

const BUCKET = "emberlink-users";
const POLL_MS = 100;
/** A write that the broker has refused for this long is reported. */
const REPORT_AFTER_MS = 10_000;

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
  readonly #files: RecordFiles | undefined;
  readonly #faults: FaultLog;
  readonly #closing = new AbortController();
  readonly #loops: Promise<unknown>;
  /** All that has been stored here or at the broker. */
  readonly #records = new Map<string, UserRecord>();
  /** The keys whose entries in the bucket cannot be read. Each may be a removal, and none is overwritten. */
  readonly #unreadable = new Set<string>();
  readonly #writes = new WriteWindow((key) => this.#publish(key));
  /** The keys whose records the bucket lacks, each with the time of the first write. */
  readonly #unconfirmed = new Map<string, number>();
  #users: { readonly list: readonly StoredUser[] | undefined } | undefined;

  constructor(broker: Broker, stateDir: string | undefined) {
    this.#broker = broker;
    this.#faults = new FaultLog((message) => broker.warn(message));
    if (stateDir !== undefined) {
      this.#files = new RecordFiles(stateDir, {
        records: this.#records,
        keep: (records) => this.#keep(records),
        onEdits: () => (this.#users = undefined),
        warn: (message) => broker.warn(message),
        signal: this.#closing.signal,
      });
    }
    this.#bucket = new Bucket(broker, { name: BUCKET, description: "The console's users", schema: entryJson });
    this.#bucket.on("change", (key) => this.#readEntry(key)).on("current", () => this.#readBucket());
    this.#loops = Promise.all([
      this.#repeat(() => this.refresh()),
      this.#repeat(async () => this.#files?.store()),
      this.#repeat(async () => {
        for (const key of this.#unconfirmed.keys()) this.#writes.add(key);
      }),
    ]);
  }

  get users(): readonly StoredUser[] | undefined {
    if (!this.#users) {
      const records = mergeRecords(this.#records, this.#files?.edits.values() ?? []);
      const readable = new Map([...records].filter(([key]) => !this.#unreadable.has(key)));
      this.#users = { list: records.size + this.#unreadable.size > 0 ? usersOf(readable) : undefined };
    }
    return this.#users.list;
  }

  async refresh(): Promise<void> {
    await this.#files?.readIfChanged();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#loops;
    // A removal that came just now must still hold after a restart without the broker.
    await this.#files?.store();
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
      this.#users = undefined;
      this.#files?.noteChange();
      this.#writes.add(key);
    }
  }

  #readBucket(): void {
    this.#unconfirmed.clear();
    if (this.#closing.signal.aborted) return;
    this.#files?.noteJoined();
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
      this.#faults.report(key, `the user ${name} cannot sign in here, as their entry in ${BUCKET} cannot be read`);
    } else if (isDeepStrictEqual(record, this.#recordInBucket(key))) {
      this.#faults.end(key);
    } else {
      const sinceMs = this.#unconfirmed.get(key) ?? performance.now();
      if (performance.now() - sinceMs > REPORT_AFTER_MS)
        this.#faults.report(
          key,
          `the user ${name} is not yet shared, as ${BUCKET} does not take the write; still trying`,
        );
      this.#unconfirmed.set(key, sinceMs);
      return this.#bucket.write(key, z.encode(entry, { version: 1, ...record }));
    }
    this.#unconfirmed.delete(key);
    return undefined;
  }
}
