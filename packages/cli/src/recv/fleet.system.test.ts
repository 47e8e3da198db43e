import { copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { createKey } from "@emberlink/api";
import { expect, test } from "vitest";
import { eventually, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { emberlink, workplace } from "../testing/command.js";

test("recv follows its key folder on SIGHUP, and writes the chosen stream of the chosen robot", async () => {
  const file = workplace();
  mkdirSync(file("keys"));
  const antKey = await createKey(file("keys/ant.key"));
  const choice = ["--frames-out", file("frames"), "--robot", "bee", "--stream", "rear"];
  const recv = emberlink("recv", "--listen", "127.0.0.1:0", "--key", file("keys"), ...choice);
  const [, address] = await recv.says(/listening on (\S+)/);
  const start = async (key, value) => {
    const { sender } = await startRobot(address, { key, name: "bee", codec: "raw" });
    sender.offerFrame(flatFrame(value, 8, 8));
    sender.offerFrame(flatFrame(value + 1, 8, 8), { stream: "rear" });
    return sender;
  };
  const ant = await start(antKey, 10);
  await recv.says(/link up to ant/);

  await start(await createKey(file("keys/bee.key")), 20);
  rmSync(file("keys/ant.key"));
  recv.child.kill("SIGHUP");
  await recv.says(/1 key in \S+; added bee; revoked ant\n/);
  await eventually(() => expect(new Set(readFileSync(file("frames")))).toEqual(new Set([21])));
  await eventually(() => expect(ant.status().link).toBe("lost"));

  await createKey(file("keys/cat.key"));
  copyFileSync(file("keys/cat.key"), file("keys/dog.key"));
  rmSync(file("keys/bee.key"));
  recv.child.kill("SIGHUP");
  await recv.says(/have the same key[\s\S]*0 keys in \S+; revoked bee/);
});
