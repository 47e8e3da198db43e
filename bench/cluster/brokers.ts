// A JetStream cluster of three `nats-server` processes on loopback.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { EmberlinkError } from "@emberlink/protocol";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect, type NatsConnection } from "@nats-io/transport-node";
import { clockMs } from "../clock.js";
import { requireProgram } from "../programs.js";
import type { Teardown } from "../teardown.js";

const SERVERS = 3;
const START_LIMIT_MS = 30_000;
const RETRY_MS = 250;

export interface Brokers {
  readonly pids: readonly number[];
  readonly urls: readonly string[];
  /** An ordinary client. */
  readonly client: NatsConnection;
}

/** The servers must know each other's ports before they start. */
async function freePorts(count: number): Promise<number[]> {
  const probes = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = probes.map((probe) => (probe.address() as AddressInfo).port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}

/** Retries until `attempt` resolves. `what` completes "gave up waiting for". */
export async function whenReady<Result>(what: string, attempt: () => Promise<Result>): Promise<Result> {
  const endMs = clockMs() + START_LIMIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (cause) {
      if (clockMs() > endMs)
        throw new EmberlinkError("open_failed", `gave up waiting for ${what}: ${cause}`, { cause });
      await sleep(RETRY_MS);
    }
  }
}

/** Resolves once JetStream has a leader. */
export async function startBrokers(teardown: Teardown): Promise<Brokers> {
  // Debian puts it in /usr/sbin, which is not on every user's PATH.
  process.env.PATH += ":/usr/sbin";
  requireProgram("nats-server", "nats-server");
  const ports = await freePorts(2 * SERVERS);
  const urls = ports.map((port) => `nats://127.0.0.1:${port}`);
  const routes = urls.splice(SERVERS);
  const pids = routes.map((route, i) => {
    const own = ["--name", `n${i}`, "--addr", "127.0.0.1", "--port", `${ports[i]}`];
    const store = ["--jetstream", "--store_dir", teardown.makeFolder()];
    const cluster = ["--cluster_name", "bench", "--cluster", route, "--routes", routes.join(",")];
    const child = spawn("nats-server", [...own, ...store, ...cluster], { stdio: "ignore" });
    teardown.defer(() => child.kill("SIGKILL"));
    return child.pid!;
  });
  const client = await whenReady("nats-server", () => connect({ servers: urls }));
  teardown.defer(() => void client.close());
  await whenReady("JetStream", () => jetstreamManager(client, { timeout: 1000 }));
  return { pids, urls, client };
}
