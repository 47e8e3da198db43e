import { copyFileSync, mkdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { emberlink, workplace } from "../testing/command.js";

async function run(...args) {
  const { child, exited, log } = emberlink(...args);
  const output = await text(child.stdout);
  await exited;
  return output + log();
}

function reload(running, pattern) {
  running.child.kill("SIGHUP");
  return running.says(pattern);
}

test("the how-to changes a fleet's key through a relay, with no loss of the link, and doctor follows it", async () => {
  const path = workplace();
  const [keys, tokens, file] = [path("keys"), path("tokens"), path("keys/rover.v2.key")];
  mkdirSync(keys);
  copyFileSync(path("key"), file);
  await run("token", keys, tokens);
  const relay = emberlink("relay", "--listen", "127.0.0.1:0", "--token", tokens);
  const way = ["--relay", (await relay.says(/relaying on (\S+)/))[1]];
  const recv = emberlink("recv", ...way, "--key", keys);
  const send = emberlink("send", ...way, "--key", path("key"));
  const doctor = () => run("doctor", "recv", ...way, "--key", keys);
  await recv.says(/link up to rover.v2/);

  await run("keygen", "--change", file);
  expect(await run("token", keys, tokens)).toContain("1 of them new");
  await reload(relay, /2 tokens in/);
  expect(await doctor()).toContain("the running recv has only the old key");
  await reload(recv, /changed rover.v2.*rover.v2: the robot has not changed over/s);
  expect(await doctor()).toContain("the robot has not changed over");
  copyFileSync(file, path("key"));
  await reload(send, /read a new key and the old one/);
  await recv.says(/rover.v2: the robot has changed over/);
  expect(await doctor()).not.toMatch(/old key|changed over|FAIL/);

  await run("keygen", "--finish", file);
  await reload(recv, /has changed over.*changed rover.v2/s);
  copyFileSync(file, path("key"));
  await reload(send, /now using the key/);
  await run("token", keys, tokens);
  await reload(relay, /1 token in \S+; revoked rover.v2\/old/);
  expect(await doctor()).toContain("the robot is connected");
  expect(recv.log() + send.log()).not.toMatch(/link (lost|closed)|revoked|CLASH|match no key|does not answer/);
});

test("doctor knows a robot by its old key while recv is not running", async () => {
  const path = workplace();
  const recv = emberlink("recv", "--listen", "127.0.0.1:0", "--key", path("key"));
  const [, address] = await recv.says(/listening on (\S+)/);
  await emberlink("send", address, "--key", path("key")).says(/link up/);
  recv.child.kill();
  await recv.exited;
  await run("keygen", "--change", path("key"));
  const report = await run("doctor", "recv", "--listen", address, "--key", path("key"));
  expect(report).toMatch(/with the old key.*has not changed over/s);
  expect(report).not.toContain("another key");
});
