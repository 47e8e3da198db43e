import { join } from "node:path";
import { serveEventSocket, serveRobotSocket } from "@emberlink/adapters/json-socket";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { eventually, PATIENCE, silentAddress, startPair, startRobot } from "../testing/ends.js";
import { flatFrame, roomWith } from "../testing/frames.js";
import { collectLines, connectClient } from "../testing/lines.js";

const refusal = (code, words = "") => expect.objectContaining({ code, message: expect.stringContaining(words) });

test("each stream has its own codec, picture and ages, and the status's own are the first stream's", async () => {
  const streams = { thermal: { codec: "raw" }, colour: { weight: 2.5, sourceLatencyMs: 5000 } };
  const { sender, receiver } = await startPair({ streams });
  const rear = receiver.pictures({ stream: "rear" }).next();
  sender.offerFrame(flatFrame(200, 32, 32), { stream: "colour" });
  sender.offerFrame(flatFrame(90, 16, 16), { stream: "rear" });
  sender.offerFrame(flatFrame(7));
  expect(await sender.flush(PATIENCE)).toBe(true);

  const status = receiver.status();
  expect(status.streams).toMatchObject([
    { name: "thermal", weight: 1, paused: false, picture: { codec: "raw", width: 80 }, strips: status.strips },
    { name: "colour", weight: 2.5, picture: { codec: "ember", width: 32 } },
    { name: "rear" },
  ]);
  expect(status.streams[1].pictureAgeMs - status.pictureAgeMs).toBeGreaterThan(4900);
  expect(receiver.picture()).toMatchObject({ stream: "thermal", data: flatFrame(7).data });
  expect(receiver.picture({ stream: "colour" }).data[0]).toBeCloseTo(200, -1);
  expect((await rear).value).toMatchObject({ stream: "rear", width: 16 });
});

test("the operator asks for a stream, weighs it and pauses it, and hears each result", async () => {
  const { sender, receiver } = await startPair({ codec: "raw", streams: { front: {}, rear: { paused: true } } });
  for (const stream of ["front", "rear"]) sender.offerFrame(flatFrame(1, 8, 8), { stream });
  await sender.flush(PATIENCE);
  expect(receiver.status().streams[1]).toMatchObject({ name: "rear", paused: true, pictureAgeMs: null });

  sender.set("low_bandwidth.mode", "on");
  await expect(receiver.setStream("rover", "rear", { paused: false })).rejects.toEqual(refusal("low_bandwidth"));
  expect(() => sender.offerFrame(flatFrame(1), { stream: "side" })).toThrow(refusal("low_bandwidth", "side"));
  sender.set("low_bandwidth.mode", "off");
  await receiver.setStream("rover", "rear", { paused: false, weight: 4 });
  await eventually(() =>
    expect(receiver.status().streams[1]).toMatchObject({ weight: 4, pictureAgeMs: expect.any(Number) }),
  );

  await receiver.setStream("rover", "front", { paused: true });
  for (const stream of ["front", "rear"]) sender.offerFrame(flatFrame(2, 8, 8), { stream });
  await sender.flush(PATIENCE);
  expect(["front", "rear"].map((stream) => receiver.picture({ stream }).data[0])).toEqual([1, 2]);

  await expect(receiver.setStream("rover", "raer", { weight: 1 })).rejects.toEqual(
    refusal("unknown_stream", `"front", "rear"`),
  );
  await expect(receiver.setStream("rover", "rear", { weight: 0 })).rejects.toEqual(
    refusal("bad_option", "0.01 to 100"),
  );
  await expect(receiver.setStream("rover", "rear", {})).rejects.toEqual(refusal("bad_input", "weight"));
  await expect(receiver.setStream("other", "rear", { weight: 1 })).rejects.toEqual(refusal("unknown_robot"));
});

test("both sockets take a stream line", async () => {
  const { sender, receiver } = await startPair({ streams: { front: {} } });
  const folder = scratchFolder();
  const bridges = [
    await serveRobotSocket(join(folder, "r"), sender),
    await serveEventSocket(join(folder, "s"), receiver),
  ];
  onTestFinished(() => Promise.all(bridges.map((bridge) => bridge.close())));
  await eventually(() => expect(receiver.status().link).toBe("up"));
  for (const [end, fields] of [
    ["r", { weight: 3 }],
    ["s", { robot: "rover", paused: true }],
  ]) {
    const client = await connectClient(join(folder, end));
    const lines = collectLines(client);
    for (const name of ["front", "rear"]) client.write(`${JSON.stringify({ type: "stream", name, ...fields })}\n`);
    await eventually(() =>
      expect(lines.filter(({ type, name }) => name && type !== "audit")).toMatchObject([
        { type: "applied", name: "front" },
        { type: "error", code: "unknown_stream", name: "rear" },
      ]),
    );
  }
  expect(sender.status().streams).toMatchObject([{ weight: 3, paused: true }]);
});

test("a command is judged by the first stream's picture, unless its rule names another", async () => {
  const commands = { drive: { maxPictureAgeMs: 9000 }, reverse: { maxPictureAgeMs: 9000, stream: "rear" } };
  const { sender, receiver } = await startPair({
    codec: "raw",
    commands,
    streams: { front: {}, rear: { sourceLatencyMs: 10_000 } },
  });
  sender.on("command", () => {});
  const outcomes = new Map();
  receiver.on("outcome", ({ name, outcome, reason }) => outcomes.set(name, reason ?? outcome));
  for (const stream of ["front", "rear"]) sender.offerFrame(flatFrame(1, 8, 8), { stream });
  await sender.flush(PATIENCE);
  await eventually(() => {
    for (const name of Object.keys(commands)) receiver.command("rover", name);
    expect(Object.fromEntries(outcomes)).toEqual({ drive: "delivered", reverse: "old_picture" });
  });
});

test("hot spots are watched for in each stream that asks, paused or not, and say whose they are", async () => {
  const streams = { colour: {}, rear: { alertAbove: "50C", thermalUnits: "centikelvin", paused: true } };
  const { sender, alerts, values } = await startPair({ streams });
  sender.offerFrame(roomWith(90), { stream: "rear" });
  await sender.flush(PATIENCE);
  expect(alerts).toMatchObject([{ name: "hot-spot", data: { value: 90, stream: "rear" } }]);
  expect(values).toMatchObject([{ name: "thermal.rear" }]);
});

test("a hot spot still raises its alert after a program has filled the outbox with other names", async () => {
  const { address } = await silentAddress();
  const { sender } = await startRobot(address, { alertAbove: "50C", thermalUnits: "centikelvin", stateDir: false });
  expect(() => {
    for (let i = 0; i < 100_000; i++) sender.alert(`name-${i}`);
  }).toThrow(refusal("too_many_alerts"));
  const { pendingAlerts } = sender.status();
  sender.offerFrame(roomWith(90));
  await eventually(() => expect(sender.status().pendingAlerts).toBe(pendingAlerts + 1));
  expect(() => sender.alert("one-more")).toThrow(refusal("too_many_alerts"));
});
