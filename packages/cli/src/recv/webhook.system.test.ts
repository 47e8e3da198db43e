import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startEndpoint } from "../../../adapters/src/webhook/testing/endpoint.js";
import { eventually, PATIENCE, silentAddress, startRobot } from "../../../link/src/testing/ends.js";
import { emberlink, workplace } from "../testing/command.js";

test("two receivers with one state folder do not post each other's alerts", async () => {
  const [path, down, up] = [workplace(), await startEndpoint(() => 503), await startEndpoint()];
  await emberlink("keygen", path("other.key")).exited;
  const recv = (key, { origin }) =>
    emberlink("recv", "--listen", "127.0.0.1:0", "--key", path(key), "--state-dir", path("state"), "--webhook", origin);
  const first = recv("key", down);
  (await startRobot((await first.says(/listening on (\S+)/))[1])).sender.alert("gas");
  await first.says(/it answers 503/);
  const second = recv("other.key", up);
  await second.says(/listening on/);
  expect(second.log()).not.toContain("waiting from an earlier run");
});

test("each alert is posted once across kills and a mended URL, whose secrets show nowhere", async () => {
  const [path, endpoint, { address, release }] = [workplace(), await startEndpoint(), await silentAddress()];
  await release();
  const flags = ["--listen", address, "--key", path("key"), "--state-dir", path("state"), "--metrics", "127.0.0.1:0"];
  const url = (password) => `${endpoint.origin.replace("//", `//me:${password}@`)}/SECRET?token=SECRET`;
  const first = emberlink("recv", ...flags, "--webhook", url("SECRET1"));
  const [, metrics] = await first.says(/metrics at (\S+)/);
  const { sender } = await startRobot(address);
  sender.alert("posted");
  await eventually(() => expect(endpoint.accepted).toHaveLength(1));
  endpoint.answer = () => 401;
  sender.alert("waiting");
  await sender.flush(PATIENCE);
  await first.says(/it answers 401 Unauthorized/);
  expect(await (await fetch(metrics)).text()).toMatch(/webhook_up\S* 0.*webhook_waiting_alerts\S* 1/s);
  const commandLine = execFileSync("ps", ["-o", "args=", "-p", String(first.child.pid)], { encoding: "utf8" });
  first.child.kill("SIGKILL");
  await first.exited;
  const stored = readdirSync(path("state"), { recursive: true, withFileTypes: true }).map(
    (entry) => entry.name + (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), "utf8") : ""),
  );

  endpoint.answer = () => 200;
  writeFileSync(path("recv.yaml"), `webhook: ${url("SECRET2")}\n`);
  const second = emberlink("recv", ...flags, "--config", path("recv.yaml"));
  await eventually(() => expect(endpoint.accepted).toHaveLength(2));
  endpoint.answer = () => {};
  sender.alert("hanging");
  await eventually(() => expect(endpoint.posts.at(-1).alert.name).toBe("hanging"));
  second.child.kill("SIGTERM");
  expect(await second.exited).toBe(0);
  expect(second.log()).toContain("alerts that were not posted, and are kept for the next run: 1");
  expect(endpoint.accepted.map(({ name }) => name)).toEqual(["posted", "waiting"]);
  expect([commandLine, first.log(), second.log(), stored].join()).not.toContain("SECRET");
});
