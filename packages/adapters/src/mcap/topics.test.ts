// Robots' topics in a recording, as other tools and our own reader find them.

import { McapIndexedReader, McapStreamReader, TempBuffer } from "@mcap/core";
import { expect, test } from "vitest";
import { scratchFile } from "../../../sources/src/testing/files.js";
import { openRecording } from "./testing/read-back.js";
import { sampleRun } from "./testing/sample.js";
import { aged, agesOf, scriptedRun, statusOf, topicValueOf } from "./testing/scripted-run.js";

/** Returns a file that has these values in its first second, and a status in each of its two seconds. */
function recordingOf(...values) {
  const run = scriptedRun(2, (scene, atMs) => {
    if (atMs % 1000 === 0) scene.event(statusOf("rover", "up", [], atMs));
    if (atMs === 500) for (const value of values) scene.topic(value);
  });
  return Buffer.concat([...run]);
}

const open = (bytes) => openRecording(scratchFile("run.mcap", bytes));
const typesIn = (recording) => [...recording.events()].map(({ value }) => value.type);

async function topicMessagesIn(bytes) {
  const reader = await McapIndexedReader.Initialize({ readable: new TempBuffer(bytes) });
  const messages = [];
  for await (const { channelId, logTime, publishTime, data } of reader.readMessages({ validateCrcs: true })) {
    const { schemaId, ...channel } = reader.channelsById.get(channelId);
    const [schema, ageMs] = [reader.schemasById.get(schemaId), Number(logTime - publishTime) / 1e6];
    if (channel.topic.includes("/topics/")) messages.push({ ...channel, schema, ageMs, data: [...data] });
  }
  return messages;
}

test("a value is stored unconverted, with its description and both ages", async () => {
  const description = { schemaName: "sensor_msgs/msg/LaserScan", schema: "float32[] ranges", metadata: { qos: "x" } };
  const bytes = recordingOf(
    topicValueOf("/front/scan", Buffer.of(0, 1, 255), description),
    topicValueOf("pose", Buffer.of(8), { encoding: "protobuf", schemaName: "Pose", schema: "AAH/" }),
    topicValueOf("beat", Buffer.of(), { encoding: "own" }),
  );
  const byTopic = Object.fromEntries((await topicMessagesIn(bytes)).map((message) => [message.topic, message]));
  expect(byTopic).toMatchObject({
    "/rover/topics/front/scan": {
      ...{ messageEncoding: "cdr", metadata: new Map([["qos", "x"]]), data: [0, 1, 255], ageMs: 60 },
      schema: { name: description.schemaName, encoding: "ros2msg", data: new TextEncoder().encode(description.schema) },
    },
    "/rover/topics/pose": { schema: { encoding: "protobuf", data: Uint8Array.of(0, 1, 255) } },
    "/rover/topics/beat": { messageEncoding: "own", schema: undefined, data: [] },
  });
  const recording = open(bytes);
  expect([...recording.events()][1].value).toMatchObject({ topic: "/front/scan", bytes: 3, ageMs: 60, ageMaxMs: 80 });
  expect(recording.damage).toEqual([]);

  const stream = new McapStreamReader({ validateCrcs: true });
  stream.append(bytes);
  while (stream.nextRecord());
  expect(stream.done()).toBe(true);
});

test("a new description gets a new channel, and robots share a schema", async () => {
  const value = (robot, schema) => topicValueOf("scan", Buffer.of(1), { robot, schemaName: "Scan", schema });
  const bytes = recordingOf(value("ant", "a"), value("ant", "a"), value("bee", "a"), value("ant", "b"));
  const messages = await topicMessagesIn(bytes);
  expect(new Set(messages.map(({ id }) => id)).size).toBe(3);
  expect(new Set(messages.map(({ schema }) => schema.id)).size).toBe(2);
});

test("names that differ only by a leading slash stay apart", async () => {
  const values = ["/scan", "scan", "//scan", "scan%2"].map((topic, i) => topicValueOf(topic, Buffer.of(i)));
  const bytes = recordingOf(...values, topicValueOf("scan", Buffer.of(4), { encoding: "own" }));
  const names = (await topicMessagesIn(bytes)).sort((a, b) => a.data[0] - b.data[0]).map(({ topic }) => topic);
  expect(names).toEqual(["scan", "scan%2", "/scan", "scan%252", "scan%2"].map((name) => `/rover/topics/${name}`));
});

test("a value that looks like an alert or a picture is taken for neither", () => {
  const alert = { type: "alert", robot: "other", name: "gas", id: "1", ...aged(0, 5) };
  const ages = agesOf("other", { stream: "camera", width: 8, height: 8, pixelFormat: "gray", ageMs: 5 }, 0);
  const asTopic = (value, i) => topicValueOf(`${i}`, Buffer.from(JSON.stringify(value)), { encoding: "json" });
  const recording = open(recordingOf(...[alert, ages].map(asTopic)));
  expect([typesIn(recording), recording.streams]).toEqual([["status", "topic", "topic", "status"], []]);
});

test("a value that is itself a recording is not read as part of a cut or damaged one", async () => {
  const inner = Buffer.concat(await sampleRun());
  const bytes = recordingOf(topicValueOf("bag", inner));
  const innerEnd = bytes.indexOf(inner) + inner.length;
  const cut = open(bytes.subarray(0, innerEnd - 1));
  expect([typesIn(cut), cut.damage]).toEqual([["status", "topic"], []]);
  bytes[innerEnd - 1] ^= 1;
  const damaged = open(bytes);
  expect([typesIn(damaged), damaged.damage]).toMatchObject([["status", "topic", "status"], [{ part: "data" }]]);
});
