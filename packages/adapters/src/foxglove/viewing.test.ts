// What a viewer gets from real ends.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createReceiver } from "@emberlink/api";
import { audit, registryOf } from "@emberlink/link";
import sharp from "sharp";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, KEY, PATIENCE, startOperator, startPair, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame, roomWith } from "../../../link/src/testing/frames.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { readIndexed } from "../mcap/testing/read-back.js";
import { createRecorder } from "../mcap/writer/recorder.js";
import { startServer, Viewer } from "./testing/viewer.js";

const CAMERA = "/rover/streams/camera";
const grayOf = async ({ data }) => (await sharp(Buffer.from(data, "base64")).raw().toBuffer())[0];
const overlayMs = ({ texts: [{ text }] }) => Number.parseFloat(text) * (text.includes(" ms") ? 1 : 1000);

async function watch() {
  const ends = await startPair({ codec: "raw" });
  const { url } = await startServer(ends.receiver);
  /** Offers a flat picture, and waits until the receiver has it. */
  const show = (gray) =>
    eventually(() => {
      ends.sender.offerFrame(flatFrame(gray, 16, 12));
      expect(ends.receiver.picture().data.at(-1)).toBe(gray);
    });
  return { ...ends, url, show, viewer: new Viewer(url) };
}

test("a late viewer gets earlier alerts, the newest values, a position and the status, but no audit event", async () => {
  const { sender, receiver, values } = await startPair();
  audit(receiver, { action: "sign_in", role: "driver", address: "192.0.2.7", robot: null, user: "ana" });
  sender.alert("gas", { ppm: 410 });
  sender.telemetry("gps", { lat: 52.5, lon: 13.4 });
  await sender.flush(PATIENCE);
  await eventually(() => expect(values).toHaveLength(1));
  const viewer = new Viewer((await startServer(receiver)).url);
  for (const [topic, message] of Object.entries({
    "/rover/alert": { name: "gas", data: { ppm: 410 } },
    "/log": { name: "rover", message: `alert gas {"ppm":410}`, level: 4 },
    "/rover/telemetry/gps": { value: { lat: 52.5 }, ageMs: expect.any(Number) },
    "/rover/location/gps": { latitude: 52.5, longitude: 13.4 },
    "/rover/status": { link: "up" },
  })) {
    const messages = await viewer.subscribe(topic);
    await eventually(() => expect(messages[0]).toMatchObject(message));
  }
});

