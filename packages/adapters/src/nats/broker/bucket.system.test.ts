import { Kvm } from "@nats-io/kv";
import { beforeEach, expect, test } from "vitest";
import * as z from "zod/mini";
import { eventually } from "../../../../link/src/testing/ends.js";
import { natsClient, requireNatsServer, startBroker, startNatsServer } from "../testing/nats-server.js";
import { Bucket } from "./bucket.js";

beforeEach(requireNatsServer);

async function openBucket(url: string) {
  const { broker, warnings } = startBroker(url);
  const bucket = new Bucket(broker, { name: "test", description: "Numbers", schema: z.number() });
  await eventually(() => expect(bucket.current).toBe(true));
  return { bucket, warnings };
}

test("of two writes from the same revision one wins, and both copies get it", async () => {
  const { url } = await startNatsServer();
  const copies = await Promise.all([openBucket(url), openBucket(url)]);
  const won = await Promise.all(copies.map(({ bucket }, i) => bucket.write("a.* ü>", i)));
  expect(won.toSorted()).toEqual([false, true]);
  for (const { bucket } of copies)
    await eventually(() => expect(bucket.entries.get("a.* ü>")?.value).toBe(won.indexOf(true)));
});

test("the copy stays through an outage, and follows the bucket again after it", async () => {
  const server = await startNatsServer();
  const { bucket, warnings } = await openBucket(server.url);
  await bucket.write("a", 1);
  await server.kill();
  await eventually(() => expect(bucket.current).toBe(false));
  expect([bucket.entries.get("a")?.value, await bucket.write("a", 2)]).toEqual([1, false]);

  await server.restart();
  const store = await new Kvm(await natsClient([server])).open("test");
  await store.delete("a");
  await store.put("b", "{");
  await eventually(() => expect(bucket.entries.get("b")).toMatchObject({ value: undefined, unreadable: true }));
  expect(bucket.entries.get("a")).toMatchObject({ value: undefined, unreadable: false });
  expect(warnings.join()).toMatch(/lost the connection.*cannot be read/);
});

test("a bucket that was deleted is made anew", async () => {
  const server = await startNatsServer();
  const { bucket } = await openBucket(server.url);
  await bucket.write("a", 1);
  await (await new Kvm(await natsClient([server])).open("test")).destroy();
  await eventually(() => expect([bucket.current, bucket.entries.size]).toEqual([true, 0]));
  expect(await bucket.write("a", 2)).toBe(true);
});
