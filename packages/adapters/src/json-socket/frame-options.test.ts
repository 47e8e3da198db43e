// Stamps, depth and compressed frames, from the robot's socket to the receiver.

import { join } from "node:path";
import { monotonicMs } from "@emberlink/link";
import { loadSharp } from "@emberlink/media";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, PATIENCE, startPair } from "../../../link/src/testing/ends.js";
import { flatFrame, roomWith } from "../../../link/src/testing/frames.js";
import { collectLines, connectClient } from "../../../link/src/testing/lines.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { serveRobotSocket } from "./robot-socket.js";

const sharp = await loadSharp();
const stamp = { sec: 1_800_000_000, nanosec: 123_456_789 };
const orange = (width, height) => sharp({ create: { width, height, channels: 3, background: "#f08020" } });

async function start(options) {
  const pair = await startPair(options);
  const path = join(scratchFolder(), "s");
  const server = await serveRobotSocket(path, pair.sender);
  onTestFinished(() => server.close());
  const client = await connectClient(path);
  const lines = collectLines(client);
  let nextRef = 0;
  /** Writes the frames at once, and returns the reply to each. */
  const write = (...frames) => {
    const refs = frames.map(() => nextRef++);
    const parts = frames.flatMap(({ data, ...fields }, i) => [
      Buffer.from(`${JSON.stringify({ type: "frame", ref: refs[i], ...fields, bytes: data.length })}\n`),
      data,
    ]);
    client.write(Buffer.concat(parts));
    return eventually(() => refs.map((ref) => lines.find((line) => line.ref === ref) ?? expect.unreachable()));
  };
  const shows = (fields) => eventually(() => expect(pair.receiver.picture()).toMatchObject(fields));
  return { ...pair, write, shows };
}

test.each([
  ["ember", 80, 60],
  ["ember", 320, 240],
  ["webp", 80, 60],
  ["raw", 80, 60],
])("a header comes out with its picture, by %s at %ix%i", async (codec, width, height) => {
  const { write, shows } = await start({ codec });
  const frame = flatFrame(90, width, height);
  await write({ ...frame, stamp, frameId: "caméra" });
  await shows({ stamp, frameId: "caméra", depth: false });
  await write({ ...frame, stamp: { sec: -1, nanosec: 0 } });
  await shows({ stamp: { sec: -1, nanosec: 0 }, frameId: null });
  await write({ ...frame, frameId: "" });
  await shows({ stamp: null, frameId: "" });
  await write(flatFrame(91, width, height));
  await shows({ stamp: null, frameId: null });
});

test("depth raises no hot spot and publishes no thermal range, and a stream can change to it and back", async () => {
  const { write, shows, sender, alerts, values } = await start({ alertAbove: "50C", thermalUnits: "centikelvin" });
  const [, skipped] = await write({ ...roomWith(200), depth: true }, { ...roomWith(300), depth: true, skipped: true });
  expect(skipped.inspected).toBe(false);
  await shows({ depth: true, codec: "depth", pixelFormat: "gray16le", thermalUnits: "counts" });
  expect(await sender.flush(PATIENCE)).toBe(true);
  expect([alerts, values]).toEqual([[], []]);
  await write(roomWith(200));
  await shows({ depth: false, codec: "ember", thermalUnits: "centikelvin" });
});

test("a stream that is set to depth takes a 16-bit PNG, and keeps rows that a Lepton would use for telemetry", async () => {
  const { write, shows } = await start({ streams: { range: { depth: true } } });
  const values = Uint16Array.from({ length: 80 * 63 }, (_, i) => (i % 7 ? 300 + (i % 80) : 0));
  const raw = { width: 80, height: 63, channels: 1 };
  await write({ pixelFormat: "png", data: await sharp(values, { raw }).toColourspace("grey16").png().toBuffer() });
  await shows({ stream: "range", depth: true, height: 63, data: new Uint8Array(values.buffer) });
  await expect(startPair({ depth: true, alertAbove: 100 })).rejects.toThrow("depth is not heat");
});

test("of a burst of JPEGs only the first and the newest are decoded, and each is aged from its arrival", async () => {
  const { write, shows, sender, receiver } = await start({ codec: "raw" });
  const offer = vi.spyOn(sender, "offerFrame");
  const data = await orange(32, 24).jpeg().toBuffer();
  const burst = Array.from({ length: 20 }, (_, sec) => ({ pixelFormat: "jpeg", data, stamp: { sec, nanosec: 0 } }));
  const replies = await write(...burst);
  expect(replies.map(({ type }) => type)).toEqual(burst.map(() => "taken"));
  await shows({ width: 32, height: 24, pixelFormat: "rgb24", stamp: { sec: 19 } });
  expect(offer.mock.calls.length).toBeLessThan(10);
  expect(offer.mock.lastCall[1].madeAtMs).toBeLessThan(monotonicMs());
  for (const [i, value] of [0xf0, 0x80, 0x20].entries())
    expect(Math.abs(receiver.picture().data[i] - value)).toBeLessThan(4);
});

test("a bad frame is refused with its cause, and costs only itself", async () => {
  const { write, shows } = await start({ codec: "raw" });
  const jpeg = await orange(32, 24).jpeg().toBuffer();
  const huge = Buffer.from(jpeg);
  huge.writeUInt32BE(0x7530_7530, huge.indexOf(Buffer.of(0xff, 0xc0)) + 5);
  const flat = flatFrame(1, 8, 8);
  for (const [frame, code, cause] of [
    [{ pixelFormat: "jpeg", data: huge }, "too_large", "30000x30000"],
    [{ pixelFormat: "jpeg", data: jpeg.subarray(0, 100) }, "bad_input", "cannot be decoded"],
    [{ pixelFormat: "png", data: jpeg }, "bad_input", "as a png file"],
    [{ pixelFormat: "jpeg", data: jpeg, depth: true }, "bad_input", "depth must be gray16le"],
    [{ ...flat, depth: "yes" }, "bad_input", "true or false"],
    [{ ...flat, stamp: 1.5 }, "bad_input", "stamp"],
    [{ ...flat, stamp: { sec: 1, nanosec: 1e9 } }, "bad_input", "nanosec"],
    [{ ...flat, frameId: "é".repeat(128) }, "bad_input", "255 bytes"],
  ]) {
    expect(await write(frame)).toMatchObject([{ code, message: expect.stringContaining(cause) }]);
  }
  await write({ pixelFormat: "jpeg", data: jpeg });
  await shows({ width: 32 });
});
