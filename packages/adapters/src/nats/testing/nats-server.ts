// Debian's nats-server on loopback, alone or as a cluster. All of it ends with the test.

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer, connect as dial, type Socket } from "node:net";
import { join } from "node:path";
import { natsSettings } from "@emberlink/config";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { type ConnectionOptions, connect, type NatsConnection } from "@nats-io/transport-node";
import { expect, onTestFinished, type TestContext } from "vitest";
import { eventually } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { Broker } from "../broker/broker.js";

/** Debian puts it in /usr/sbin, which is not on every user's PATH. */
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
/** Below the ports that the system hands out by itself, so that none is taken while its server is down. */
const PORTS = { first: 12_000, count: 18_000 } as const;

export interface NatsServer {
  readonly url: string;
  readonly port: number;
  signal(signal: "SIGSTOP" | "SIGCONT"): void;
  kill(): Promise<void>;
  /** Starts it again, with what it had stored. */
  restart(): Promise<void>;
}

export function requireNatsServer(context: TestContext): void {
  context.skip(spawnSync("nats-server", ["--version"], { env }).status !== 0, "nats-server is not installed");
}

export async function reservePort(): Promise<number> {
  for (;;) {
    const port = PORTS.first + Math.floor(Math.random() * PORTS.count);
    const probe = createServer().listen(port, "127.0.0.1");
    const isFree = await once(probe, "listening").then(Boolean, () => false);
    if (isFree) return once(probe.close(), "close").then(() => port);
  }
}

/** `config` is added to the server's file. */
export async function startNatsServer(config = ""): Promise<NatsServer> {
  const [port, folder] = [await reservePort(), scratchFolder()];
  const file = join(folder, "nats.conf");
  const own = `server_name: n${port}\nlisten: "127.0.0.1:${port}"\njetstream { store_dir: "${folder}" }`;
  writeFileSync(file, `${own}\n${config}`);
  let child: ChildProcess;
  const restart = async (): Promise<void> => {
    let log = "";
    child = spawn("nats-server", ["-c", file], { env, stdio: ["ignore", "ignore", "pipe"] });
    child.stderr!.on("data", (text) => {
      log += text;
    });
    await eventually(() => expect(log).toContain("Server is ready"));
  };
  const kill = async (): Promise<void> => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  };
  onTestFinished(kill);
  await restart();
  return { url: `nats://127.0.0.1:${port}`, port, signal: (signal) => void child.kill(signal), kill, restart };
}

/** Resolves once JetStream has a leader. */
export async function startNatsCluster(): Promise<NatsServer[]> {
  const ports = [await reservePort(), await reservePort(), await reservePort()];
  const routes = JSON.stringify(ports.map((port) => `nats://127.0.0.1:${port}`));
  const servers = await Promise.all(
    ports.map((port) => startNatsServer(`cluster { name: test, listen: "127.0.0.1:${port}", routes: ${routes} }`)),
  );
  const client = await natsClient(servers);
  await eventually(() => jetstreamManager(client, { timeout: 500 }));
  await client.close();
  return servers;
}

export function urlsOf(servers: readonly { url: string }[]): string {
  return servers.map(({ url }) => url).join(",");
}

/** An ordinary client, which outlasts its servers' restarts. */
export async function natsClient(
  servers: readonly { url: string }[],
  options?: ConnectionOptions,
): Promise<NatsConnection> {
  const patience = { maxReconnectAttempts: -1, reconnectTimeWait: 100 };
  const client = await connect({ servers: servers.map(({ url }) => url), ...patience, ...options });
  onTestFinished(() => client.close());
  return client;
}

/** `settings` are more of the `nats…` settings. */
export function startBroker(
  url: string,
  name = "north",
  settings: object = {},
): { broker: Broker; warnings: string[] } {
  const warnings: string[] = [];
  const { nats, ...rest } = natsSettings.parse({ nats: url, ...settings });
  const broker = new Broker(name, { ...rest, nats: nats! }, ({ message }) => warnings.push(message));
  onTestFinished(() => broker.close());
  return { broker, warnings };
}

/**
 * Waits until a bucket's entry matches. It reads through a consumer, because nats-server 2.9.10 can stop answering a
 * client that polls for a key while its bucket is being made.
 */
export async function expectStored(
  server: { url: string },
  bucket: string,
  key: string,
  expected: object,
): Promise<void> {
  const client = await natsClient([server]);
  const { consumers } = jetstream(client, { timeout: 2000 });
  const consumer = await eventually(() => consumers.get(`KV_${bucket}`, { filter_subjects: `$KV.${bucket}.${key}` }));
  let newest = "";
  const messages = await consumer.consume({
    callback(message) {
      newest = message.string();
    },
  });
  await eventually(() => expect(JSON.parse(newest)).toMatchObject(expected));
  messages.stop();
}

export interface Route {
  readonly url: string;
  /** Holds all bytes both ways, as a network that has gone silent does. */
  cut(): void;
  restore(): void;
}

/** A way to a single server that can be cut for one client. A cluster would tell the client of other ways. */
export async function routeTo({ port }: NatsServer): Promise<Route> {
  const sockets = new Set<Socket>();
  let isCut = false;
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = dial({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on("data", (bytes) => to.write(bytes)).on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.destroy());
      if (isCut) from.pause();
    }
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  });
  const setCut = (cut: boolean): void => {
    isCut = cut;
    for (const socket of sockets) cut ? socket.pause() : socket.resume();
  };
  const url = `nats://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { url, cut: () => setCut(true), restore: () => setCut(false) };
}
