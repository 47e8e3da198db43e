// Real receivers of one cluster, in this process.

import { join } from "node:path";
import { createReceiver } from "@emberlink/api";
import type { Receiver } from "@emberlink/link";
import { expect, onTestFinished } from "vitest";
import { eventually, type Robot, startRobot } from "../../../../link/src/testing/ends.js";
import { ClusterMember } from "../cluster-member.js";
import { startBroker } from "./nats-server.js";

export interface Member {
  readonly receiver: Receiver;
  readonly cluster: ClusterMember;
  readonly warnings: string[];
  close(): Promise<void>;
}

export interface MemberSetup {
  /** The names of its keys. Without them it has the single `key`. */
  readonly robots?: readonly string[];
  readonly key?: Uint8Array;
  readonly stateDir?: string;
  readonly listen?: string;
  readonly takesCommands?: boolean;
}

export function keyFor(robot: string): Uint8Array {
  return new Uint8Array(Buffer.alloc(32, robot));
}

export async function startMember(url: string, name: string, setup: MemberSetup): Promise<Member> {
  const { robots, key, stateDir, listen = "127.0.0.1:0", takesCommands = false } = setup;
  const keys = robots && new Map(robots.map((robot) => [robot, keyFor(robot)]));
  const receiver = await createReceiver({ listen, key, keys, stateDir: stateDir ?? false });
  const { broker, warnings } = startBroker(url, name);
  const cluster = new ClusterMember(receiver, broker, { folder: stateDir && join(stateDir, "nats"), takesCommands });
  let closing: Promise<void> | undefined;
  const closeAll = async (): Promise<void> => {
    cluster.leave();
    for (const part of [receiver, cluster, broker]) await part.close();
  };
  const close = (): Promise<void> => (closing ??= closeAll());
  onTestFinished(close);
  return { receiver, cluster, warnings, close };
}

export async function connectRobot({ receiver }: Member, name: string, options: object = {}): Promise<Robot> {
  const robot = await startRobot(receiver.address, { name, key: keyFor(name), stateDir: false, ...options });
  await eventually(() => expect(receiver.status(name).link).toBe("up"));
  return robot;
}

export function seesUp({ cluster }: Member, robot: string): Promise<void> {
  return eventually(() => expect(cluster.remoteRobots().get(robot)?.summary?.link).toBe("up"));
}
