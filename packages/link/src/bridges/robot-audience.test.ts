import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../sources/testing/files.js";
import { eventually, silentAddress, startRobot } from "../testing/ends.js";
import { connectClient } from "../testing/lines.js";
import { serveRobotSocket } from "./robot-socket.js";

test("the robot's socket listens for commands only while a client can read them", async () => {
  const { sender } = await startRobot((await silentAddress()).address);
  const path = join(scratchFolder(), "s");
  const bridge = await serveRobotSocket(path, sender);
  onTestFinished(() => bridge.close());
  const listeners = (count) => eventually(() => expect(sender.listenerCount("command")).toBe(count));
  await listeners(0);
  const [first, second] = [await connectClient(path), await connectClient(path)];
  await listeners(1);
  await once(first.resume().end(), "close");
  await listeners(1);
  second.destroy();
  await listeners(0);
});
