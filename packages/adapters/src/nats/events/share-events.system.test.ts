import { once } from "node:events";
import { cpSync } from "node:fs";
import { audit } from "@emberlink/link";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { beforeEach, expect, test } from "vitest";
import { eventually, PATIENCE, startOperator, startPair, startRobot } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { receiverMetrics } from "../../prometheus/receiver-metrics.js";
import { natsClient, requireNatsServer, routeTo, startNatsServer } from "../testing/nats-server.js";
import { readStream, share } from "./testing/sharing.js";

beforeEach(requireNatsServer);

const ALERTS = "EMBERLINK_ALERTS";
const idOf = (number) => `0123456789abcdef-${number}`;
const lineOf = (type, number) =>
  JSON.stringify({
    ...{ type, robot: "far", id: idOf(number), name: `n${number % 7}`, data: null, ageMs: 5, ageMaxMs: 9 },
    ...{ raisedAt: new Date().toISOString(), time: new Date().toISOString(), receiver: "east" },
  });
const untilCurrent = (...all) => eventually(() => expect(all.every(({ shared }) => shared.alerts.current)).toBe(true));
const openIds = ({ shared }) => shared.alerts.open().map(({ id }) => id);
const otherReceiver = async () => (await startOperator("127.0.0.1:0", new Uint8Array(32).fill(9))).receiver;

async function watch(server) {
  const [client, lines] = [await natsClient([server]), []];
  client.subscribe("emberlink.>", {
    callback: (_, { subject, data }) => void lines.push({ subject, ...JSON.parse(Buffer.from(data)) }),
  });
  await client.flush();
  return { client, lines, ofType: (type) => lines.filter((line) => line.type === type) };
}

test("events go on their robot's subject, a message stays for a local reader, and a standby keeps quiet", async () => {
  const server = await startNatsServer();
  const [{ client, ofType }, { sender, receiver, alerts }] = [await watch(server), await startPair({ name: "a.*" })];
  let isOurs = true;
  const north = share(receiver, server.url, "north", { speaksFor: () => isOurs });
  await untilCurrent(north);
  const outcomes = [];
  sender.on("outcome", ({ outcome }) => outcomes.push(outcome));
  sender.alert("gas", { ppm: 410 });
  sender.message("map", 1);
  audit(receiver, { action: "sign_out", reason: "closed", robot: null, user: "ann" });
  await eventually(() => expect(["alert", "message", "audit"].map((type) => ofType(type).length)).toEqual([1, 1, 1]));
  const { id, raisedAt } = alerts[0];
  const added = { receiver: "north", time: expect.stringMatching(/^\d{4}-.*Z$/) };
  expect(ofType("alert")).toMatchObject([
    { subject: "emberlink.a%2E%2A.alert", id, raisedAt, data: { ppm: 410 }, ...added },
  ]);
  await eventually(async () =>
    expect(await readStream(client, "EMBERLINK_AUDIT")).toMatchObject([{ robot: null, user: "ann", ...added }]),
  );

  receiver.stop();
  await eventually(() => expect(ofType("status").at(-1).stop).toMatchObject({ confirmed: true }));
  expect([ofType("stop").length, outcomes]).toEqual([2, []]);
  receiver.on("message", () => {});
  await eventually(() => expect(outcomes).toEqual(["delivered"]));

  isOurs = false;
  const { published } = north.shared.live;
  receiver.stop();
  receiver.emit("status", receiver.status());
  expect([north.shared.live.published, ofType("message").length]).toEqual([published, 1]);
  const metrics = await receiverMetrics(receiver, undefined, undefined, north.shared)();
  expect(metrics).toContain('emberlink_nats_connected{end="receiver"} 1');
  expect(metrics).toContain('emberlink_nats_published_total{kind="alerts",end="receiver"} 1');
});

test("a stalled server is given a bounded amount, and then the newest value with its true age", async () => {
  const server = await startNatsServer();
  const [route, { ofType }, { receiver }] = [await routeTo(server), await watch(server), await startOperator()];
  const north = share(receiver, route.url, "north");
  await untilCurrent(north);
  route.cut();
  const sample = { robot: "rover", name: "v", ageMs: 0, ageMaxMs: 0, monotonicMs: receiver.status().monotonicMs - 500 };
  for (const type of ["telemetry", "backfill"])
    for (let value = 0; value < 20_000; value++) receiver.emit(type, { type, ...sample, value });
  receiver.emit("stop", { type: "stop", robot: "rover", id: "1", confirmed: false });
  const { published, dropped, waiting } = north.shared.live;
  expect(published).toBeLessThan(7000);
  expect([published + dropped.replaced + dropped.overflow, waiting]).toEqual([40_000, 1]);
  expect(north.warnings.filter((text) => text.includes("too slow"))).toHaveLength(1);
  route.restore();
  await eventually(() => expect(ofType("telemetry").at(-1).value).toBe(19_999));
  expect(ofType("telemetry").at(-1).ageMs).toBeGreaterThanOrEqual(500);
  expect(ofType("stop")).toHaveLength(1);
});

