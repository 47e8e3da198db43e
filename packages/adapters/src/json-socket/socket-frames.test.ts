// Frames into the robot's socket, and pictures out of the receiver's.

import { statSync } from "node:fs";
import { join } from "node:path";
import { monotonicMs } from "@emberlink/link";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { collectLines, connectClient, ofType } from "../../../link/src/testing/lines.js";
import { onEachLine } from "../../../link/src/testing/socket-lines.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { JsonLineReader, MAX_FRAME_BYTES } from "./line-reader.js";
import { serveEventSocket } from "./operator-socket.js";
import { serveRobotSocket } from "./robot-socket.js";

const line = (fields) => Buffer.from(`${JSON.stringify(fields)}\n`);
const frame = (value, fields = {}) =>
  Buffer.concat([
    line({ type: "frame", width: 8, height: 8, pixelFormat: "gray", bytes: 64, ...fields }),
    Buffer.alloc(fields.bytes ?? 64, value),
  ]);

async function serve(serveSocket) {
  const path = join(scratchFolder(), "s");
  const server = await serveSocket(path);
  onTestFinished(() => server.close());
  return { path, client: await connectClient(path) };
}

/** Fills with the lines that are no events, and gives each picture its `data`. */
function collectReplies(client) {
  const replies = [];
  onEachLine(client, ({ bytes: _, ...reply }) => reply.type !== "status" && replies.push(reply));
  return replies;
}

test.each([1, 7, 1000])("pixels that look like lines stay pixels, in chunks of %i", (step) => {
  const stream = Buffer.concat([frame("\n"), line({ type: "ping" }), frame("{").subarray(0, -3)]);
  const reader = new JsonLineReader();
  const lines = [];
  for (let at = 0; at < stream.length; at += step) lines.push(...reader.push(stream.subarray(at, at + step)));
  expect([...lines, ...reader.end()]).toMatchObject([
    { bytes: Buffer.alloc(64, "\n") },
    { value: { type: "ping" } },
    { error: { message: "the last frame or value lacks 3 of its bytes" } },
  ]);
});

test("a frame is as old as its line says, a bad one costs only itself, and an older one replaces nothing", async () => {
  const { sender, receiver } = await startPair({ codec: "raw" });
  const { path, client } = await serve((path) => serveRobotSocket(path, sender, undefined, "group"));
  expect(statSync(path).mode & 0o777).toBe(0o660);
  const replies = collectLines(client);
  const frames = [
    [{ width: 9 }, "bad_input"],
    [{ bytes: MAX_FRAME_BYTES + 1 }, "too_large"],
    [{ bytes: 0 }, "bad_input"],
    [{ stream: 7 }, "bad_input"],
    [{ skipped: "yes" }, "bad_input"],
    [{ madeAtMs: Date.now() }, "bad_input"],
    [{ madeAtMs: -1 }, "bad_input"],
    [{ madeAtMs: monotonicMs() - 5000 }],
    [{ madeAtMs: monotonicMs() - 6000 }],
  ];
  for (const [ref, [fields]] of frames.entries()) client.write(frame(ref, { ...fields, ref }));
  await eventually(() => expect(replies).toHaveLength(frames.length));
  expect(replies.map(({ ref, type, code }) => [ref, code ?? type])).toEqual(
    frames.map(([, code = "taken"], ref) => [ref, code]),
  );
  await eventually(() => expect(receiver.picture()?.pictureAgeMaxMs).toBeGreaterThanOrEqual(5000));
  expect(receiver.picture().data).toEqual(flatFrame(7, 8, 8).data);
});

test("a skipped frame raises its alert with its own age, and never becomes the picture", async () => {
  const { sender, receiver, alerts } = await startPair({ codec: "raw", alertAbove: 100 });
  const { client } = await serve((path) => serveRobotSocket(path, sender));
  const replies = collectLines(client);
  client.write(frame(1, { madeAtMs: monotonicMs() - 9000 }));
  client.write(frame(200, { skipped: true, madeAtMs: monotonicMs() - 5000 }));
  client.write(frame(200, { skipped: true, stream: "unwatched" }));
  await eventually(() => expect(alerts).toMatchObject([{ name: "hot-spot", data: { value: 200 } }]));
  expect(alerts[0].ageMaxMs).toBeGreaterThanOrEqual(5000);
  await eventually(() =>
    expect(ofType(replies, "taken").map((each) => each.inspected)).toEqual([undefined, true, false]),
  );
  await eventually(() => expect(receiver.picture()?.data).toEqual(flatFrame(1, 8, 8).data));
});

test("a hot spot that the last frame left in doubt is delivered by a flush", async () => {
  const { sender, alerts } = await startPair({ codec: "raw", alertAbove: 100 });
  const last = flatFrame(0);
  last.data[0] = last.data[6] = 200;
  sender.offerFrame(last);
  expect(await sender.flush()).toBe(true);
  expect(alerts.map(({ data }) => data.x).sort()).toEqual([0, 6]);
});

test("a client gets a picture only when it asks, and then the newest", async () => {
  const { sender, receiver } = await startPair({ codec: "raw" });
  const { client } = await serve((path) => serveEventSocket(path, receiver));
  const replies = collectReplies(client);
  const show = async (value) => {
    sender.offerFrame(flatFrame(value, 8, 8));
    await eventually(() => expect(receiver.picture()?.data).toEqual(flatFrame(value, 8, 8).data));
  };
  const ask = async (...lines) => {
    const before = replies.length;
    client.write(Buffer.concat(lines.map(line)));
    return eventually(() => replies[before] ?? expect.unreachable());
  };
  await show(1);
  expect(await ask({ type: "picture" })).toMatchObject({ robot: "rover", width: 8, data: Buffer.alloc(64, 1) });
  for (const value of [2, 3]) await show(value);
  expect(await ask({ type: "ping" })).toMatchObject({ type: "pong" });
  expect(await ask({ type: "picture", pixelFormat: "rgb24" })).toMatchObject({ data: Buffer.alloc(192, 3) });
  expect(await ask({ type: "picture", pixelFormat: "bgr" })).toMatchObject({ code: "bad_input" });
  const absent = Array.from({ length: 257 }, (_, ref) => ({ type: "picture", stream: "absent", ref }));
  expect(await ask(...absent)).toMatchObject({ code: "buffer_full", ref: 0 });
});

test("a large picture that is unread costs no reply", async () => {
  const picture = { ...flatFrame(9, 1920, 1080), robot: "rover", stream: "camera" };
  const receiver = {
    robots: [],
    on() {},
    async *events() {},
    async *pictures() {
      yield picture;
    },
    picture: () => picture,
    command: vi.fn(),
  };
  const { client } = await serve((path) => serveEventSocket(path, receiver));
  client.write(Buffer.concat([1, 2].map((ref) => line({ type: "picture", ref }))));
  await eventually(() => expect(client.read(0) ?? client.readableLength).toBeGreaterThan(0));
  client.write(line({ type: "command", ref: 3 }));
  await eventually(() => expect(receiver.command).toHaveBeenCalled());
  const replies = collectReplies(client);
  await eventually(() => expect(replies.map(({ ref }) => ref)).toEqual([1, 3, 2]));
  expect(ofType(replies, "picture").every(({ data }) => data.equals(picture.data))).toBe(true);
});
