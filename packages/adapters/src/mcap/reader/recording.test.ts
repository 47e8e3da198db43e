import { createHash } from "node:crypto";
import { readFileSync, truncateSync } from "node:fs";
import { CompressedImage, LocationFix, Log } from "@foxglove/schemas/jsonschema";
import { McapStreamReader, McapWriter, TempBuffer } from "@mcap/core";
import { expect, test } from "vitest";
import { scratchFile, scratchFolder } from "../../../../sources/src/testing/files.js";
import { EVENT_SHAPES } from "../event-shapes.js";
import { decodePicture, encodePicture } from "../picture-file.js";
import { openRecording, readIndexed } from "../testing/read-back.js";
import { FORMAT_1, sampleRun, thermalFrame } from "../testing/sample.js";
import { aged, agesOf, scriptedRun } from "../testing/scripted-run.js";
import { teamRun } from "../testing/team-run.js";
import { McapEncoder } from "../writer/mcap-encoder.js";
import { Recording } from "./recording.js";

const parts = await sampleRun();
const whole = Buffer.concat(parts);
const fileOf = (...bytes) => scratchFile("run.mcap", Buffer.concat(bytes));
const battery = (atMs, robot = "rover", name = "battery") => ({
  type: "telemetry",
  robot,
  name,
  value: 1,
  ...aged(atMs, 0),
});

test("the stored recording of format 1 opens whole", async () => {
  expect(createHash("sha256").update(readFileSync(FORMAT_1)).digest("hex")).toBe(
    "da08920bed1d604b79741d11e39218cd83ccdf8f43a49a7df74fa69edcb5f0bb",
  );
  const recording = openRecording(FORMAT_1);
  const events = [...recording.events()];
  expect(recording).toMatchObject({ opening: { formatVersion: 1 }, closed: true, unreadBytes: 0 });
  expect([events.length, new Set(events.map(({ value }) => value.type)).size]).toEqual([48, 23]);
  const firstOf = (type) => events.find(({ value }) => value.type === type).value;
  expect([firstOf("alert"), firstOf("status")]).toMatchObject([
    { raisedAt: "2030-01-02T03:04:06.100Z" },
    { failsafes: [], stateError: null, stranger: null, otherVersion: null, paths: [] },
  ]);
  const [ant, bee] = recording.streams;
  expect([ant, bee]).toMatchObject([
    { robot: "ant", stream: "thermal", pictures: 6 },
    { robot: "bee", stream: "camera", pictures: 4 },
  ]);
  const shown = async (stream, atMs) => {
    const { ages, file } = recording.pictureAt(stream, atMs).value;
    return [...(await decodePicture(file, ages)).data];
  };
  for (let index = 0; index < 6; index++)
    expect(await shown(ant, 1000 * index + 999)).toEqual([...thermalFrame(index).data]);
  expect((await shown(bee, 3500)).slice(0, 3).map((value) => Math.round(value / 20))).toEqual([12, 6, 1]);
  expect([recording.pictureAt(bee, 3500).atMs, recording.pictureAt(bee, 3500, 1000)]).toEqual([1000, undefined]);
});

test("a closed recording opens in the library's indexed and streaming readers, with a schema for every type", async () => {
  const { reader, messages } = await readIndexed(fileOf(whole));
  expect(BigInt(messages.length)).toBe(reader.statistics.messageCount);
  const ofTeam = await readIndexed(fileOf(teamRun()));
  expect([...messages, ...ofTeam.messages].map(({ schema }) => schema)).toEqual(
    expect.arrayContaining(Object.keys(EVENT_SHAPES).map((type) => `emberlink.${type}`)),
  );
  expect(messages.map(({ topic }) => topic)).toEqual(
    expect.arrayContaining(["/ant/streams/thermal/image", "/bee/streams/camera/ages", "/ant/telemetry/gps", "/log"]),
  );
  const stream = new McapStreamReader();
  stream.append(whole);
  let count = 0;
  for (let record = stream.nextRecord(); record; record = stream.nextRecord()) if (record.type === "Message") count++;
  expect([count, stream.done()]).toEqual([messages.length, true]);
});

test.each([CompressedImage, Log, LocationFix])("$title is written as Foxglove defines it", async (theirs) => {
  const { reader, messages } = await readIndexed(fileOf(whole));
  const { title, required } = theirs;
  const ours = [...reader.schemasById.values()].find((schema) => schema.name === title);
  expect(JSON.parse(Buffer.from(ours.data))).toEqual(theirs);
  expect(Object.keys(messages.find(({ schema }) => schema === title).value).sort()).toEqual(required.toSorted());
});

test("cut at any byte, it gives every second that was written whole, and nothing that was not", () => {
  const run = [...scriptedRun(3, (scene, atMs) => atMs % 1000 === 0 && scene.event(battery(atMs)))];
  const ends = run.map((_, i) => Buffer.concat(run.slice(0, i + 1)).length);
  const path = fileOf(...run);
  const misread = [];
  for (let size = ends.at(-1) - 1; size >= 0; size--) {
    truncateSync(path, size);
    const recording = new Recording(path);
    const times = [...recording.events()].map(({ atMs }) => atMs);
    recording.close();
    const wholeSeconds = ends.filter((end) => end <= size).length;
    // A second's chunk is whole a little before its index is.
    const allowed = [wholeSeconds, wholeSeconds + 1].map((count) => [0, 1000, 2000].slice(0, count).join());
    if (recording.closed || !allowed.includes(times.join())) misread.push(size);
  }
  expect(misread).toEqual([]);
});

