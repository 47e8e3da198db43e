import { EventEmitter } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Clock } from "@emberlink/link";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, KEY, PATIENCE, startOperator, startRobot } from "../../../../link/src/testing/ends.js";
import { flatFrame, meanError, roomWith } from "../../../../link/src/testing/frames.js";
import { corridor } from "../../../../media/src/depth/testing/scene.js";
import { scratchFile, scratchFolder } from "../../../../sources/src/testing/files.js";
import { decodePicture } from "../picture-file.js";
import { openRecording, readIndexed } from "../testing/read-back.js";
import { aged, pictureOf, statusOf, topicValueOf } from "../testing/scripted-run.js";
import { createRecorder, Recorder } from "./recorder.js";

/** A recorder whose disk does what `append` says, and whose flushes come when the test moves the time. */
function onDisk(append, open = []) {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "setTimeout", "clearTimeout", "Date"] });
  const clock = vi.spyOn(Clock.prototype, "now").mockImplementation(Date.now);
  onTestFinished(() => {
    vi.useRealTimers();
    clock.mockRestore();
  });
  const [receiver, written, warnings] = [Object.assign(new EventEmitter(), { openAlerts: () => open }), [], []];
  const write = (bytes) => append().then(() => void written.push(bytes));
  const discard = async () => void written.splice(0);
  const recorder = new Recorder({ path: "run.mcap", append: write, close: async () => {}, discard });
  recorder.follow(receiver.on("warning", ({ message }) => warnings.push(message)));
  const emit = (type, fields) =>
    receiver.emit(type, { type, robot: "rover", name: "n", id: "1", ...aged(0, 5), ...fields });
  const readBack = () =>
    [...openRecording(scratchFile("run.mcap", Buffer.concat(written))).events()].map(({ value }) => value);
  return { receiver, recorder, written, warnings, emit, readBack };
}

test("a real run is recorded as it was shown, with its commands and without its key", async () => {
  const path = join(scratchFolder(), "run.mcap");
  const [recorder, { receiver, alerts, values }] = [await createRecorder(path), await startOperator()];
  recorder.follow(receiver);
  const { sender } = await startRobot(receiver.address, { codec: "raw" });
  sender.offerFrame(roomWith(212.34));
  sender.alert("gas", { ppm: 410 });
  sender.telemetry("battery", 87);
  await sender.flush(PATIENCE);
  await eventually(() => expect(receiver.picture().pictureAgeMs).not.toBeNull());
  const shown = receiver.picture();
  const id = receiver.command("rover", "horn", { loud: true });
  await new Promise((resolve) => receiver.once("outcome", resolve));
  await receiver.close();
  expect(await recorder.close()).toBeUndefined();

  expect(statSync(path).mode & 0o777).toBe(0o600);
  const recording = openRecording(path);
  const events = [...recording.events()].map(({ value }) => value);
  expect(events).toEqual(expect.arrayContaining([alerts[0], values.find(({ name }) => name === "battery")]));
  expect(events.filter((event) => event.id === id && event.type !== "alert")).toMatchObject([
    { type: "command", robot: "rover", name: "horn", data: { loud: true } },
    { type: "outcome" },
  ]);
  const { ages, file } = recording.pictureAt(recording.streams[0], Number.POSITIVE_INFINITY).value;
  expect(ages).toMatchObject({ robot: "rover", stream: "camera", strips: shown.strips.map(({ top }) => ({ top })) });
  expect(Buffer.compare((await decodePicture(file, ages)).data, shown.data)).toBe(0);
  expect((await readIndexed(path)).messages.length).toBeGreaterThan(events.length);
  for (const form of ["latin1", "hex", "base64"])
    expect(readFileSync(path, "latin1")).not.toContain(Buffer.from(KEY).toString(form));
});

test("depth is recorded as it was shown, with its stamp", async () => {
  const path = join(scratchFolder(), "run.mcap");
  const [recorder, { receiver }] = [await createRecorder(path), await startOperator()];
  recorder.follow(receiver);
  const { sender } = await startRobot(receiver.address, { depth: true });
  const header = { stamp: { sec: 1_800_000_000, nanosec: 999_999_999 }, frameId: "eye" };
  sender.offerFrame(corridor({ width: 80, height: 60 }, 0, 1), header);
  await sender.flush(PATIENCE);
  const shown = receiver.picture();
  await receiver.close();
  await recorder.close();

  const recording = openRecording(path);
  const { ages, file } = recording.pictureAt(recording.streams[0], Number.POSITIVE_INFINITY).value;
  expect(ages).toMatchObject({ depth: true, ...header });
  expect(Buffer.compare((await decodePicture(file, ages)).data, shown.data)).toBe(0);
});