test("16-bit pictures arrive exactly, and topics are those of a recording and of the layout", async () => {
  const path = join(scratchFolder(), "run.mcap");
  const [recorder, { receiver }] = [await createRecorder(path), await startOperator()];
  recorder.follow(receiver);
  const viewer = new Viewer((await startServer(receiver)).url);
  const { sender } = await startRobot(receiver.address, { codec: "raw" });
  sender.offerFrame(roomWith(212.34));
  sender.alert("gas");
  sender.telemetry("gps", { lat: 1, lon: 2 });
  const [raw, ages] = [await viewer.subscribe(`${CAMERA}/raw`), await viewer.subscribe("/picture_age")];
  const data = Buffer.from(roomWith(212.34).data).toString("base64");
  await eventually(() => expect(raw.at(-1)).toMatchObject({ width: 80, step: 160, encoding: "16UC1", data }));
  await eventually(() => expect(ages.at(-1)).toMatchObject({ robot: "rover", stream: "camera" }));
  await viewer.subscribe("/rover/location/gps");
  await recorder.close();

  const { reader } = await readIndexed(path);
  const recorded = [...reader.channelsById.values()].map(({ topic, messageEncoding: encoding, schemaId }) => {
    const { name: schemaName, encoding: schemaEncoding, data } = reader.schemasById.get(schemaId);
    return { topic, encoding, schemaName, schemaEncoding, schema: Buffer.from(data).toString() };
  });
  viewer.channels.delete(`${CAMERA}/raw`);
  expect(recorded).toEqual(expect.arrayContaining([...viewer.channels.values()].map(({ id, ...channel }) => channel)));
  const layout = readFileSync(new URL("../../../../layouts/foxglove.json", import.meta.url), "utf8");
  expect([...viewer.channels.keys()]).toEqual(expect.arrayContaining(layout.match(/(?<=")\/[\w/]+/g)));
});

test("pictures are read only while someone subscribes, and once for all viewers", async () => {
  const { receiver, viewer, url, show } = await watch();
  const pictures = vi.spyOn(receiver, "pictures");
  await show(10);
  await viewer.subscribe(`${CAMERA}/overlay`);
  expect(pictures).not.toHaveBeenCalled();
  const viewers = [viewer, new Viewer(url)];
  for (const each of viewers) {
    const images = await each.subscribe(`${CAMERA}/image`);
    await eventually(async () => expect(await grayOf(images.at(-1))).toBe(10));
  }
  expect(pictures).toHaveBeenCalledOnce();
  for (const { socket } of viewers) socket.terminate();
  await eventually(() => expect(pictures.mock.calls[0][0].signal.aborted).toBe(true));
});

test("a viewer that stops reading then gets every alert, and only the newest of the rest", async () => {
  const { sender, viewer, show, values, alerts: arrived } = await watch();
  await show(0);
  sender.telemetry("step", 0);
  const [images, steps] = [await viewer.subscribe(`${CAMERA}/image`), await viewer.subscribe("/rover/telemetry/step")];
  const alerts = await viewer.subscribe("/rover/alert");
  await eventually(() => expect([images, steps]).not.toContainEqual([]));
  viewer.socket.pause();
  const before = { images: images.length, steps: steps.length };
  for (let step = 1; step <= 10; step++) {
    sender.alert("bump", step);
    sender.telemetry("step", step);
    await show(step);
  }
  await eventually(() => expect([values.at(-1).value, arrived.length]).toEqual([10, 10]));
  viewer.socket.resume();
  await eventually(async () => expect([await grayOf(images.at(-1)), steps.at(-1).value]).toEqual([10, 10]));
  await eventually(() => expect(alerts.map(({ data }) => data)).toEqual(arrived.map(({ data }) => data)));
  // One round was in the socket, and the last picture may be offered twice.
  expect(images.length - before.images).toBeLessThanOrEqual(3);
  expect(steps.length - before.steps).toBeLessThanOrEqual(2);
});

test("the overlay and the plotted age go on rising in an outage, and the overlay turns red", async () => {
  const { sender, viewer, show } = await watch();
  await show(10);
  await viewer.subscribe(`${CAMERA}/image`);
  const [overlays, ages] = [await viewer.subscribe(`${CAMERA}/overlay`), await viewer.subscribe("/picture_age")];
  await sender.close();
  await eventually(() => expect(Math.min(overlayMs(overlays.at(-1)), ages.at(-1).ageMs)).toBeGreaterThan(2100));
  expect(overlays.at(-1).texts[0].background_color).toMatchObject({ r: 0.8, g: 0 });
});

test("a fleet's robots have their own topics, which go with their keys", async () => {
  const keys = { ant: KEY, "b/e": new Uint8Array(32).fill(8) };
  const receiver = await createReceiver({ listen: "127.0.0.1:0", keys });
  onTestFinished(() => receiver.close());
  const viewer = new Viewer((await startServer(receiver)).url);
  for (const [name, key] of Object.entries(keys))
    (await startRobot(receiver.address, { key })).sender.telemetry("id", name);
  const [ant, bee] = [await viewer.subscribe("/ant/telemetry/id"), await viewer.subscribe("/b%2Fe/telemetry/id")];
  await eventually(() => expect([ant[0].value, bee[0].value]).toEqual(["ant", "b/e"]));
  receiver.setKeys({ ant: KEY });
  await eventually(() => expect([...viewer.channels.keys()].filter((topic) => topic.startsWith("/b"))).toEqual([]));
  expect(viewer.channels.has("/ant/status")).toBe(true);
});

test("a topic crosses only while a viewer subscribes, and arrives as it was published", async () => {
  const { sender, receiver, viewer } = await watch();
  const description = { encoding: "cdr", schemaName: "nav_msgs/msg/OccupancyGrid", schema: "int8[] data" };
  const map = Buffer.from(Array.from({ length: 300_000 }, (_, i) => i % 251));
  const held = () => registryOf(receiver).find("rover").topicPeer.inbox.newest("/nav/map");
  sender.publish("/nav/map", map, description);
  await eventually(() => expect(viewer.channels.get("/rover/topics/nav/map")).toMatchObject(description));
  await sender.flush(PATIENCE);
  expect(held()).toBeUndefined();
  const [maps, ages] = [await viewer.subscribe("/rover/topics/nav/map"), await viewer.subscribe("/rover/topic")];
  await eventually(() => expect(maps.map((each) => each.equals(map))).toEqual([true]));
  await eventually(() => expect(ages).toMatchObject([{ topic: "/nav/map", bytes: 300_000 }]));
  viewer.socket.terminate();
  await eventually(() => expect(held()).toBeUndefined());
});

test("a topic that changes its type is offered anew, and its old channel gets none of the new values", async () => {
  const { sender, viewer } = await watch();
  sender.publish("pose", Buffer.of(), { encoding: "cdr" });
  const old = await viewer.subscribe("/rover/topics/pose");
  await eventually(() => expect(old).toHaveLength(1));
  sender.publish("pose", Buffer.from(`{"x":1}`), { encoding: "json" });
  await eventually(() => expect(viewer.channels.get("/rover/topics/pose").schemaEncoding).toBe("jsonschema"));
  const poses = await viewer.subscribe("/rover/topics/pose");
  await eventually(() => expect([old.length, poses]).toEqual([1, [{ x: 1 }]]));
});

test("topics that differ only by a leading slash have different names", async () => {
  const { sender, viewer } = await watch();
  sender.publish("scan", Buffer.from("1"), { encoding: "json" });
  const first = await viewer.subscribe("/rover/topics/scan");
  sender.publish("/scan", Buffer.from("2"), { encoding: "json" });
  const second = await viewer.subscribe("/rover/topics/scan%2");
  await eventually(() => expect([first, second]).toEqual([[1], [2]]));
});

test("depth arrives in millimetres, in its frame of reference", async () => {
  const { sender, receiver } = await startPair();
  const viewer = new Viewer((await startServer(receiver)).url);
  const data = new Uint8Array(Uint16Array.from({ length: 32 * 16 }, (_, i) => (i % 32 < 16 ? 0 : 1500)).buffer);
  sender.offerFrame({ width: 32, height: 16, pixelFormat: "gray16le", data }, { depth: true, frameId: "optical" });
  const images = await viewer.subscribe(`${CAMERA}/raw`);
  await eventually(() => {
    const shown = Buffer.from(receiver.picture().data).toString("base64");
    expect(images.at(-1)).toMatchObject({ frame_id: "optical", encoding: "16UC1", data: shown });
  });
});

test("a stream that a restarted robot no longer has is withdrawn", async () => {
  const { sender, receiver, viewer, show } = await watch();
  await show(10);
  await viewer.subscribe(`${CAMERA}/image`);
  await sender.close();
  (await startRobot(receiver.address, { streams: { rear: {} } })).sender.offerFrame(flatFrame(1));
  await viewer.subscribe("/rover/streams/rear/image");
  await eventually(() => expect([...viewer.channels.keys()].filter((topic) => topic.startsWith(CAMERA))).toEqual([]));
});
