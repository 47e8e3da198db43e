import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { requireNatsServer, startNatsServer } from "../../../adapters/src/nats/testing/nats-server.js";
import { REFUSAL_CODES } from "../../../console/src/server/refusals.js";
import { BareViewer } from "../../../console/src/testing/bare-viewer.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { emberlink, workplace } from "../testing/command.js";
import { consoleOf } from "../testing/console-address.js";

const closeCodeOf = async ({ socket }) => (await once(socket, "close"))[0];

test("a user of one receiver signs in at another that stores nothing, and the broker's password is shown nowhere", async (context) => {
  requireNatsServer(context);
  const server = await startNatsServer("authorization { user: ana, password: hunter2 }");
  const file = workplace();
  const shared = ["--listen", "127.0.0.1:0", "--key", file("key"), "--console", "127.0.0.1:0"];
  const nats = `--nats=${server.url.replace("//", "//ana:hunter2@")}`;
  const receivers = [file("north"), "off"].map((folder) => emberlink("recv", ...shared, nats, "--state-dir", folder));
  const [north, south] = await Promise.all(receivers.map(consoleOf));
  await receivers[1].says(/NATS: connected/);
  const owner = await BareViewer.watching(south);
  await owner.catchUp();
  const user = (...args) => text(emberlink("user", ...args, "--state-dir", file("north")).child.stdout);

  const [code, link] = await Promise.all([closeCodeOf(owner), user("add", "ben", "--role", "driver")]);
  expect([code, new URL(link).host]).toEqual([REFUSAL_CODES.named_users, new URL(north).host]);
  for (const receiver of receivers) await receiver.says(/now has named users/);
  const ben = await BareViewer.watching(new URL(new URL(link).hash, south).href);
  await eventually(() => expect(ben.of("hello")[0].user).toMatchObject({ name: "ben", role: "driver" }));
  expect((await Promise.all([closeCodeOf(ben), user("remove", "ben")]))[0]).toBe(REFUSAL_CODES.unknown);

  for (const { child, log, exited } of receivers) {
    expect(log() + readFileSync(`/proc/${child.pid}/cmdline`)).not.toContain("hunter2");
    child.kill();
    expect(await exited).toBe(0);
  }
});