test.each([
  [250, 30],
  [80, 5],
])("at %i kbps, a second of 720p takes under 10 times the link's bytes, and replays", async (kbps, leastImages) => {
  const { receiver, recorder, written } = onDisk(async () => {});
  const [width, height, bytesAPicture] = [1280, 720, Math.round((125 * kbps) / 30)];
  const waves = Uint8Array.from(
    { length: width * (height + 300) },
    (_, i) => 128 + 50 * (Math.sin((i % width) / 40) + Math.sin(i / width / 30)),
  );
  const frameAt = (index) => ({
    width,
    height,
    pixelFormat: "gray",
    data: waves.subarray(10 * index * width).subarray(0, width * height),
  });
  for (let index = 0; index < 30; index++) {
    receiver.emit("picture", { ...pictureOf(frameAt(index)), receivedBytes: (index + 1) * bytesAPicture });
    // A picture of this size is encoded in at most three turns.
    for (let turn = 0; turn < 5; turn++) await nextTurn();
    await vi.advanceTimersByTimeAsync(33);
  }
  await recorder.close();

  const path = scratchFile("run.mcap", Buffer.concat(written));
  const images = (await readIndexed(path)).messages.filter(({ topic }) => topic.endsWith("/image"));
  expect(images.length).toBeGreaterThanOrEqual(leastImages);
  expect(statSync(path).size).toBeLessThan(10 * 30 * bytesAPicture);
  const recording = openRecording(path);
  expect(recording.streams).toMatchObject([{ pictures: 30 }]);
  const { ages, file } = recording.pictureAt(recording.streams[0], 0).value;
  expect(ages).not.toHaveProperty("receivedBytes");
  expect(meanError((await decodePicture(file, ages)).data, frameAt(0).data)).toBeLessThan(4);
});

test("alerts that are open from an earlier run are recorded first, but alone do not keep a failed start's file", async () => {
  const open = [{ type: "alert", robot: "rover", name: "gas", id: "0", restored: true, ...aged(0, 9e6) }];
  const { recorder, emit, readBack } = onDisk(async () => {}, open);
  emit("acknowledged", { id: "0" });
  await recorder.close();
  expect(readBack()).toMatchObject([...open, { type: "acknowledged", id: "0" }]);
  const failed = onDisk(async () => {}, open);
  await failed.recorder.close();
  expect(failed.written).toEqual([]);
});

test("each second is written as it ends, however little it holds", async () => {
  const { emit, readBack } = onDisk(async () => {});
  emit("alert");
  await vi.advanceTimersByTimeAsync(1000);
  expect(readBack()).toMatchObject([{ type: "alert" }]);
});

test("time in which the receiver did not run is recorded, ahead of what follows it", async () => {
  const { recorder, emit, readBack } = onDisk(async () => {});
  await vi.advanceTimersByTimeAsync(5000);
  vi.setSystemTime(Date.now() + 60_000);
  emit("alert");
  await recorder.close();
  expect(readBack()).toMatchObject([{ type: "receiver_dropout", durationMs: 60_000 }, { type: "alert" }]);
});

test.each([
  [3000, false],
  [60_000, true],
])("a start that fails leaves no file in the way of the next: after %i ms of waiting, kept is %s", async (ms, kept) => {
  const { receiver, recorder, written } = onDisk(async () => {});
  await vi.advanceTimersByTimeAsync(ms);
  receiver.emit("status", statusOf("rover", "waiting", [], ms));
  await recorder.close();
  expect(written.length > 0).toBe(kept);
});

test("behind a stuck disk the backlog is bounded, pixels go first and alerts last, and the file says so", async () => {
  let recover = () => {};
  const stuck = new Promise((resolve) => {
    recover = resolve;
  });
  const { receiver, recorder, written, warnings, emit, readBack } = onDisk(() => stuck);
  for (let i = 0; i < 200; i++) emit("message", { tag: "map", data: "x".repeat(100_000) });
  receiver.emit("picture", pictureOf(flatFrame(1)));
  emit("alert");
  recover();
  await recorder.close();
  expect(Buffer.concat(written).length).toBeLessThan(9 << 20);
  expect(warnings).toEqual([expect.stringMatching(/disk does not keep up/)]);
  const ofType = (type) => readBack().filter((event) => event.type === type);
  expect(ofType("alert")).toHaveLength(1);
  expect(ofType("skipped")).toEqual([
    { type: "skipped", pictures: 1, topics: 0, events: 200 - ofType("message").length },
  ]);
});

