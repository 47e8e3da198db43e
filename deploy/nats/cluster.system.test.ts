// Sets up three servers as docs/how-to/nats-cluster.md says, starts a receiver as its systemd template does, and tries
// what each user may and may not do.

import { cpSync, mkdirSync } from "node:fs";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { needPrograms } from "../../bench/system/launch.js";
import { natsClient, requireNatsServer, reservePort } from "../../packages/adapters/src/nats/testing/nats-server.js";
import { codeBlocks, onLoopback, repositoryFile, ScratchHost } from "../../packages/cli/src/testing/manual.js";
import { eventually } from "../../packages/link/src/testing/ends.js";
import { collectLines, connectClient, ofType } from "../../packages/link/src/testing/lines.js";

const PAGE = "docs/how-to/nats-cluster.md";
const [MAKE_SECRETS, INSTALL, READ_ALERTS] = codeBlocks(PAGE, "sh");
const ALERTS = "EMBERLINK_ALERTS";

function commandOf(unit) {
  const text = repositoryFile(`deploy/systemd/${unit}`).replaceAll("\\\n", "");
  return /^ExecStart=\S+\/(.+)$/m.exec(text)[1];
}

/** Returns the host that has the secrets, a receiver and a robot, and the servers' addresses. */
async function startServers() {
  const nodes = [];
  for (const name of ["nats1", "nats2", "nats3"])
    nodes.push({ name, port: await reservePort(), route: await reservePort() });
  const home = new ScratchHost([
    ...(await onLoopback(5600, 8600)),
    ["DNS:$name.example.org", "DNS:localhost"],
    ...nodes.map(({ name, port }) => [`${name}.example.org`, `localhost:${port}`]),
  ]);
  await home.run(MAKE_SECRETS);
  for (const { name, port, route } of nodes) {
    const host = new ScratchHost([
      ["name=nats1", `name=${name}`],
      ["0.0.0.0:4222", `127.0.0.1:${port}`],
      ["0.0.0.0:6222", `127.0.0.1:${route}`],
      ...nodes.map((peer) => [`${peer.name}.example.org:6222`, `localhost:${peer.route}`]),
    ]);
    for (const file of [`${name}.pem`, `${name}-key.pem`, "ca.pem", "passwords.conf"])
      host.write(file, home.read(file));
    for (const file of ["nats/node.conf", "nats/accounts.conf", "systemd/nats-server.conf"])
      host.write(`deploy/${file}`, repositoryFile(`deploy/${file}`));
    await host.run(INSTALL);
    await host.start(commandOf("nats-server.conf")).says(/Server is ready/);
  }
  return { home, servers: nodes.map(({ port }) => ({ url: `localhost:${port}` })) };
}

test("the page shows the example file's settings", () => {
  const example = parse(repositoryFile("deploy/systemd/site-north.yaml"));
  expect(example).toMatchObject(parse(codeBlocks(PAGE, "yaml")[0]));
});

