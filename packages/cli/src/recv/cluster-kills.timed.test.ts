// Three NATS servers, two receivers, two robots and a page, of which each kind is killed in turn.

import { setTimeout as sleep } from "node:timers/promises";
import { monotonicMs } from "@emberlink/link";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { Kvm } from "@nats-io/kv";
import type { NatsConnection } from "@nats-io/transport-node";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  natsClient,
  requireNatsServer,
  startNatsCluster,
  urlsOf,
} from "../../../adapters/src/nats/testing/nats-server.js";
import { useBrowser } from "../../../console/src/testing/browser.js";
import { hold, takeControl } from "../../../console/src/testing/driving.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { makeKeys, type SiteReceiver, type SiteRobot, startReceiver, startRobot } from "./testing/site.js";

const BUDGET_MS = 1000;
/** The two hosts' clocks are read in whole milliseconds. */
const ROUNDING_MS = 5;
const openPage = useBrowser();

function every(periodMs: number, act: () => unknown): () => void {
  const timer = setInterval(act, periodMs);
  onTestFinished(() => clearInterval(timer));
  return () => clearInterval(timer);
}

async function request(client: NatsConnection, subject: string, body: object = {}) {
  return (await client.request(`emberlink-request.${subject}`, JSON.stringify(body), { timeout: 3000 })).json();
}

const linesOf = (robot: SiteRobot, type: string, name?: string) =>
  robot.lines.filter((line) => line.type === type && line.name === name);

async function alertsInStream(client: NatsConnection): Promise<string[]> {
  const consumer = await jetstream(client, { timeout: 2000 }).consumers.get("EMBERLINK_ALERTS");
  const count = (await consumer.info(true)).num_pending;
  const ids: string[] = [];
  for await (const message of await consumer.fetch({ max_messages: count, expires: 3000 })) ids.push(message.json().id);
  expect(ids).toHaveLength(count);
  return ids;
}

