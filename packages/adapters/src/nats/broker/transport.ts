// The client's own transport, mended where a connection that must last for months needs it.

import { once } from "node:events";
import { isIP, Socket } from "node:net";
import { type TLSSocket, connect as upgrade } from "node:tls";
import {
  type ConnectionOptions,
  type NatsConnection,
  NatsConnectionImpl,
  setTransportFactory,
  type TlsOptions,
} from "@nats-io/transport-node";
import { NodeTransport, nodeResolveHost } from "@nats-io/transport-node/lib/node_transport.js";

export interface TransportHooks {
  /** It ends the socket in whatever state. The client itself cannot end an attempt to connect. */
  readonly signal: AbortSignal;
  /** It is called for each attempt, so that a renewed certificate is used. */
  tls(): TlsOptions | undefined;
  /** The client tells nobody why an attempt to reconnect failed. */
  onFailure(server: string, error: unknown): void;
}

type Server = Parameters<NodeTransport["connect"]>[0];
type Options = ConnectionOptions & { readonly hooks?: TransportHooks };

export function connectWith(options: ConnectionOptions, hooks: TransportHooks): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new Transport(), dnsResolveFn: nodeResolveHost });
  return NatsConnectionImpl.connect({ ...options, hooks } as Options);
}

class Transport extends NodeTransport {
  readonly #tcp = new Socket();
  #server!: Server;
  #hooks: TransportHooks | undefined;
  #hasEnded = false;
  readonly #end = (): void => {
    this.#hasEnded = true;
    this.#hooks?.signal.removeEventListener("abort", this.#end);
    // An error is what ends the wait for each step of `connect`, and the client removes listeners between those.
    (this.socket ?? this.#tcp).on("error", () => {}).destroy(new Error("the connection was given up"));
    this.#tcp.destroy();
  };

  /** The factory is global, so another client in this process may come here without hooks. */
  override async connect(server: Server, { hooks, ...options }: Options): Promise<void> {
    [this.#server, this.#hooks] = [server, hooks];
    hooks?.signal.throwIfAborted();
    hooks?.signal.addEventListener("abort", this.#end);
    try {
      await super.connect(server, hooks ? { ...options, tls: hooks.tls() } : options);
    } catch (error) {
      this.#report(error);
      throw error;
    }
    // In TLS 1.3 a server refuses the client's certificate only after the handshake.
    if (this.isEncrypted()) this.socket.on("error", (error) => "library" in error && this.#report(error));
  }

  override async dial({ hostname, port }: Server): Promise<Socket> {
    await once(this.#tcp.setNoDelay().connect(port, hostname), "connect");
    return this.#tcp;
  }

  /** The client gives no `host`, so the certificate of a server at an IP address would be checked against "localhost". */
  override async startTLS(): Promise<TLSSocket> {
    const host = this.#host();
    const names = { host, servername: isIP(host) ? undefined : host };
    const { ca, cert, key } = this.options.tls ?? {};
    const socket = upgrade({ socket: this.#tcp, ...names, ca, cert, key, rejectUnauthorized: true });
    this.socket = socket;
    await once(socket, "secureConnect");
    return socket;
  }

  /** The client would leave the socket open if the server had not yet greeted it. */
  override async close(error?: Error): Promise<void> {
    if (!this.connected) this.#report(error);
    await super.close(error);
    this.#end();
  }

  override discard(): void {
    super.discard();
    this.#end();
  }

  /** The client would first wait for its writes to leave, which they never do if the server has stalled. */
  override disconnect(): void {
    void this.close();
  }

  #host(): string {
    return this.#server.tlsName || this.#server.hostname;
  }

  #report(error: unknown): void {
    const host = this.#host();
    if (error && !this.#hasEnded)
      this.#hooks?.onFailure(`${isIP(host) === 6 ? `[${host}]` : host}:${this.#server.port}`, error);
  }
}