test("what waited for the broker outlasts the run, and is in the streams once though two receivers had it", async () => {
  const [server, folder] = [await startNatsServer(), scratchFolder()];
  await server.kill();
  const { sender, receiver } = await startPair();
  const first = share(receiver, server.url, "north", { folder });
  const [closed, open] = [sender.alert("closed"), sender.alert("open")];
  expect(await sender.flush(PATIENCE)).toBe(true);
  expect(first.shared.alerts.acknowledge("rover", closed)).toBe(true);
  audit(receiver, { action: "acknowledge", id: closed, name: "closed", robot: "rover", user: "ann" });
  expect([first.emitted, first.shared.waiting]).toEqual([
    [`alert ${closed}`, `alert ${open}`, `acknowledged ${closed}`],
    4,
  ]);
  await Promise.all([receiver.close(), first.shared.close(), first.broker.close()]);
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });

  await server.restart();
  const later = [
    share(await otherReceiver(), server.url, "north", { folder }),
    share(await otherReceiver(), server.url, "south", { folder: copy }),
  ];
  await eventually(() =>
    expect(later.map((each) => [each.shared.waiting, each.emitted])).toEqual(later.map(() => [0, [`alert ${open}`]])),
  );
  const client = await natsClient([server]);
  expect((await readStream(client, ALERTS)).map(({ type, id }) => `${type} ${id}`)).toEqual(first.emitted);
  expect(await readStream(client, "EMBERLINK_AUDIT")).toMatchObject([{ action: "acknowledge" }]);
});

test("an acknowledgement closes an alert at its receiver, at one that was away, and at one that gets it later", async () => {
  const server = await startNatsServer();
  const { sender, receiver } = await startPair();
  const [north, south] = [share(receiver, server.url, "north"), share(await otherReceiver(), server.url, "south")];
  const ids = [sender.alert("a"), sender.alert("b"), sender.alert("c")];
  await eventually(() => expect(openIds(south).sort()).toEqual(ids));
  expect(south.shared.alerts.open()[0]).toMatchObject({ robot: "rover", receiver: "north" });
  expect([ids[1], idOf(0)].map((id) => south.shared.alerts.nameOf({ robot: "rover", id }))).toEqual(["b", undefined]);
  expect([ids[0], ids[0], idOf(0)].map((id) => south.shared.alerts.acknowledge("rover", id))).toEqual([
    true,
    false,
    false,
  ]);
  expect(south.emitted.at(-1)).toBe(`acknowledged ${ids[0]}`);
  receiver.acknowledge("rover", ids[1]);
  await eventually(() =>
    expect([receiver.openAlerts().map(({ id }) => id), openIds(north), openIds(south)]).toEqual([
      [ids[2]],
      [ids[2]],
      [ids[2]],
    ]),
  );

  await north.shared.close();
  south.shared.alerts.acknowledge("rover", ids[2]);
  const back = share(receiver, server.url, "north");
  await eventually(() => expect([receiver.openAlerts(), openIds(back)]).toEqual([[], []]));

  const standby = await startOperator("127.0.0.1:0", new Uint8Array(32).fill(3));
  const west = share(standby.receiver, server.url, "west");
  await untilCurrent(west);
  const moved = await startRobot(standby.receiver.address, { key: new Uint8Array(32).fill(3) });
  moved.sender.alert("a", null, { id: ids[0] });
  await moved.sender.flush(PATIENCE);
  expect([standby.alerts.length, standby.receiver.openAlerts(), west.emitted]).toEqual([1, [], []]);
  await eventually(() => expect(west.shared.waiting).toBe(0));
  expect(await readStream(await natsClient([server]), ALERTS)).toHaveLength(6);
});

test("a long stream shows only what is open, garbage is ignored, and a stream that is made anew is read", async () => {
  const server = await startNatsServer();
  const client = await natsClient([server]);
  const north = share(await otherReceiver(), server.url, "north");
  await untilCurrent(north);
  for (let number = 0; number < 1500; number++) client.publish("emberlink.far.alert", lineOf("alert", number));
  for (const garbage of ["", "{", "null", lineOf("acknowledged", 1400)])
    client.publish("emberlink.other.acknowledged", garbage);
  for (let number = 0; number < 1000; number++)
    client.publish("emberlink.far.acknowledged", lineOf("acknowledged", number));
  await jetstream(client).publish("emberlink.far.alert", lineOf("alert", 0));
  const south = share(await otherReceiver(), server.url, "south");
  await untilCurrent(south);
  expect(south.emitted).toEqual(Array.from({ length: 500 }, (_, index) => `alert ${idOf(1000 + index)}`));
  expect([
    south.shared.alerts.ignored.unreadable,
    south.warnings.filter((text) => text.includes("ignored")).length,
  ]).toEqual([4, 1]);

  await (await jetstreamManager(client)).streams.delete(ALERTS);
  await eventually(() => jetstream(client).publish("emberlink.far.alert", lineOf("alert", 9999)));
  await eventually(() => expect(south.emitted.slice(500)).toEqual([`alert ${idOf(9999)}`]));
});

