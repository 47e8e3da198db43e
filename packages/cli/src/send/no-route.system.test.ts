import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { collectLines, connectClient } from "../../../link/src/testing/lines.js";
import { EMBERLINK, start, workplace } from "../testing/command.js";

test("a robot that boots with no network says so once, and recovers when it comes up", async (context) => {
  context.skip(spawnSync("unshare", ["--net", "ip", "link"]).status !== 0, "this needs root, unshare and ip");
  const file = workplace();
  const send = start([
    "unshare",
    "--net",
    ...EMBERLINK,
    "send",
    "127.0.0.1:5600",
    "--key",
    file("key"),
    "--socket",
    file("s"),
  ]);
  await send.says(/ENETUNREACH/);
  const client = await eventually(() => connectClient(file("s")));
  const replies = collectLines(client);
  client.write('{"type":"alert","name":"gas"}\n');

  const beside = ["nsenter", "--net", "--target", String(send.child.pid)];
  const recv = start([...beside, ...EMBERLINK, "recv", "--listen", "[::]:5600", "--key", file("key")]);
  await recv.says(/listening/);
  execFileSync(beside[0], [...beside.slice(1), "ip", "link", "set", "lo", "up"]);
  await eventually(() => expect(replies).toMatchObject([{ type: "accepted" }, { type: "delivered" }]));
  expect(send.log().match(/ENETUNREACH/g)).toHaveLength(1);
});
