import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { registryOf } from "@emberlink/link";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { collectWithBytes, connectClient, ofType } from "../../../link/src/testing/lines.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { serveEventSocket } from "./operator-socket.js";
import { serveRobotSocket } from "./robot-socket.js";

async function start() {
  const pair = await startPair();
  const paths = { robot: join(scratchFolder(), "r"), operator: join(scratchFolder(), "o") };
  for (const server of [
    await serveRobotSocket(paths.robot, pair.sender),
    await serveEventSocket(paths.operator, pair.receiver),
  ])
    onTestFinished(() => server.close());
  async function connect(end) {
    const client = await connectClient(paths[end]);
    const write = (line, bytes = "") =>
      client.write(Buffer.concat([Buffer.from(`${JSON.stringify(line)}\n`), Buffer.from(bytes)]));
    return { client, write, lines: collectWithBytes(client) };
  }
  return { ...pair, connect };
}

test.each([
  ["robot", "operator", { robot: "rover" }],
  ["operator", "robot", {}],
])("values of any size cross from the %s to a late subscriber at the %s", async (from, to, label) => {
  const { connect } = await start();
  const publisher = await connect(from);
  const values = {
    empty: Buffer.alloc(0),
    lines: Buffer.from('\n{"type":"stop"}\n'),
    large: Buffer.alloc(8 << 20, "map"),
  };
  for (const [topic, data] of Object.entries(values))
    publisher.write(
      { type: "publish", topic, encoding: "cdr", schema: "int8[] data", bytes: data.length, ref: 1 },
      data,
    );
  await eventually(() => expect(ofType(publisher.lines, "taken")).toHaveLength(3));

  const { write, lines } = await connect(to);
  for (const topic of Object.keys(values)) write({ type: "subscribe", topic });
  await eventually(() => expect(ofType(lines, "topic")).toHaveLength(3));
  expect(ofType(lines, "advertised")).toHaveLength(3);
  for (const { data, ...line } of ofType(lines, "topic")) {
    expect(data.equals(values[line.topic])).toBe(true);
    const ages = { ageMs: expect.any(Number), ageMaxMs: expect.any(Number), monotonicMs: expect.any(Number) };
    expect(line).toEqual({ type: "topic", ...label, topic: line.topic, encoding: "cdr", bytes: data.length, ...ages });
    expect(lines.find(({ type, topic }) => type !== "applied" && topic === line.topic).schema).toBe("int8[] data");
  }
});

test.runIf(process.platform === "linux")("a client that stops reading finds no backlog in its socket", async () => {
  const { connect, sender, receiver } = await start();
  const { client, write, lines } = await connect("operator");
  write({ type: "subscribe", topic: "scan" });
  await eventually(() => expect(ofType(lines, "applied")).toHaveLength(1));
  client.pause()._handle.readStop();
  const arrivals = receiver.subscribe("rover", "scan");
  for (let i = 0; i < 30; i++) {
    sender.publish("scan", Uint8Array.of(i), { encoding: "raw" });
    await arrivals.next();
  }
  client.resume()._handle.readStart();
  await eventually(() => expect(ofType(lines, "topic").at(-1)?.data[0]).toBe(29));
  expect(ofType(lines, "topic").length).toBeLessThanOrEqual(2);
});

test("subscribing again repeats no value, and a topic stops crossing when its last client has gone", async () => {
  const { connect, sender, receiver } = await start();
  const { client, write, lines } = await connect("operator");
  sender.publish("scan", randomBytes(10), { encoding: "raw" });
  write({ type: "subscribe", topic: "scan" });
  await eventually(() => expect(ofType(lines, "topic")).toHaveLength(1));
  write({ type: "subscribe", topic: "scan", maxHz: 100 });
  await eventually(() => expect(ofType(lines, "applied")).toHaveLength(2));
  sender.publish("scan", Uint8Array.of(7));
  await eventually(() => expect(ofType(lines, "topic").map(({ bytes }) => bytes)).toEqual([10, 1]));
  client.destroy();
  const { inbox } = registryOf(receiver).sole.topicPeer;
  await eventually(() => expect(inbox.newest("scan")).toBeUndefined());
});

test("a subscriber at the robot may finish writing, and is forgotten once it has gone", async () => {
  const { connect, sender, receiver } = await start();
  const { client, write, lines } = await connect("robot");
  write({ type: "subscribe", topic: "goal" });
  client.end();
  receiver.publish("rover", "goal", Uint8Array.of(1), { encoding: "raw" });
  await eventually(() => expect(ofType(lines, "topic")).toHaveLength(1));
  client.destroy();
  await eventually(() => expect(sender.listenerCount("command")).toBe(0));
});

test("a slow client keeps the value that two of its subscriptions brought, when it ends one", async () => {
  const { connect, sender, receiver } = await start();
  const { client, write, lines } = await connect("operator");
  const arrivals = receiver.subscribe("rover", "scan");
  write({ type: "subscribe", topic: "scan" });
  write({ type: "subscribe", topic: "scan", robot: "rover" });
  await eventually(() => expect(ofType(lines, "applied")).toHaveLength(2));
  client.pause()._handle.readStop();
  for (const data of [new Uint8Array(1 << 20), Uint8Array.of(7)]) {
    sender.publish("scan", data, { encoding: "raw" });
    await arrivals.next();
  }
  write({ type: "unsubscribe", topic: "scan", robot: "rover" });
  client.resume()._handle.readStart();
  await eventually(() => expect(ofType(lines, "topic").at(-1)?.bytes).toBe(1));
});

test.each([
  [{ type: "publish", topic: "scan", bytes: 2 }, "bad_input", /needs an "encoding"/],
  [{ type: "publish", topic: "scan", encoding: "cdr" }, "bad_input", /needs "bytes"/],
  [{ type: "publish", topic: "scan", encoding: "cdr", shema: "", bytes: 2 }, "bad_input", /no field "shema"/],
  [{ type: "publish", topic: "scan", encoding: "cdr", bytes: 11 << 20 }, "too_large", /limit of 8 MiB/],
  [{ type: "publish", encoding: "cdr", bytes: 2 }, "bad_input", /a topic needs a name/],
  [{ type: "advertise", topic: "scan", encoding: "cdr", schema: {} }, "bad_input", /a string as "schema"/],
  [{ type: "advertise", topic: "scan", encoding: "cdr", metadata: { depth: 1 } }, "bad_input", /object of strings/],
  [{ type: "advertise", topic: "scan", encoding: "cdr", schema: "x".repeat(300_000) }, "too_large", /256 KiB/],
  [{ type: "subscribe", topic: "x".repeat(256) }, "too_large", /the limit is 255/],
  [{ type: "subscribe", topic: "scan", maxHz: 0 }, "bad_option", /maxHz/],
])("bad line %# is refused, and the next is read", async (line, code, message) => {
  const { write, lines } = await (await start()).connect("robot");
  write(line, Buffer.alloc(line.bytes ?? 0));
  write({ type: "ping" });
  await eventually(() => expect(ofType(lines, "pong")).toHaveLength(1));
  expect(ofType(lines, "error")).toMatchObject([{ code, message: expect.stringMatching(message) }]);
});