test("no alert is lost or doubled, no stop is forgotten and no late command is handed over", {
  timeout: 400_000,
}, async (context) => {
  requireNatsServer(context);
  const servers = await startNatsCluster();
  const client = await natsClient(servers, { pingInterval: 1000 });
  const keys = await makeKeys("rover", "parked");
  const receivers = await Promise.all(["north", "south"].map((name) => startReceiver(name, keys, urlsOf(servers))));
  const to = receivers.map(({ address }) => address);
  const commands = { drive: { budget_ms: BUDGET_MS }, lamp: { budget_ms: BUDGET_MS } };
  const rover = await startRobot("rover", keys, { to, source: "walkthrough", state_dir: scratchFolder(), commands });
  // It stores nothing, so once it is killed only the receivers know of its stop.
  const parked = await startRobot("parked", keys, { to, state_dir: "off" });

  const statuses = new Map();
  client.subscribe("emberlink.*.status", {
    callback: (_, message) => void statuses.set(message.json().robot, message.json()),
  });
  const statusOf = (robot: string, expected: object) => {
    statuses.delete(robot);
    return eventually(() => {
      expect(statuses.get(robot)).toMatchObject(expected);
      return statuses.get(robot);
    });
  };
  const receiverOf = async (robot: string): Promise<SiteReceiver> => {
    const { receiver } = await statusOf(robot, { link: "up" });
    return receivers.find(({ name }) => name === receiver)!;
  };

  let serial = 0;
  const raised = () => linesOf(rover, "accepted", "gas").map(({ id }) => id);
  const stopRaising = every(200, () => rover.write({ type: "alert", name: "gas", data: serial++ }));
  const alertsFlow = async () => {
    const count = raised().length;
    await eventually(async () => {
      const { streams } = await jetstreamManager(client, { checkAPI: false, timeout: 1000 });
      expect((await streams.info("EMBERLINK_ALERTS")).state.messages).toBeGreaterThan(count);
    });
  };

  // A program gives commands that say when they were made, by the clock that all processes here share.
  let stamp = { text: "", atMs: 0 };
  let isGiving = true;
  every(100, async () => {
    if (!isGiving) return;
    const madeAtMs = monotonicMs();
    const body = { name: "lamp", data: madeAtMs, stamp: stamp.text, afterMs: Math.floor(madeAtMs - stamp.atMs) };
    const reply = await request(client, "rover.command", body).catch(() => undefined);
    if (reply) stamp = { text: reply.stamp, atMs: monotonicMs() };
  });
  const gets = async (name: string, act: () => unknown = () => {}) => {
    const sinceMs = monotonicMs();
    const isNew = ({ monotonicMs, data }) => monotonicMs > sinceMs && (name === "lamp" || data.forward > 0);
    await eventually(async () => {
      await act();
      await vi.waitFor(() => expect(linesOf(rover, "command", name).some(isNew)).toBe(true), { timeout: 2000 });
    });
  };
  const expectNoLateLamp = () => {
    const agesMs = linesOf(rover, "command", "lamp").map((line) => line.monotonicMs - line.data);
    expect(Math.max(...agesMs)).toBeLessThanOrEqual(BUDGET_MS + ROUNDING_MS);
  };
  let page: Page;
  const drive = async () => {
    await page?.close();
    page = await openPage(context, `${(await receiverOf("rover")).consoleUrl}&robot=rover`);
    await takeControl(page);
    await gets("drive", () => hold(page, "w"));
    await gets("lamp");
  };
  const staysStopped = () => statusOf("parked", { link: "up", stop: { confirmed: true } });

  await alertsFlow();
  await drive();

  // A server dies. The stop is given before JetStream can have a new leader.
  for (const server of servers) {
    await server.kill();
    if (server === servers[0]) await eventually(() => request(client, "parked.stop"));
    await gets("drive", () => hold(page, "w"));
    await alertsFlow();
    await staysStopped();
    await server.restart();
    await eventually(async () => {
      const { streams } = await jetstreamManager(client, { checkAPI: false, timeout: 1000 });
      const { replicas } = (await streams.info("EMBERLINK_ALERTS")).cluster!;
      expect(replicas!.map(({ current }) => current)).toEqual([true, true]);
    });
  }

  // The servers stall, and then hand over the commands that they held. Only the newest of a name goes to the robot, so
  // the program pauses until that one is late too.
  let expired = 0;
  client.subscribe("emberlink.rover.outcome", {
    callback(_, message) {
      const { name, outcome } = message.json();
      if (name === "lamp" && outcome === "expired") expired++;
    },
  });
  await eventually(async () => {
    await gets("lamp");
    for (const server of servers) server.signal("SIGSTOP");
    await sleep(300);
    isGiving = false;
    const [expiredBefore, lampsBefore] = [expired, linesOf(rover, "command", "lamp").length];
    await Promise.all([sleep(1.2 * BUDGET_MS), gets("drive", () => hold(page, "w"))]);
    for (const server of servers) server.signal("SIGCONT");
    // If a connection was given up meanwhile, the commands went with it, and the stall is repeated.
    const isSettled = () => expired > expiredBefore || linesOf(rover, "command", "lamp").length > lampsBefore;
    await vi.waitUntil(isSettled, { timeout: 3000 }).finally(() => {
      isGiving = true;
    });
  });
  await gets("lamp");
  expectNoLateLamp();

  // The driver's receiver stalls until the robot has left it, with the page's commands waiting in its socket.
  const stalled = await receiverOf("rover");
  stalled.signal("SIGSTOP");
  const stalledAtMs = monotonicMs();
  const other = receivers.find((each) => each !== stalled)!;
  await statusOf("rover", { link: "up", receiver: other.name });
  await sleep(BUDGET_MS);
  stalled.signal("SIGCONT");
  await gets("lamp");

  // The other dies, so the robot comes back to the one that the page still shows.
  await other.kill();
  await statusOf("rover", { link: "up", receiver: stalled.name });
  await gets("lamp");
  const drivenSince = linesOf(rover, "command", "drive").filter(
    ({ monotonicMs }) => monotonicMs > stalledAtMs + BUDGET_MS,
  );
  expect(drivenSince.filter(({ data }) => data.forward > 0)).toEqual([]);
  await alertsFlow();
  await drive();

  // The robot gets a new stop, and dies with its receiver. The other was dead, so only the broker can tell it of that stop.
  await staysStopped();
  const { id } = await eventually(() => request(client, "parked.stop"));
  await eventually(async () => {
    const bucket = await new Kvm(jetstream(client, { timeout: 1000 })).open("emberlink-stops");
    expect((await bucket.get("parked"))?.json().stop).toBe(id);
  });
  await Promise.all([parked.kill(), stalled.kill()]);
  await Promise.all([parked.restart(), other.restart()]);
  await statusOf("parked", { link: "up", receiver: other.name, stop: { id, confirmed: true } });
  await alertsFlow();
  await drive();
  await stalled.restart();

  // The driven robot dies, and then the page.
  await rover.kill();
  await rover.restart();
  await alertsFlow();
  await drive();
  const failsafes = linesOf(rover, "failsafe", "drive").length;
  await page!.close();
  await eventually(() =>
    expect(
      linesOf(rover, "failsafe", "drive").length > failsafes ||
        linesOf(rover, "command", "drive").at(-1).data.forward === 0,
    ).toBe(true),
  );

  stopRaising();
  await eventually(async () => {
    const stored = await alertsInStream(client);
    expect(stored).toEqual(expect.arrayContaining(raised()));
    expect(new Set(stored).size).toBe(stored.length);
  });
  await staysStopped();
  expect(linesOf(parked, "release")).toEqual([]);
  expectNoLateLamp();
  expect(Math.max(...linesOf(rover, "command", "drive").map(({ ageMaxMs }) => ageMaxMs))).toBeLessThanOrEqual(
    BUDGET_MS,
  );
});
