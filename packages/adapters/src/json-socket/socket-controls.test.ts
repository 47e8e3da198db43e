import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { collectLines, connectClient, ofType } from "../../../link/src/testing/lines.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { serveEventSocket } from "./operator-socket.js";
import { serveRobotSocket } from "./robot-socket.js";

async function clientOf(serve, end) {
  const path = join(scratchFolder(), "s");
  const server = await serve(path, end);
  onTestFinished(() => server.close());
  const client = await connectClient(path);
  const lines = collectLines(client);
  return {
    write: (line) => client.write(`${JSON.stringify(line)}\n`),
    read: (type, count = 1) =>
      eventually(() => {
        expect(ofType(lines, type)).toHaveLength(count);
        return ofType(lines, type);
      }),
  };
}

test("a stopped robot's program is given a declared command, and its refusal reaches the operator's", async () => {
  const light = { budgetMs: 30_000, duringStop: true, control: { kind: "switch", label: "Lamp" } };
  const { sender, receiver } = await startPair({ commands: { light } });
  await eventually(() =>
    expect(receiver.commands()[0]).toMatchObject({ name: "light", duringStop: true, control: { label: "Lamp" } }),
  );
  const stop = receiver.stop();
  await eventually(() => expect(sender.status().stop).toBe(stop));
  const [robot, operator] = [await clientOf(serveRobotSocket, sender), await clientOf(serveEventSocket, receiver)];
  expect(await robot.read("stop")).toEqual([{ type: "stop", id: stop, except: ["light"] }]);

  operator.write({ type: "command", robot: "rover", name: "light", data: true });
  const [{ id }] = await robot.read("command");
  robot.write({ type: "refuse", name: "light", id, reason: "too hot" });
  expect(await operator.read("accepted")).toMatchObject([{ id }]);
  expect(await operator.read("refusal")).toMatchObject([{ robot: "rover", name: "light", id, reason: "too hot" }]);

  for (const bad of [{ name: "light" }, { reason: "no" }, { name: "light", id: 7, reason: "no" }])
    robot.write({ type: "refuse", ...bad });
  expect((await robot.read("error", 3)).map(({ code }) => code)).toEqual(Array(3).fill("bad_input"));
  sender.configure({});
  await eventually(() => expect(receiver.commands().map(({ name }) => name)).toEqual(["drive"]));
});

test("a client's stop, release and acknowledgement are audited with no user", async () => {
  const { sender, receiver } = await startPair();
  const operator = await clientOf(serveEventSocket, receiver);
  const id = sender.alert("gas");
  await operator.read("alert");
  for (const _ of [1, 2]) operator.write({ type: "acknowledge", robot: "rover", id });
  operator.write({ type: "stop" });
  const [{ id: stop }] = await operator.read("accepted");
  operator.write({ type: "release", robot: "rover", stop });
  expect(await operator.read("audit", 3)).toMatchObject([
    { action: "acknowledge", robot: "rover", user: null, id, name: "gas" },
    { action: "stop", robot: null, user: null, id: stop },
    { action: "release", robot: "rover", user: null, stop },
  ]);
});
