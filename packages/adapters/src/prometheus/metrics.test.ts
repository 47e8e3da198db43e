import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseAddress } from "@emberlink/config";
import { createReceiver, monotonicMs, UdpSocket } from "@emberlink/link";
import { IP_UDP_BYTES } from "@emberlink/protocol";
import { expect, onTestFinished, test } from "vitest";
import { eventually, KEY, PATIENCE, startOperator, startPair, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { LinkCounts } from "./link-metrics.js";
import { receiverMetrics } from "./receiver-metrics.js";
import { senderMetrics } from "./sender-metrics.js";
import { serveReceiverMetrics } from "./serve.js";

const LOOPBACK = { host: "127.0.0.1", port: 0 };

/** The sum of the series that have all these labels, or `undefined` if there is none. */
function sum(text, name, labels = {}) {
  const wanted = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
  const values = text
    .split("\n")
    .filter((line) => line.startsWith(`emberlink_${name}{`) && wanted.every((pair) => line.includes(pair)))
    .map((line) => Number(line.split(" ").at(-1).replace("+Inf", "Infinity")));
  return values.length > 0 ? values.reduce((a, b) => a + b) : undefined;
}

async function openSocket(onDatagram = () => {}) {
  const socket = await UdpSocket.open(LOOPBACK, onDatagram);
  onTestFinished(() => socket.close());
  return socket;
}

test("bytes are counted by kind, and add up to what crossed the wire", async () => {
  const { receiver } = await startOperator();
  const operator = parseAddress(receiver.address);
  const crossed = { up: 0, down: 0 };
  let robot = operator;
  const relay = await openSocket((datagram, from) => {
    const up = from.port !== operator.port;
    if (up) robot = from;
    crossed[up ? "up" : "down"] += datagram.length + IP_UDP_BYTES;
    void relay.send(datagram, up ? operator : robot).catch(() => {});
  });
  const { sender } = await startRobot(`127.0.0.1:${relay.address.port}`, { codec: "raw" });
  const [atOperator, atRobot] = [receiverMetrics(receiver), senderMetrics(sender)];
  sender.offerFrame(flatFrame(1, 40, 30));
  sender.alert("gas", "a".repeat(200));
  sender.telemetry("battery", "b".repeat(100));
  await sender.flush(PATIENCE);
  // So far that is only the robot's notice of its rule for `drive`.
  expect(sum(await atRobot(), "sent_bytes_total", { kind: "message" })).toBeLessThan(200);
  receiver.message("rover", "map", "m".repeat(3000));
  receiver.command("rover", "drive", "d".repeat(50));

  await eventually(async () => {
    const [operatorText, robotText] = await Promise.all([atOperator(), atRobot()]);
    expect([sum(robotText, "sent_bytes_total"), sum(operatorText, "sent_bytes_total")]).toEqual([
      crossed.up,
      crossed.down,
    ]);
    for (const [from, to, least] of [
      [robotText, operatorText, { picture: 1200, alert: 200, telemetry: 100, control: 1, overhead: 1 }],
      [operatorText, robotText, { message: 3000, command: 50 }],
    ]) {
      for (const [kind, bytes] of Object.entries(least)) {
        expect(sum(from, "sent_bytes_total", { kind }), kind).toBeGreaterThanOrEqual(bytes);
        expect(sum(to, "received_bytes_total", { kind }), kind).toBeGreaterThanOrEqual(bytes);
      }
    }
    expect(sum(operatorText, "sent_bytes_total", { kind: "picture" })).toBe(0);
    expect(operatorText + robotText, "the default path has no series").not.toContain("path=");
  });
});

test("a recording that has stopped shows, and a receiver without one has no such series", async () => {
  const { receiver } = await startOperator();
  const recording = { running: true };
  const scrape = receiverMetrics(receiver, recording);
  expect(sum(await scrape(), "recording")).toBe(1);
  recording.running = false;
  expect(sum(await scrape(), "recording")).toBe(0);
  expect(sum(await receiverMetrics(receiver)(), "recording")).toBeUndefined();
});

test("once the link is lost the picture goes on ageing, and no measure of the link is left standing", async () => {
  const { receiver, sender } = await startPair({ codec: "raw" });
  const scrape = receiverMetrics(receiver);
  const measures = (text) =>
    ["rung_bytes_per_second", "round_trip_seconds", "queue_delay_seconds", "loss_ratio", "low_bandwidth"].map(
      (name) => typeof sum(text, name, { robot: "rover" }),
    );
  sender.offerFrame(flatFrame(1, 8, 8));
  const offeredAtMs = monotonicMs();
  await sender.flush(PATIENCE);
  await eventually(async () => expect(new Set(measures(await scrape()))).toEqual(new Set(["number"])));
  await sender.close();
  await eventually(() => expect(receiver.status().link).toBe("lost"));

  const beforeMs = monotonicMs();
  const text = await scrape();
  expect(sum(text, "picture_age_max_seconds", { stream: "camera" })).toBeGreaterThan(
    (beforeMs - offeredAtMs - 2) / 1000,
  );
  expect(sum(text, "link_up")).toBe(0);
  expect(sum(text, "link_outages_total")).toBe(0);
  expect(new Set(measures(text))).toEqual(new Set(["undefined"]));
  await eventually(async () =>
    expect(sum(await scrape(), "picture_age_seconds")).toBeGreaterThan(sum(text, "picture_age_seconds") + 0.05),
  );
});

test("both ends count alerts, stalls, misses and low-bandwidth mode", async () => {
  const { receiver, sender } = await startPair({ streams: { rear: {} } });
  const [atOperator, atRobot] = [receiverMetrics(receiver), senderMetrics(sender)];
  sender.alert("gas", null, { madeAtMs: monotonicMs() - 5000 });
  expect(sum(await atRobot(), "pending_alerts")).toBe(1);
  await sender.flush(PATIENCE);
  const stalled = once(receiver, "stall");
  let tick = 0;
  const fitfulSensor = setInterval(() => tick++ % 80 < 55 && sender.telemetry("lidar", tick), 10);
  onTestFinished(() => clearInterval(fitfulSensor));
  await sender.request("plan", null, { budgetMs: 20 });
  sender.message("late", null, { budgetMs: 10, madeAtMs: monotonicMs() - 1000 });
  receiver.command("rover", "drive", null, { madeAtMs: monotonicMs() - 5000 });
  await stalled;
  sender.set("low_bandwidth.mode", "on");

  await eventually(async () => {
    const [operator, robot] = [await atOperator(), await atRobot()];
    for (const [text, latency] of [
      [operator, "alert_latency_seconds"],
      [robot, "alert_acknowledgement_seconds"],
    ]) {
      expect([sum(text, `${latency}_bucket`, { le: "2.5" }), sum(text, `${latency}_count`)]).toEqual([0, 1]);
      expect(sum(text, "stalls_total", { kind: "telemetry" })).toBeGreaterThan(0);
      expect(sum(text, "misses_total", { kind: "request" })).toBe(1);
      expect(sum(text, "low_bandwidth")).toBe(1);
    }
    expect(sum(robot, "misses_total", { kind: "message" })).toBe(1);
    expect(sum(operator, "misses_total", { kind: "command" })).toBe(1);
    expect(sum(operator, "picture_age_seconds", { stream: "rear" })).toBe(Number.POSITIVE_INFINITY);
  });
});

test("a fleet's series name their robots, and go with their keys", async () => {
  const keys = { ant: randomBytes(32), bee: randomBytes(32) };
  const receiver = await createReceiver({ listen: "127.0.0.1:0", keys });
  onTestFinished(() => receiver.close());
  const scrape = receiverMetrics(receiver);
  const { sender } = await startRobot(receiver.address, { key: keys.bee, name: "impostor", codec: "raw" });
  sender.offerFrame(flatFrame(1, 8, 8));
  sender.alert("gas");
  await sender.flush(PATIENCE);
  const text = await scrape();
  expect(["ant", "bee"].map((robot) => sum(text, "alert_latency_seconds_count", { robot }))).toEqual([0, 1]);
  expect(sum(text, "link_up", { robot: "ant" })).toBe(0);
  expect(text).not.toContain("impostor");

  receiver.setKeys({ ...keys, bee: randomBytes(32) });
  expect(sum(await scrape(), "alert_latency_seconds_count", { robot: "bee" })).toBe(0);
  receiver.setKeys({ ant: keys.ant });
  expect(await scrape()).not.toContain('"bee"');
  await eventually(async () =>
    expect(sum(await scrape(), "refused_datagrams_total", { reason: "unclaimed" })).toBeGreaterThan(0),
  );
});

test("a lone key has the series of one robot, however often that changes its name", async () => {
  const { receiver } = await startOperator();
  const scrape = receiverMetrics(receiver);
  const robots = async () => new Set((await scrape()).match(/robot="(\\.|[^"])*"/g));
  expect(await robots()).toEqual(new Set(['robot=""']));
  for (const name of ["first", 'a "second"} 1']) {
    const { sender } = await startRobot(receiver.address, { name });
    sender.alert("gas");
    await sender.flush(PATIENCE);
    await sender.close();
    expect(await robots()).toEqual(new Set([`robot=${JSON.stringify(name)}`]));
  }
});

test("only /metrics is served, and a port that is taken is named", async () => {
  const { receiver } = await startOperator();
  const server = await serveReceiverMetrics(LOOPBACK, receiver);
  onTestFinished(() => server.close());
  const response = await fetch(`${server.url}?any=thing`);
  expect(response.headers.get("content-type")).toContain("version=0.0.4");
  expect(sum(await response.text(), "link_up", { end: "receiver" })).toBe(0);
  expect((await fetch(new URL("/", server.url))).status).toBe(404);
  expect((await fetch(server.url, { method: "POST" })).status).toBe(405);
  await expect(serveReceiverMetrics(parseAddress(new URL(server.url).host), receiver)).rejects.toMatchObject({
    code: "open_failed",
    message: expect.stringMatching(/^cannot serve metrics on 127.0.0.1:\d+: the port is in use/),
  });
});

test("labels hold no control character, and names that differ stay apart", async () => {
  const names = [
    "r\x1b[2J",
    "r\\u001b[2J",
    "r\\\x1b[2J",
    "a\r\0\x9b\u202e\u2028b",
    "\ud800",
    "\ud801",
    "a,stream:b",
    "a",
  ];
  const keys = Object.fromEntries(names.map((name) => [name, randomBytes(32)]));
  const receiver = await createReceiver({ listen: "127.0.0.1:0", keys });
  onTestFinished(() => receiver.close());
  const scrape = receiverMetrics(receiver);
  const streams = [{ c: {}, "\x07": {} }, { "b,stream:c": {} }];
  const { sender } = await startRobot(receiver.address, { key: keys["a,stream:b"], name: "\x1b", streams: streams[0] });
  await startRobot(receiver.address, { key: keys.a, streams: streams[1] });
  const seriesOf = (text, name) =>
    new Set(
      Buffer.from(text)
        .toString()
        .match(new RegExp(`^emberlink_${name}{.*}`, "gm")),
    );
  await eventually(() => expect(receiver.robots.flatMap((robot) => receiver.status(robot).streams)).toHaveLength(3));
  const text = await scrape();
  for (const each of [text, await senderMetrics(sender)()]) expect(each).toMatch(/^[ -~\n]*$/);
  expect(["link_up", "alert_latency_seconds_count", "stream_paused"].map((name) => seriesOf(text, name).size)).toEqual([
    8, 8, 3,
  ]);
  expect(sum(text, "link_up", { robot: "a\\u000d\\u0000\\u009b\\u202e\\u2028b" })).toBe(0);
});

test("after the receiver restarts, a dead robot is down under its own name, and its open alert is not counted again", async () => {
  const options = { listen: "127.0.0.1:0", key: KEY, stateDir: scratchFolder() };
  const first = await createReceiver(options);
  const { sender } = await startRobot(first.address);
  sender.alert("gas");
  await sender.flush(PATIENCE);
  await Promise.all([sender.close(), first.close()]);

  const receiver = await createReceiver(options);
  onTestFinished(() => receiver.close());
  const scrape = receiverMetrics(receiver);
  expect(sum(await scrape(), "link_up")).toBe(0);
  await eventually(() => expect(receiver.status().link).toBe("lost"));
  const text = await scrape();
  expect(receiver.openAlerts()).toMatchObject([{ name: "gas", restored: true }]);
  expect(["link_up", "alert_latency_seconds_count"].map((name) => sum(text, name, { robot: "rover" }))).toEqual([0, 0]);
});

test("state that cannot be stored shows at both ends, until it can", async () => {
  const stateDir = scratchFolder();
  const receiver = await createReceiver({ listen: "127.0.0.1:0", key: KEY, stateDir });
  onTestFinished(() => receiver.close());
  const { sender } = await startRobot(receiver.address, { stateDir });
  const scrapes = [receiverMetrics(receiver), senderMetrics(sender)];
  const errors = () => Promise.all(scrapes.map(async (scrape) => sum(await scrape(), "state_error")));
  const folders = ["operator", "robot"].map((end) => join(stateDir, end));
  for (const folder of folders) {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    writeFileSync(folder, "");
  }
  sender.alert("gas");
  await eventually(async () => expect(await errors()).toEqual([1, 1]));
  for (const folder of folders) rmSync(folder);
  await eventually(async () => expect(await errors()).toEqual([0, 0]));
});

test("a loss of the link counts as an outage, and a close does not", () => {
  const counts = new LinkCounts();
  for (const closeReason of [null, "shutdown", "key_revoked", null]) {
    counts.noteLink({ link: "up", closeReason: null });
    counts.noteLink({ link: "lost", closeReason });
  }
  expect(counts.outages).toBe(2);
});

test("a topic's values and bytes are counted, and it has an age only while it crosses", async () => {
  const { sender, receiver } = await startPair();
  const [scrape, ending, labels] = [
    receiverMetrics(receiver),
    new AbortController(),
    { robot: "rover", topic: "/map" },
  ];
  sender.publish("/map", Buffer.alloc(3000), { encoding: "cdr", madeAtMs: monotonicMs() - 5000 });
  await receiver.subscribe("rover", "/map", { signal: ending.signal }).next();
  const text = await scrape();
  expect([sum(text, "topic_values_total", labels), sum(text, "topic_bytes_total", labels)]).toEqual([1, 3000]);
  expect(sum(text, "topic_age_seconds", labels)).toBeGreaterThan(4);
  expect(sum(text, "topic_age_max_seconds", labels)).toBeGreaterThanOrEqual(5);
  ending.abort();
  await eventually(async () => expect(sum(await scrape(), "topic_age_seconds")).toBeUndefined());
  expect(sum(await scrape(), "topic_values_total", labels)).toBe(1);
});
