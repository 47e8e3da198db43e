import { createReceiver } from "@emberlink/api";
import { expect, onTestFinished, test } from "vitest";
import { registryOf } from "../receiver/receiver.js";
import { eventually, KEY, startPair, startRobot } from "../testing/ends.js";

const RAW = { encoding: "raw" };
const OTHER_KEY = new Uint8Array(32).fill(9);
const next = async (values) => (await values.next()).value;

test("a value is copied, and a late subscriber gets it with the age that it has by then", async () => {
  const { sender, receiver } = await startPair();
  const buffer = Buffer.from([1, 2, 3]);
  sender.publish("map", buffer, { ...RAW, madeAtMs: Number(process.hrtime.bigint()) / 1e6 - 9000 });
  buffer.fill(0);
  const early = await next(receiver.subscribe("rover", "map"));
  const late = await next(receiver.subscribe("rover", "map"));
  expect([...late.data]).toEqual([1, 2, 3]);
  expect(early.ageMaxMs).toBeGreaterThan(9000);
  expect(late.ageMaxMs).toBeGreaterThanOrEqual(early.ageMaxMs);
  expect(receiver.topics()).toEqual([{ topic: "map", ...RAW }]);
});

test("a subscription ends with its loop, its signal or its end, even while it waits", async () => {
  const { sender, receiver } = await startPair();
  sender.publish("scan", Uint8Array.of(1), RAW);
  const abort = new AbortController();
  const aborted = receiver.subscribe("rover", "scan", { signal: abort.signal });
  const closed = [receiver.subscribe("rover", "never"), sender.subscribe("never")].map((each) => each.next());
  for await (const _ of receiver.subscribe("rover", "scan")) break;
  const { inbox } = registryOf(receiver).sole.topicPeer;
  expect(await next(aborted)).toMatchObject({ topic: "scan" });
  const waiting = aborted.next();
  abort.abort();
  expect(inbox.newest("scan")).toBeUndefined();
  await Promise.all([sender.close(), receiver.close()]);
  expect((await Promise.all([waiting, ...closed])).map(({ done }) => done)).toEqual([true, true, true]);
});

test("in a fleet, a subscription is for one robot or for all, and a value goes only to its own", async () => {
  const receiver = await createReceiver({ listen: "127.0.0.1:0", keys: { ant: KEY, bee: OTHER_KEY } });
  onTestFinished(() => receiver.close());
  const arrived = [];
  receiver.on("topic", ({ robot, topic }) => arrived.push(`${robot} ${topic}`));
  receiver.subscribe("bee", "scan");
  const poses = receiver.subscribe(undefined, "pose");
  receiver.publish("bee", "goal", Uint8Array.of(5), RAW);
  const [ant, bee] = await Promise.all([KEY, OTHER_KEY].map((key) => startRobot(receiver.address, { key })));
  for (const { sender } of [ant, bee])
    for (const topic of ["scan", "pose"]) sender.publish(topic, Uint8Array.of(1), RAW);
  expect([...(await next(bee.sender.subscribe("goal"))).data]).toEqual([5]);
  await eventually(() => expect(arrived.toSorted()).toEqual(["ant pose", "bee pose", "bee scan"]));
  expect([(await next(poses)).robot, (await next(poses)).robot].sort()).toEqual(["ant", "bee"]);
  expect(ant.sender.topics()).toEqual([]);
  expect(() => receiver.publish(undefined, "goal", Uint8Array.of(5), RAW)).toThrow(/"ant" or "bee"/);
});

test("values and subscriptions outlive a change of key", async () => {
  const { sender, receiver } = await startPair();
  const scans = receiver.subscribe("rover", "scan");
  receiver.publish("rover", "goal", Uint8Array.of(5), RAW);
  receiver.setKey(OTHER_KEY);
  await sender.setKey(OTHER_KEY);
  sender.publish("scan", Uint8Array.of(1), RAW);
  expect([...(await next(scans)).data, ...(await next(sender.subscribe("goal"))).data]).toEqual([1, 5]);
});
