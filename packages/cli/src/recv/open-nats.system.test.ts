import { test } from "vitest";
import { startMember } from "../../../adapters/src/nats/testing/member.js";
import { requireNatsServer, startNatsServer } from "../../../adapters/src/nats/testing/nats-server.js";
import { emberlink } from "../testing/command.js";
import { makeKeys } from "./testing/site.js";

test("recv logs a stop that comes while it starts, and outlasts the reader of its events", async (context) => {
  requireNatsServer(context);
  const { url } = await startNatsServer();
  const { cluster } = await startMember(url, "south", { robots: [] });
  const flags = ["--listen", "127.0.0.1:0", "--key", await makeKeys("rover"), "--state-dir", "off", "--nats", url];
  cluster.stop("rover");
  await emberlink("recv", ...flags, "--console", "127.0.0.1:0", "--foxglove", "127.0.0.1:0").says(/stopping rover/);

  const piped = emberlink("recv", ...flags, "--events", "-");
  piped.child.stdout.destroy();
  await piped.says(/--events has stopped/);
});
