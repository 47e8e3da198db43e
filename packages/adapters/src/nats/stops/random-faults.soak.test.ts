// Real receivers, robots and servers under a seeded series of stops, releases and faults.

import { setTimeout as sleep } from "node:timers/promises";
import { jetstreamManager } from "@nats-io/jetstream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { eventually, startRobot } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { keyFor, type Member, startMember } from "../testing/member.js";
import {
  natsClient,
  requireNatsServer,
  reservePort,
  routeTo,
  startNatsCluster,
  startNatsServer,
  urlsOf,
} from "../testing/nats-server.js";

const ROBOTS = ["ant", "bee", "cat", "é".repeat(32)];
const RECEIVERS = ["north", "south", "east"];
const FAULTS = ["cut", "restore", "restore", "restart receiver", "restart receiver", "restart robot", "server", "wipe"];
const step = fc.record({
  kind: fc.constantFrom("stop", "stop", "local stop", "stop all", "release", "release", "release", ...FAULTS),
  robot: fc.nat(ROBOTS.length - 1),
  receiver: fc.nat(RECEIVERS.length - 1),
  pauseMs: fc.constantFrom(0, 20, 200, 900),
});

test.for([1, 2, 3, 4])("seed %i: no stop is forgotten, and all ends agree", async (seed, context) => {
  requireNatsServer(context);
  // Only a single server can be cut off, and only a cluster can lose its quorum.
  const servers = seed % 2 === 0 ? await startNatsCluster() : [await startNatsServer()];
  const dead = new Set<(typeof servers)[number]>();
  const client = await natsClient(servers);
  const routes = servers.length > 1 ? [] : await Promise.all(RECEIVERS.map(() => routeTo(servers[0]!)));
  const sharedDir = seed % 3 === 0 ? scratchFolder() : undefined;
  const setups = await Promise.all(
    RECEIVERS.map(async () => {
      const listen = `127.0.0.1:${await reservePort()}`;
      return { robots: ROBOTS, stateDir: sharedDir ?? scratchFolder(), listen };
    }),
  );
  const start = (index: number) =>
    startMember(routes[index]?.url ?? urlsOf(servers), RECEIVERS[index]!, setups[index]!);
  const members: Member[] = await Promise.all(RECEIVERS.map((_, index) => start(index)));
  const to = setups.map(({ listen }) => listen);
  /** The robots that have been given a stop since they were last released. */
  const owed = new Set<number>();
  const robotSetups = ROBOTS.map((name) => ({ name, key: keyFor(name), stateDir: scratchFolder() }));
  const run = async (robot: number) =>
    (await startRobot(to, robotSetups[robot])).sender.on("release", () => owed.delete(robot));
  const robots = await Promise.all(ROBOTS.map((_, robot) => run(robot)));
  const stopOf = (robot: number) => robots[robot]!.status().stop;
  const release = (robot: number): void => {
    for (const { receiver } of members) {
      const { link, stop } = receiver.status(ROBOTS[robot]);
      if (link === "up" && stop?.confirmed) receiver.release(ROBOTS[robot]!, stop.id, { budgetMs: 2000 });
    }
  };

  for (const { kind, robot, receiver, pauseMs } of fc.sample(step, { seed, numRuns: 70, unbiased: true })) {
    const member = members[receiver]!;
    if (kind === "stop") member.cluster.stop(ROBOTS[robot]!);
    else if (kind === "local stop") member.receiver.stop(ROBOTS[robot]);
    else if (kind === "stop all") member.cluster.stop(null);
    else if (kind === "release") release(robot);
    else if (kind === "cut") routes[receiver]?.cut();
    else if (kind === "restore") routes[receiver]?.restore();
    else if (kind === "restart receiver") {
      await member.close();
      await sleep(pauseMs);
      members[receiver] = await start(receiver);
    } else if (kind === "restart robot") robots[robot] = await robots[robot]!.close().then(() => run(robot));
    else if (kind === "server") {
      const server = servers[receiver % servers.length]!;
      await (dead.delete(server) ? server.restart() : dead.add(server) && server.kill());
    } else {
      const { streams } = await jetstreamManager(client, { checkAPI: false, timeout: 1000 });
      await streams.delete("KV_emberlink-stops").catch(() => {});
    }
    if (kind === "stop all" || kind.endsWith("stop"))
      for (const each of kind === "stop all" ? ROBOTS.keys() : [robot]) owed.add(each);
    await sleep(pauseMs);
  }

  for (const route of routes) route.restore();
  for (const server of dead) await server.restart();
  const agree = () =>
    eventually(() => {
      for (const [index, name] of ROBOTS.entries()) {
        const statuses = members.map(({ receiver }) => receiver.status(name));
        expect(
          statuses.map(({ stop }) => stop?.id ?? null),
          name,
        ).toEqual(members.map(() => stopOf(index)));
        expect(
          statuses.filter(({ link, stop }) => link === "up" && stop?.confirmed !== false),
          name,
        ).toHaveLength(1);
      }
    });
  const settle = async () => {
    await eventually(() => expect(members.map(({ cluster }) => cluster.alerts.current)).not.toContain(false));
    // A stop that is going to come back has had the time to.
    await sleep(4000);
    await agree();
  };
  await settle();
  expect([...owed].filter((robot) => stopOf(robot) === null)).toEqual([]);
  for (const robot of ROBOTS.keys()) release(robot);
  await settle();
  expect(ROBOTS.map((_, robot) => stopOf(robot))).toEqual(ROBOTS.map(() => null));
});
