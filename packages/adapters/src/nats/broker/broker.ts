import { EventEmitter, once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { reasonOf } from "@emberlink/config";
import { type Warn, WarnOnce } from "@emberlink/protocol";
import { type JetStreamClient, jetstream } from "@nats-io/jetstream";
import {
  AuthorizationError,
  type ConnectionOptions,
  type Msg,
  type NatsConnection,
  PermissionViolationError,
  TimeoutError,
} from "@nats-io/transport-node";
import { type BrokerSettings, connectionOptions, readTls } from "./connection-options.js";
import { connectWith, type TransportHooks } from "./transport.js";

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
  /** It follows `#closing`, once the last messages have left. */
  readonly #closed = new AbortController();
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
          if (signal.aborted || performance.now() - failingSinceMs <= REPORT_AFTER_MS) return;
          this.#report(`${what}: ${reasonOf(error)}; still trying`);
          // A server can answer pings and nothing else, as when it is cut off from the rest of its cluster.
          if (error instanceof TimeoutError) void connection.nats.reconnect().catch(() => {});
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
    this.#closed.abort();
  }

  /** The client reconnects by itself, but not before its first success, nor once its credentials have been refused. */
  async #run(firstOptions: ConnectionOptions): Promise<void> {
    const { signal } = this.#closing;
    let reported: unknown;
    const hooks: TransportHooks = {
      signal: this.#closed.signal,
      tls: () => readTls(this.#settings),
      onFailure: (server, error) => {
        reported = error;
        this.#reportFailure(server, error);
      },
    };
    for (let options: ConnectionOptions | undefined = firstOptions; !signal.aborted; options = undefined) {
      try {
        // The files are read again, since credentials that were refused may have been renewed.
        const given = options ?? connectionOptions(this.#settings);
        await this.#follow(await connectWith({ ...TIMING, ...given, name: `emberlink ${this.name}` }, hooks));
      } catch (error) {
        if (error !== reported) this.#reportFailure(this.#settings.nats.servers.join(", "), error);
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
      else if (status.type === "error") this.#reportError(status.error);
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
    setMaxListeners(0, end.signal);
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

  #reportFailure(server: string, error: unknown): void {
    this.#report(`cannot connect to ${server}: ${explain(error)}; still trying`);
  }

  #reportError(error: Error): void {
    if (error instanceof AuthorizationError) this.#reportFailure(this.#settings.nats.servers.join(", "), error);
    // Subjects hold names and random ids, so there is no end to them.
    else if (error instanceof PermissionViolationError)
      this.#report(error.message, `${error.operation} ${error.subject.split(".")[0]}`);
    else this.#report(reasonOf(error));
  }

  #report(text: string, condition = text): void {
    this.#failures.report(condition, { code: "nats", message: `NATS: ${text}` });
  }
}

function explain(error: unknown): string {
  if (error instanceof AuthorizationError)
    return "it refused this receiver's credentials; check the user, password or token in --nats, or --nats-creds";
  if (error instanceof TimeoutError) return "it does not answer";
  // OpenSSL's own message is a line of its source, and differs each time.
  const { reason, code } = Object(error) as { reason?: unknown; code?: unknown };
  const text = typeof reason === "string" ? reason : reasonOf(error);
  if (text === "server does not support 'tls'") return "it does not offer TLS, which this receiver requires";
  if (/alert.*(certificate|unknown ca)/.test(text))
    return `it refused this receiver's certificate (${text}); check --nats-cert`;
  return /^UNABLE_TO_|SELF_SIGNED/.test(`${code}`) ? `its certificate is not trusted (${text}); check --nats-ca` : text;
}

/** Resolves once `signal` has aborted. */
export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