test("open alerts are published again into a stream that is made anew, but not into one that has let them go", async () => {
  const [server, folder] = [await startNatsServer(), scratchFolder()];
  const [client, { sender, receiver }] = [await natsClient([server]), await startPair()];
  const { streams } = await jetstreamManager(client);
  const streamHas = (ids) =>
    eventually(async () => expect((await readStream(client, ALERTS)).map(({ id }) => id)).toEqual(ids));
  const north = share(receiver, server.url, "north", { folder });
  const [open, closed] = [sender.alert("open"), sender.alert("closed")];
  await streamHas([open, closed]);
  receiver.acknowledge("rover", closed);
  await streamHas([open, closed, closed]);
  await streams.delete(ALERTS);
  await streamHas([open]);

  const end = ({ shared, broker }) => shared.close().then(() => broker.close());
  const restart = async () => {
    const run = share(receiver, server.url, "north", { folder });
    await untilCurrent(run);
    await eventually(() => expect(run.shared.waiting).toBe(0));
    await end(run);
    return run.shared.queues.alerts.counts.delivered;
  };
  await eventually(() => expect(north.shared.waiting).toBe(0));
  await end(north);
  expect(await restart()).toBe(0);
  await streams.delete(ALERTS);
  expect(await restart()).toBe(1);
  await streams.purge(ALERTS);
  expect(await restart()).toBe(0);
});

test("a message that came while there was no connection is published once there is one", async () => {
  const server = await startNatsServer();
  const [route, { ofType }, { sender, receiver }] = [await routeTo(server), await watch(server), await startPair()];
  route.cut();
  const { shared } = share(receiver, route.url, "north");
  const held = once(sender, "held");
  const id = sender.message("map", 1);
  await held;
  expect(shared.connected).toBe(false);
  route.restore();
  await eventually(() => expect(ofType("message")).toMatchObject([{ id }]));
  expect(ofType("message")[0].ageMs).toBeGreaterThan(200);
});

test("a full stream gives one warning, and takes the alerts once it has room", async () => {
  const server = await startNatsServer();
  const client = await natsClient([server]);
  const { streams } = await jetstreamManager(client);
  await streams.add({ name: ALERTS, subjects: ["emberlink.*.alert"], max_msgs: 1, discard: "new" });
  const { sender, receiver, operatorWarnings } = await startPair();
  const { shared } = share(receiver, server.url, "north");
  for (const name of "abc") sender.alert(name);
  await eventually(() => expect([shared.waiting, shared.queues.alerts.failing]).toEqual([2, true]));
  await streams.update(ALERTS, { max_msgs: -1 });
  await eventually(() =>
    expect(operatorWarnings.map(({ message }) => message)).toEqual([
      `NATS stream ${ALERTS}: it answers "maximum messages exceeded"; alerts are kept, and tried again`,
      `NATS stream ${ALERTS}: it works again`,
    ]),
  );
  await eventually(async () => expect((await readStream(client, ALERTS)).map(({ name }) => name)).toEqual([..."abc"]));
});

test("a refused permission gives one warning, and holds up no other subject", async () => {
  const user = '{ user: recv, password: pw, permissions: { publish: { deny: "emberlink.*.alert" } } }';
  const server = await startNatsServer(`authorization { users: [${user}] }`);
  const { sender, receiver, operatorWarnings } = await startPair();
  const { shared, warnings } = share(receiver, server.url.replace("//", "//recv:pw@"), "north");
  const id = sender.alert("gas");
  await eventually(() => expect(shared.queues.alerts.counts.failed).toBeGreaterThan(2));
  receiver.acknowledge("rover", id);
  await eventually(() => expect([shared.queues.alerts.counts.delivered, shared.waiting]).toEqual([1, 1]));
  expect(operatorWarnings.map(({ message }) => message)).toEqual([
    expect.stringContaining("lacks a permission for emberlink.*.alert"),
  ]);
  expect(warnings.slice(1)).toEqual(['NATS: Permissions Violation for Publish to "emberlink.rover.alert"']);
});

test("a robot keeps its alert while the server is silent, but not for ever", async () => {
  const route = await routeTo(await startNatsServer());
  const { sender, receiver } = await startPair();
  const north = share(receiver, route.url, "north");
  await untilCurrent(north);
  receiver.on("alert", () => route.cut());
  const raisedAtMs = performance.now();
  sender.alert("gas");
  expect([await sender.flush(PATIENCE), north.shared.waiting]).toEqual([true, 1]);
  // A busy machine can only make it longer.
  expect(performance.now() - raisedAtMs).toBeGreaterThan(900);
});
