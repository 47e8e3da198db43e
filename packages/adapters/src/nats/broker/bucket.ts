import { EventEmitter } from "node:events";
import type { JsMsg } from "@nats-io/jetstream";
import { type KV, Kvm } from "@nats-io/kv";
import type * as z from "zod/mini";
import type { Broker, Connection } from "./broker.js";
import { readJson } from "./json.js";
import { followStream } from "./streams.js";
import { keyOf, nameOf } from "./subjects.js";

/** It also bounds the memory of each receiver's copy. */
const MAX_BUCKET_BYTES = 64 << 20;

export interface BucketPlan<Value> {
  readonly name: string;
  readonly description: string;
  readonly schema: z.ZodMiniType<Value>;
}

export interface BucketEntry<Value> {
  /** It is `undefined` if the entry was deleted, or is `unreadable`. */
  readonly value: Value | undefined;
  readonly revision: number;
  /** It does not fit the schema, as when a later Emberlink wrote it. */
  readonly unreadable: boolean;
}

/** A key-value bucket of JSON by name, with a copy in memory that follows it. The copy stays through an outage. */
export class Bucket<Value> extends EventEmitter<{ change: [name: string]; current: [] }> {
  readonly #broker: Broker;
  readonly #plan: BucketPlan<Value>;
  #entries = new Map<string, BucketEntry<Value>>();
  /** It is set while the copy is current. */
  #store: KV | undefined;
  #warnedUnreadable = false;

  constructor(broker: Broker, plan: BucketPlan<Value>) {
    super();
    this.#broker = broker;
    this.#plan = plan;
    broker.whileConnected(`cannot read the bucket ${plan.name}`, (connection) => this.#follow(connection));
  }

  /** Whether the copy is being kept up to date. Each time that it becomes so, any entry may have changed. */
  get current(): boolean {
    return this.#store !== undefined;
  }

  get entries(): ReadonlyMap<string, BucketEntry<Value>> {
    return this.#entries;
  }

  /**
   * Replaces the entry, provided that it is still as the copy has it now. `undefined` deletes it. Resolves to `false`
   * if another receiver wrote first, or the write is not known to have been stored.
   */
  async write(name: string, value: Value | undefined): Promise<boolean> {
    const [store, entries] = [this.#store, this.#entries];
    if (!store) return false;
    const condition = { previousSeq: entries.get(name)?.revision ?? 0 };
    try {
      const revision = await store.put(keyOf(name), value === undefined ? "" : JSON.stringify(value), condition);
      this.#keep(entries, name, { value, revision, unreadable: false });
      return true;
    } catch {
      return false;
    }
  }

  /** The whole bucket is read each time, since it may have been made anew with other revisions. */
  async #follow(connection: Connection): Promise<void> {
    const { name, description } = this.#plan;
    const options = { description, history: 1, max_bytes: MAX_BUCKET_BYTES, replicas: connection.replicas };
    const store = await new Kvm(connection.jetstream).create(name, options);
    const entries = new Map<string, BucketEntry<Value>>();
    try {
      await followStream(connection, (await store.status()).streamInfo, {
        resumeAfter: () => 0,
        onMessage: (message) => this.#read(entries, message),
        onCurrent: () => {
          [this.#store, this.#entries] = [store, entries];
          this.emit("current");
        },
      });
    } finally {
      if (this.#store === store) this.#store = undefined;
    }
  }

  #read(entries: Map<string, BucketEntry<Value>>, message: JsMsg): void {
    const name = nameOf(message.subject.slice(`$KV.${this.#plan.name}.`.length));
    if (name === undefined) return;
    const value = readJson(message, this.#plan.schema);
    const unreadable = value === undefined && message.data.length > 0;
    if (unreadable && !this.#warnedUnreadable) {
      this.#warnedUnreadable = true;
      this.#broker.warn(`an entry of the bucket ${this.#plan.name} cannot be read; it may need a later Emberlink`);
    }
    this.#keep(entries, name, { value, revision: message.seq, unreadable });
  }

  #keep(entries: Map<string, BucketEntry<Value>>, name: string, entry: BucketEntry<Value>): void {
    if (entry.revision <= (entries.get(name)?.revision ?? 0)) return;
    entries.set(name, entry);
    if (entries === this.#entries) this.emit("change", name);
  }
}
