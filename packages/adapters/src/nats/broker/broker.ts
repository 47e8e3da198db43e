import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf } from "@emberlink/config";
import { type Warn, WarnOnce } from "@emberlink/protocol";
import { type JetStreamClient, jetstream } from "@nats-io/jetstream";
import { type ConnectionOptions, connect, type Msg, type NatsConnection } from "@nats-io/transport-node";
import { type BrokerSettings, connectionOptions } from "./connection-options.js";

const RETRY_MS = 250;
/** A task that has failed for this long is reported. An election after a server's death takes less. */
const REPORT_AFTER_MS = 10_000;
/** At the close, what has been published has this long to leave. */
const LAST_FLUSH_MS = 300;
/** A server that has lost its leader does not answer at all, so a short wait is what lets a retry find the next. */
export const JETSTREAM_TIMEOUT_MS = 2000;
const CLUSTER_REPLICAS = 3;

/**
 * A server that misses its pings is dropped within 4 s, along with all that waits to be written to it. That bounds the
 * memory which a stalled server can take.
 */
const TIMING: ConnectionOptions = {
  timeout: 2000,
  pingInterval: 1000,
  maxPingOut: 3,
  reconnectTimeWait: RETRY_MS,
  maxReconnectAttempts: -1,
  noAsyncTraces: true,
};

/** One unbroken connection to a server. */
export interface Connection {
  readonly nats: NatsConnection;
  readonly jetstream: JetStreamClient;
  /** For a stream that is created through this connection. */
  readonly replicas: number;
  /** Aborts when the connection breaks, or the broker is closed. */
  readonly signal: AbortSignal;
}

/** A receiver's connection to NATS, which never gives up and never makes its caller wait. */
export class Broker extends EventEmitter<{ connect: [Connection]; disconnect: [] }> {
  /** This receiver's name among the others. */
  readonly name: string;
  readonly #settings: BrokerSettings;
  readonly #warn: Warn;
  readonly #failures: WarnOnce;
  readonly #closing = new AbortController();
  readonly #subscriptions = new Map<string, (message: Msg) => void>();
  #client: NatsConnection | undefined;
  #current: { readonly connection: Connection; readonly end: AbortController } | undefined;

  /** Throws an `EmberlinkError` if a file of credentials cannot be used. */
  constructor(name: string, settings: BrokerSettings, warn: Warn) {
    super();
    this.setMaxListeners(0);
    this.name = name;
    this.#settings = settings;
    this.#warn = warn;
    this.#failures = new WarnOnce(warn);
    void this.#run(connectionOptions(settings));
  }

  /** It is `undefined` while no server is reachable. */
  get connection(): Connection | undefined {
    return this.#current?.connection;
  }

  /** Returns whether the message was written. Nothing is kept for a later connection. */
  publish(subject: string, payload: string, reply?: string): boolean {
    const { nats } = this.connection ?? {};
    try {
      nats?.publish(subject, payload, { reply });
      return nats !== undefined;
    } catch (error) {
      this.#report(`a message was not published: ${reasonOf(error)}`);
      return false;
    }
  }

  /** The subscription lasts until the broker is closed. */
  subscribe(subject: string, onMessage: (message: Msg) => void): void {
    this.#subscriptions.set(subject, onMessage);
    if (this.#client) this.#subscribe(this.#client, subject, onMessage);
  }

  /**
   * Runs `task` on each connection, and again whenever it ends or fails. It must end soon after the connection's signal
   * aborts. `what` begins the warning about a lasting failure.
   */
  whileConnected(what: string, task: (connection: Connection) => Promise<void>): void {
    const repeat = async (connection: Connection): Promise<void> => {
      const { signal } = connection;
      let failingSinceMs: number | undefined;
      while (!signal.aborted) {
        const startMs = performance.now();
        await task(connection).catch((error: unknown) => {
          // A task that ran for that long had recovered.
          if (failingSinceMs === undefined || performance.now() - startMs > REPORT_AFTER_MS)
            failingSinceMs = performance.now();
          if (!signal.aborted && performance.now() - failingSinceMs > REPORT_AFTER_MS)
            this.#report(`${what}: ${reasonOf(error)}; still trying`);
        });
        await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    };
    this.on("connect", (connection) => void repeat(connection));
    if (this.connection) void repeat(this.connection);
  }

  warn(text: string): void {
    this.#warn({ code: "nats", message: `NATS: ${text}` });
  }

  async close(): Promise<void> {
    const { nats } = this.connection ?? {};
    this.#closing.abort();
    this.#failures.close();
    this.#endConnection();
    await Promise.race([nats?.flush().catch(() => {}), sleep(LAST_FLUSH_MS, undefined, { ref: false })]);
    await this.#client?.close();
  }

  /** The client reconnects by itself, but not before its first success, nor once its credentials have been refused. */
  async #run(firstOptions: ConnectionOptions): Promise<void> {
    const { signal } = this.#closing;
    for (let options: ConnectionOptions | undefined = firstOptions; !signal.aborted; options = undefined) {
      try {
        // The files are read again, since credentials that were refused may have been renewed.
        const given = options ?? connectionOptions(this.#settings);
        await this.#follow(await connect({ ...TIMING, ...given, name: `emberlink ${this.name}` }));
      } catch (error) {
        this.#report(`cannot connect to ${this.#settings.nats.servers.join(", ")}: ${reasonOf(error)}; still trying`);
      }
      await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }

  async #follow(client: NatsConnection): Promise<void> {
    if (this.#closing.signal.aborted) return client.close();
    this.#client = client;
    const statuses = client.status();
    for (const [subject, onMessage] of this.#subscriptions) this.#subscribe(client, subject, onMessage);
    this.#beginConnection(client);
    for await (const status of statuses) {
      if (status.type === "reconnect") this.#beginConnection(client);
      else if (status.type === "error") this.#report(forAnyRobot(reasonOf(status.error)));
      else if (status.type === "disconnect" && this.#endConnection())
        this.warn(`lost the connection to ${status.server}; this receiver's own robots go on as before`);
    }
    this.#client = undefined;
    this.#endConnection();
  }

  #subscribe(client: NatsConnection, subject: string, onMessage: (message: Msg) => void): void {
    // An error is also a status of the connection, and is reported there.
    client.subscribe(subject, { callback: (error, message) => void (error || onMessage(message)) });
  }

  #beginConnection(nats: NatsConnection): void {
    if (this.#closing.signal.aborted) return;
    this.#endConnection();
    const end = new AbortController();
    const connection = {
      nats,
      jetstream: jetstream(nats, { timeout: JETSTREAM_TIMEOUT_MS, checkAPI: false }),
      replicas: this.#settings.natsReplicas ?? (nats.info?.cluster ? CLUSTER_REPLICAS : 1),
      signal: end.signal,
    };
    this.#current = { connection, end };
    this.#failures.clear();
    this.warn(`connected to ${nats.getServer()} as "${this.name}"`);
    this.emit("connect", connection);
  }

  /** Returns whether there was one. */
  #endConnection(): boolean {
    const ended = this.#current;
    if (!ended) return false;
    this.#current = undefined;
    ended.end.abort();
    this.emit("disconnect");
    return true;
  }

  #report(text: string): void {
    this.#failures.report(text, { code: "nats", message: `NATS: ${text}` });
  }
}

/** A permission that is missing for a whole fleet is one fault. */
function forAnyRobot(error: string): string {
  return error.replace(/(Publish to "emberlink\.)[^."]+/, "$1ROBOT");
}

/** Resolves once `signal` has aborted. */
export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
