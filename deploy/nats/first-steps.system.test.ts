// The commands and clients of docs/how-to/nats.md, word for word but for their ports.

import { expect, test } from "vitest";
import { needPrograms } from "../../bench/system/launch.js";
import { natsClient, requireNatsServer } from "../../packages/adapters/src/nats/testing/nats-server.js";
import { codeBlocks, onLoopback, repositoryFile, ScratchHost } from "../../packages/cli/src/testing/manual.js";
import { eventually } from "../../packages/link/src/testing/ends.js";
import { collectLines, connectClient, ofType } from "../../packages/link/src/testing/lines.js";

const PAGE = "docs/how-to/nats.md";
const inline = (start) => new RegExp(`\`(${start}[^\`]*)\``).exec(repositoryFile(PAGE))[1];

test("an ordinary client receives an alert and stops the robot, and a consumer misses none", async (context) => {
  requireNatsServer(context);
  needPrograms(context, "socat");
  const host = new ScratchHost(await onLoopback(4222, 5600, 5601, 8600, 8601));
  const [programs, raiseAlert] = codeBlocks(PAGE, "sh");
  const scripts = codeBlocks(PAGE, "js");
  for (const name of ["stop-on-gas", "add-consumer", "read-alerts"]) host.write(`${name}.mjs`, scripts.shift());

  await host.run(inline("mkdir keys"));
  const lines = programs.trim().split("\n");
  const [server, north, south, robot] = lines.map((line) => host.start(line));
  await server.says(/Server is ready/);
  const client = host.start(inline("node stop-on-gas"));
  await Promise.all([north.says(/NATS: connected/), south.says(/NATS: connected/), robot.says(/link up/)]);
  await client.says(/waiting for alerts/);
  await host.run(inline("emberlink user add"));
  await eventually(async () => expect(await host.run("emberlink user list --state-dir south")).toContain("ana"));
  const onRobot = collectLines(await connectClient(host.path("rover.sock")));
  const statuses = [];
  const observer = await natsClient([{ url: host.edit("127.0.0.1:4222") }]);
  observer.subscribe(inline("emberlink.rover.status"), { callback: (_, message) => statuses.push(message.json()) });

  await host.run(raiseAlert);
  await client.says(/^rover gas \{ ppm: 410 \}$/m);
  await client.says(/"type":"accepted"/);
  await eventually(() => expect(ofType(onRobot, "stop")).not.toEqual([]));
  await eventually(() => expect(statuses.at(-1).stop).toMatchObject({ confirmed: true }));

  await eventually(() => host.run(inline("node add-consumer")));
  const reader = host.start(inline("node read-alerts"));
  await reader.says(/^\d{4}-\S+ rover gas \{ ppm: 410 \}$/m);

  const [own, other] = statuses.at(-1).receiver === "north" ? [north, "south"] : [south, "north"];
  own.child.kill("SIGTERM");
  await host.run(raiseAlert.replace("gas", "smoke"));
  await reader.says(/rover smoke/);
  await eventually(() =>
    expect(statuses.at(-1)).toMatchObject({ receiver: other, link: "up", stop: { confirmed: true } }),
  );
  expect(reader.log().match(/rover gas/g)).toHaveLength(1);
});