test("three servers carry a receiver's alerts, and each user can do only what the page says", async (context) => {
  requireNatsServer(context);
  needPrograms(context, "openssl");
  const { home, servers } = await startServers();
  const passwordOf = (user) => parse(home.read("passwords.conf"))[`${user.toUpperCase()}_PASSWORD`];
  const tls = { caFile: home.path("ca.pem") };
  // Each user is on another server than the last, so that requests cross the routes.
  const signIn = (user, server) => natsClient([servers[server]], { tls, user, pass: passwordOf(user) });

  const settings = repositoryFile("deploy/systemd/site-north.yaml").replace("PASSWORD", passwordOf("receiver"));
  home.write("etc/emberlink/site-north.yaml", `${settings}nats_commands: true\n`);
  cpSync(home.path("ca.pem"), home.path("etc/emberlink/nats-ca.pem"));
  for (const folder of ["etc/emberlink/keys", "run/emberlink", "var/lib/emberlink-north"])
    mkdirSync(home.path(folder), { recursive: true });
  await home.run("emberlink keygen /etc/emberlink/keys/rover.key");
  const recv = home.start(commandOf("emberlink-recv@.service").replaceAll("%i", "north"));
  const send = home.start("emberlink send 127.0.0.1:5600 --key /etc/emberlink/keys/rover.key --socket rover.sock");
  await Promise.all([recv.says(/NATS: connected/), send.says(/link up/)]);
  const robot = await connectClient(home.path("rover.sock"));
  const onRobot = collectLines(robot);

  await expect(natsClient(servers, { tls })).rejects.toThrow(/authoriz/i);
  const admin = await signIn("receiver", 0);
  const [watcher, stopper, commander] = await Promise.all(["watcher", "stopper", "commander"].map(signIn));
  const overheard = [];
  watcher.subscribe(">", { callback: (_, { subject }) => overheard.push(subject) });
  await eventually(() => expect(overheard).toContain("emberlink.rover.status"));

  // Alerts, through a consumer of each user's own.
  robot.write('{"type":"alert","name":"gas","data":{"ppm":410}}\n');
  const { streams, consumers } = await jetstreamManager(admin, { checkAPI: false, timeout: 1000 });
  const storedAlerts = async () => (await streams.info(ALERTS)).state.messages;
  await eventually(async () => expect(await storedAlerts()).toBe(1));
  const [, addConsumer, readAlerts] = codeBlocks("docs/how-to/nats.md", "js");
  home.write("add-consumer.mjs", addConsumer);
  home.write("read-alerts.mjs", readAlerts);
  await home.start(READ_ALERTS).says(/rover gas \{ ppm: 410 \}/);
  await eventually(async () => expect((await consumers.info(ALERTS, "watcher")).ack_floor.stream_seq).toBe(1));
  for (const [user, client] of Object.entries({ stopper, commander })) {
    await consumers.add(ALERTS, { durable_name: user, ack_policy: "explicit" });
    const message = await (await jetstream(client).consumers.get(ALERTS, user)).next();
    expect([message.json().name, await message.ackAck()]).toEqual(["gas", true]);
  }

  // What is not allowed.
  const forAdmins = [
    "emberlink.rover.alert",
    "emberlink-peer.north",
    "$KV.emberlink-stops.rover",
    "$KV.emberlink-users.ana",
    `$JS.API.STREAM.PURGE.${ALERTS}`,
    `$JS.API.CONSUMER.CREATE.${ALERTS}`,
    "$JS.API.CONSUMER.CREATE.KV_emberlink-users",
    "$JS.API.STREAM.MSG.GET.KV_emberlink-users",
    "$JS.API.DIRECT.GET.KV_emberlink-stops",
  ];
  const requests = (...types) => types.map((type) => `emberlink-request.rover.${type}`);
  const pull = (user) => `$JS.API.CONSUMER.MSG.NEXT.${ALERTS}.${user}`;
  const forbidden = new Map([
    [commander, [...forAdmins, pull("watcher")]],
    [stopper, [...forAdmins, pull("commander"), ...requests("command", "release")]],
    [watcher, [...forAdmins, pull("stopper"), ...requests("command", "release", "stop", "message", "acknowledge")]],
  ]);
  const arrived = [];
  admin.subscribe(">", { callback: (_, message) => arrived.push(message) });
  await eventually(() => expect(arrived).not.toEqual([]));
  for (const [client, subjects] of forbidden) {
    for (const subject of subjects) client.publish(subject, "forbidden");
  }
  // An answer goes to the reply subject in the program's own account.
  const info = `$JS.API.CONSUMER.INFO.${ALERTS}`;
  watcher.publish(`${info}.watcher`, "", { reply: "emberlink-request.~.stop" });
  await eventually(() => expect(overheard).toContain("emberlink-request.~.stop"));
  // Each client's messages arrive in order, so none of those is still on its way after these.
  for (const [user, client] of Object.entries({ watcher, stopper, commander }))
    client.publish(`${info}.${user}`, "last");
  const subjectsWith = (body) => arrived.filter((message) => message.string() === body).map(({ subject }) => subject);
  await eventually(() => expect(subjectsWith("last")).toHaveLength(3));
  expect(subjectsWith("forbidden")).toEqual([]);
  expect(arrived.filter(({ subject }) => subject.startsWith("emberlink-request."))).toEqual([]);
  expect(await storedAlerts()).toBe(1);
  // A second answer would be the server's own refusal, for an account without JetStream.
  expect(overheard.filter((subject) => subject === "emberlink-request.~.stop")).toHaveLength(1);

  // What is allowed.
  overheard.length = 0;
  const ask = async (client, type, body = {}) =>
    (await client.request(`emberlink-request.rover.${type}`, JSON.stringify(body), { timeout: 10_000 })).json();
  const stamped = async (body) => ({ ...body, stamp: (await ask(commander, "ping")).stamp });
  await eventually(async () => {
    expect(await ask(commander, "command", await stamped({ name: "light", data: true }))).toMatchObject({
      type: "accepted",
    });
    expect(ofType(onRobot, "command")[0]).toMatchObject({ name: "light" });
  });
  expect(await ask(stopper, "message", { tag: "note", data: 1 })).toMatchObject({ type: "accepted" });
  const { id: alert } = ofType(onRobot, "accepted")[0];
  expect(await ask(stopper, "acknowledge", { id: alert })).toMatchObject({ wasOpen: true });
  const { id } = await ask(stopper, "stop");
  await eventually(() => expect(ofType(onRobot, "stop")).toMatchObject([{ id }]));
  await eventually(async () => {
    await ask(commander, "release", await stamped({ stop: id }));
    expect(ofType(onRobot, "release")).not.toEqual([]);
  });

  await eventually(() => expect(overheard).toContain("emberlink.rover.audit"));
  expect(overheard.filter((subject) => !subject.startsWith("emberlink."))).toEqual([]);
  expect(recv.log()).not.toContain(passwordOf("receiver"));
});
