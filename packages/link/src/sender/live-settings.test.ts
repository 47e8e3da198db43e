import { once } from "node:events";
import { join } from "node:path";
import { serveEventSocket, serveRobotSocket } from "@emberlink/adapters/json-socket";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseSettings } from "../../../config/src/schema/validator.js";
import { robotRules } from "../../../config/src/settings/robot-rules.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { RemoteSettings } from "../receiver/remote-settings.js";
import { eventually, startPair } from "../testing/ends.js";
import { collectLines, connectClient, ofType } from "../testing/lines.js";
import { LiveRules } from "./live-rules.js";

async function clientOf(serve, end) {
  const path = join(scratchFolder({}), "s");
  const bridge = await serve(path, end);
  onTestFinished(() => bridge.close());
  const client = await connectClient(path);
  const lines = collectLines(client);
  const replies = () => lines.filter(({ type }) => type === "applied" || type === "error");
  const set = (fields) => {
    const count = replies().length;
    client.write(`${JSON.stringify({ type: "set", ...fields })}\n`);
    return eventually(() => {
      expect(replies()).toHaveLength(count + 1);
      return replies().at(-1);
    });
  };
  return { lines, set };
}

test("set on the robot's socket changes one key, and a refusal changes nothing", async () => {
  const { sender, receiver } = await startPair();
  const { set } = await clientOf(serveRobotSocket, sender);
  const key = "low_bandwidth.mode";
  expect(await set({ key, value: "on" })).toEqual({ type: "applied", key });
  expect(await set({ key, value: "of" })).toMatchObject({ type: "error", code: "bad_option", key });
  expect(() => sender.configure({ lowBandwidth: { mode: "off" }, stallFactor: 0 })).toThrow("stallFactor must be");
  expect(sender.status().lowBandwidth).toBe(true);
  await eventually(() => expect(receiver.status().lowBandwidth).toBe(true));
  sender.configure({});
  expect(sender.status().lowBandwidth).toBe(false);
});

test("the operator sets low_bandwidth.* and nothing else, and hears the result", async () => {
  const { sender, receiver } = await startPair({ lowBandwidth: { exitLagMs: 900 } });
  const { set, lines } = await clientOf(serveEventSocket, receiver);
  await eventually(() => expect(receiver.status().link).toBe("up"));
  const [robot, key] = ["rover", "low_bandwidth.mode"];

  expect(await set({ robot, key, value: "on" })).toEqual({ type: "applied", robot, key });
  expect(sender.status().lowBandwidth).toBe(true);
  await eventually(() => expect(ofType(lines, "low_bandwidth")).toMatchObject([{ robot, active: true }]));
  expect(await set({ robot, key: "low_bandwidth.enter_lag_ms", value: 800 })).toMatchObject({
    code: "bad_option",
    message: expect.stringContaining("at most enter_lag_ms, which is 800, not 900"),
  });
  expect(await set({ robot, key: "commands.drive.budget_ms", value: 9000 })).toMatchObject({ code: "not_allowed" });
  expect(await set({ robot: "other", key, value: "on" })).toMatchObject({ code: "unknown_robot" });
  expect(await set({ key, value: "on" })).toMatchObject({ message: expect.stringContaining('needs a "robot"') });
  expect(await set({ robot, key, value: "n".repeat(500) })).toMatchObject({ code: "too_large" });
});

test.each([
  ["for another key", "commands.drive.budget_ms", 0, "not_allowed"],
  ["that may be over 10 s old", "low_bandwidth.enter_after_s", 10_001, "undelivered"],
])("the robot itself refuses an operator's change %s", (_, key, ageMs, code) => {
  const endpoint = {
    configureTopics: vi.fn(),
    channels: { configure: vi.fn(), reliable: { notices: { send: vi.fn() }, predatesMove: () => false } },
  };
  const keeper = new LiveRules({ endpoint, now: () => ageMs, wake() {} }, parseSettings(robotRules, {}));
  keeper.handleNotice({ type: "set", id: "a", key, value: 5 }, { atMs: ageMs, earliestMs: 0 });
  expect(endpoint.channels.reliable.notices.send.mock.calls).toMatchObject([[{ id: "a", refusal: { code } }, ageMs]]);
  expect(endpoint.channels.configure).not.toHaveBeenCalled();
});

test("without a result a change is unconfirmed, and only so many may wait", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const settings = new RemoteSettings({ robot: () => "rover", send() {} });
  const set = () => settings.set("rover", "low_bandwidth.mode", "on").catch(({ code }) => code);
  const codes = Array.from({ length: 65 }, set);
  vi.advanceTimersByTime(15_000);
  codes.push(set());
  settings.close();
  expect(await Promise.all(codes)).toEqual([...Array(64).fill("unconfirmed"), "buffer_full", "unconfirmed"]);
});

test("a command that needs a picture beside camera: stop causes one warning", async () => {
  const commands = { drive: { maxPictureAgeMs: 2000 } };
  const { sender, robotWarnings } = await startPair({ commands, lowBandwidth: { camera: "stop" } });
  await eventually(() => expect(robotWarnings).toMatchObject([{ code: "settings" }]));
  sender.set("stall_factor", 8);
  expect(robotWarnings).toHaveLength(1);
});

test("with the camera stopped, a hot spot still raises its alert", async () => {
  const { sender, receiver } = await startPair({ alertAbove: 200, lowBandwidth: { mode: "on", camera: "stop" } });
  const alerted = once(receiver, "alert");
  sender.offerFrame({ width: 8, height: 8, pixelFormat: "gray", data: new Uint8Array(64).fill(255, 63) });
  expect(await alerted).toMatchObject([{ name: "hot-spot" }]);
  expect(receiver.picture()).toBeUndefined();
});

test("samples that were held back reach a reader as backfill, and the newest alone as the value", async () => {
  const { sender, receiver, values } = await startPair({ topics: { pose: { retentionS: 60 } } });
  const { lines } = await clientOf(serveEventSocket, receiver);
  for (let value = 0; value < 5; value++) sender.telemetry("pose", value);
  expect(sender.status().pendingBackfill).toBe(4);
  await eventually(() => expect(ofType(lines, "backfill").map(({ value }) => value)).toEqual([0, 1, 2, 3]));
  expect(values).toMatchObject([{ value: 4 }]);
  const { atMs, ageMs, monotonicMs } = ofType(lines, "backfill")[0];
  expect(atMs + ageMs).toBe(monotonicMs);
});