test("pictures outlive a cut too, and zeros after it, as a loss of power leaves, are passed over", () => {
  const recording = openRecording(fileOf(...parts.slice(0, 3), parts[3].subarray(0, 300), Buffer.alloc(5000)));
  expect([...recording.events()].at(-1).atMs).toBe(2600);
  expect(recording.pictureAt(recording.streams[0], 9000).atMs).toBe(2000);
  expect(recording.unreadBytes).toBeGreaterThan(4000);
});

test("a damaged chunk costs its own second, and is counted", () => {
  const bytes = Buffer.from(whole);
  bytes[bytes.indexOf('"ppm":410') + 6] ^= 1;
  const recording = openRecording(fileOf(bytes));
  expect(new Set([...recording.events()].map(({ atMs }) => Math.floor(atMs / 1000)))).toEqual(new Set([0, 2, 3, 4, 5]));
  expect(recording.unreadBytes).toBeGreaterThan(0);
});

/** A picture every 100 ms from two streams, of which few have an image. An image's values tell when it was made. */
async function sparseRun(imagesAtMs) {
  const files = await Promise.all(imagesAtMs.map((_, index) => encodePicture(thermalFrame(index))));
  const run = scriptedRun(5, (scene, atMs) => {
    if (atMs % 100 !== 0) return;
    scene.picture("ant", viewAt(atMs), files[imagesAtMs.indexOf(atMs)]);
    scene.picture("bee", viewAt(atMs), atMs % 200 === 0 ? files[0] : undefined);
  });
  return { parts: [...run], files };
}
const viewAt = (atMs) => ({ ...thermalFrame(0), stream: "camera", ageMs: atMs / 10 });

test("a picture without an image has its own ages, and the last image of its stream", async () => {
  const imagesAtMs = [0, 300, 900, 3500];
  const { parts, files } = await sparseRun(imagesAtMs);
  const recording = openRecording(fileOf(...parts));
  expect(recording.streams.map(({ pictures }) => pictures)).toEqual([50, 50]);
  for (let atMs = 0; atMs < 5000; atMs += 100) {
    const { bytes } = files[imagesAtMs.findLastIndex((imageAtMs) => imageAtMs <= atMs)];
    expect(recording.pictureAt(recording.streams[0], atMs + 50)).toEqual({
      atMs,
      value: { ages: agesOf("ant", viewAt(atMs), atMs), file: { format: "png", bytes } },
    });
  }
});

test("an image from before damage is not given the ages that follow it", async () => {
  const { parts } = await sparseRun([0, 1500, 3500]);
  parts[1][200] ^= 1;
  const recording = openRecording(fileOf(...parts));
  expect([2500, 3400, 3600].map((atMs) => recording.pictureAt(recording.streams[0], atMs).atMs)).toEqual([
    900, 900, 3600,
  ]);
});

test("an event of a later type, or without its fields, is passed over", () => {
  const events = [{ type: "hologram" }, { type: "status", robot: "rover", link: "up" }, battery(0)];
  const mcap = new McapEncoder({ format_version: "1", started_at: new Date(0).toISOString() });
  const { id: channelId } = mcap.addChannel({
    id: 0,
    schemaId: 0,
    topic: "/any",
    messageEncoding: "json",
    metadata: {},
  });
  const texts = ["{", "null", ...events.map((event) => JSON.stringify(event))];
  mcap.addChunk(
    texts.map((text) => ({ channelId, sequence: 0, logTime: 0n, publishTime: 0n, data: Buffer.from(text) })),
  );
  expect([...openRecording(fileOf(mcap.end())).events()]).toEqual([{ atMs: 0, value: battery(0) }]);
});

test("no name can pose as another robot's topic", async () => {
  const events = [battery(0, "a", "b/telemetry/c"), battery(0, "a/telemetry/b", "c")];
  const run = scriptedRun(1, (scene, atMs) => atMs === 0 && events.forEach(scene.event));
  const { messages } = await readIndexed(fileOf(...run));
  expect(messages.map(({ topic }) => topic)).toEqual([
    "/a/telemetry/b%2Ftelemetry%2Fc",
    "/a%2Ftelemetry%2Fb/telemetry/c",
  ]);
});

test("what is foreign, newer or no file is refused by name", async () => {
  const foreign = new TempBuffer();
  const writer = new McapWriter({ writable: foreign });
  await writer.start({ profile: "ros2", library: "rosbag2" });
  await writer.end();
  const newer = new McapEncoder({ format_version: "5" }).end();
  expect(() => new Recording(fileOf(foreign.get()))).toThrow(/MCAP file written by "rosbag2", not a recording/);
  expect(() => new Recording(fileOf(newer))).toThrow(/format 5, and this version reads up to 4; update/);
  expect(() => new Recording(fileOf(Buffer.from("{}")))).toThrow(/no MCAP file/);
  expect(() => new Recording(scratchFolder())).toThrow(/it is a folder/);
  expect(() => new Recording(`${scratchFolder()}/none`)).toThrow(/ENOENT/);
});