test("behind a stuck disk, floods of commands and of a viewer's stops leave room for the rest, and are counted", async () => {
  let recover = () => {};
  const stuck = new Promise((resolve) => {
    recover = resolve;
  });
  const { recorder, emit, readBack } = onDisk(() => stuck);
  for (let i = 0; i < 200; i++) emit("command", { data: "x".repeat(100_000) });
  const time = "2030-01-02T03:04:05.000Z";
  for (let i = 0; i < 50; i++) emit("audit", { action: "stop", user: "x".repeat(100_000), time });
  emit("audit", { action: "control_taken", user: "ana", time });
  recover();
  await recorder.close();
  const events = readBack();
  const stops = events.filter(({ action }) => action === "stop").length;
  expect(stops).toBeGreaterThan(0);
  expect(events.slice(-2)).toMatchObject([{ user: "ana" }, { type: "skipped", audit: 50 - stops }]);
});

test("data too deeply nested to write is counted, and harms nothing else", async () => {
  const { recorder, emit, readBack } = onDisk(async () => {});
  emit("message", { tag: "map", data: JSON.parse("[".repeat(100_000) + "]".repeat(100_000)) });
  emit("alert");
  await recorder.close();
  expect(readBack()).toMatchObject([{ type: "alert" }, { type: "skipped", events: 1 }]);
});

test("a disk that never answers cannot hold up the end", async () => {
  const { recorder, emit } = onDisk(() => new Promise(() => {}));
  emit("alert");
  const closing = recorder.close();
  await vi.advanceTimersByTimeAsync(5000);
  expect(await closing).toBe("the disk does not answer");
});

test("after a failed write it says so once, keeps what comes, and goes on when the disk has room", async () => {
  let full = true;
  const { recorder, warnings, emit, readBack } = onDisk(async () => {
    if (full) throw new Error("no space");
  });
  emit("alert", { id: "1" });
  expect(recorder.running).toBe(true);
  await vi.advanceTimersByTimeAsync(3000);
  emit("alert", { id: "2" });
  expect(recorder.running).toBe(false);
  full = false;
  await vi.advanceTimersByTimeAsync(1000);
  expect(recorder.running).toBe(true);
  expect(readBack().filter(({ type }) => type === "alert")).toMatchObject([{ id: "1" }, { id: "2" }]);
  expect(warnings).toEqual([
    expect.stringMatching(/^RECORDING STOPPED: cannot write run.mcap: no space/),
    "recording to run.mcap again",
  ]);
  full = true;
  expect(await recorder.close()).toBe("no space");
});

test("it never overwrites, names a file in a folder for the time, and leaves none that holds nothing", async () => {
  const folder = scratchFolder({ "old.mcap": "precious" });
  await expect(createRecorder(join(folder, "old.mcap"))).rejects.toThrow(/it exists, and a recording never overwrites/);
  await expect(createRecorder("-")).rejects.toMatchObject({ code: "bad_option" });
  await expect(createRecorder(join(folder, "runs/"))).rejects.toThrow(/runs\/: there is no such folder/);
  const recorder = await createRecorder(folder);
  expect([recorder.path, existsSync(recorder.path)]).toEqual([
    expect.stringMatching(/\/\d{8}T\d{6}\.\d{3}Z\.mcap$/),
    true,
  ]);
  await recorder.close();
  expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["precious"]);
});

test("behind a stuck disk, large topics are dropped and counted, and take no room from the rest", async () => {
  let recover = () => {};
  const stuck = new Promise((resolve) => {
    recover = resolve;
  });
  const { receiver, recorder, written, warnings, emit, readBack } = onDisk(() => stuck);
  const map = Buffer.alloc(8 << 20, 1);
  for (let i = 0; i < 10; i++) receiver.emit("topic", topicValueOf("map", map));
  emit("telemetry", { value: 1 });
  emit("alert");
  recover();
  await recorder.close();
  expect(written.filter((bytes) => bytes === map)).toHaveLength(3);
  expect(warnings).toEqual([expect.stringMatching(/disk does not keep up/)]);
  expect(
    readBack()
      .map(({ type }) => type)
      .join(),
  ).toBe("topic,topic,topic,warning,telemetry,alert,skipped");
  expect(readBack().at(-1)).toMatchObject({ topics: 7, events: 0 });
});
