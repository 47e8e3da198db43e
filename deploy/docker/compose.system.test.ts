// No Docker engine is needed. The commands of the how-to, the compose file and the image run on loopback, and each mount
// is a path in a scratch folder. The image's npm steps are the global install from a tarball, which has its own test.

import { cpSync, existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { needPrograms } from "../../bench/system/launch.js";
import { natsClient, requireNatsServer } from "../../packages/adapters/src/nats/testing/nats-server.js";
import { codeBlocks, onLoopback, repositoryFile, ScratchHost } from "../../packages/cli/src/testing/manual.js";
import { eventually } from "../../packages/link/src/testing/ends.js";

const [MAKE_SECRETS, START, RUN_ALONE] = codeBlocks("docs/how-to/docker.md", "sh");
const DOCKERFILE = repositoryFile("deploy/docker/Dockerfile");
const ENTRYPOINT = JSON.parse(/^ENTRYPOINT (.*)/m.exec(DOCKERFILE)[1]).join(" ");
const STATE_HOME = /^ENV (XDG_STATE_HOME=.*)/m.exec(DOCKERFILE)[1];
const VOLUME = /^VOLUME (.*)/m.exec(DOCKERFILE)[1];
const { services, secrets } = parse(repositoryFile("deploy/docker/compose.yaml"), { merge: true });

/** Returns a service's mounts as `[source, target]`. */
function mountsOf(service) {
  const volumes = service.volumes.map((volume) => (volume.source ? [volume.source, volume.target] : volume.split(":")));
  const files = service.secrets.map((secret) => [
    secrets[secret.source ?? secret].file,
    secret.target ?? `/run/secrets/${secret}`,
  ]);
  return [...volumes, ...files];
}

/** Returns a host that has only the service's mounts. */
function containerOf(service, host, edits) {
  const container = new ScratchHost(edits);
  for (const [source, target] of mountsOf(service)) {
    if (source.startsWith("/")) cpSync(host.path(source), container.path(target), { recursive: true });
    else if (source.startsWith(".")) container.write(target, repositoryFile(`deploy/docker/${source}`));
  }
  return container;
}

test("the secrets belong to the image's user, and only the receivers' own ports are open to the network", () => {
  const [, user] = /^USER (\d+)/m.exec(DOCKERFILE);
  expect(MAKE_SECRETS.match(/(?<=-o )\S+/g)).toEqual([user, user]);
  expect(services.nats.ports).toEqual(["127.0.0.1:4222:4222"]);
  for (const name of ["north", "south"]) {
    const { command, ports, volumes } = services[name];
    const [link, page, url] = ["listen", "console", "console-url"].map(
      (flag) => /:(\d+)\/?$/.exec(command.find((word) => word.startsWith(`--${flag}=`)))[1],
    );
    expect(ports).toEqual([`${link}:${link}/udp`, `${url}:${page}`]);
    expect(volumes).toContain(`${name}:${VOLUME}`);
  }
});

test("the three services carry a stop, share a user, reload on SIGHUP and end well on SIGTERM", async (context) => {
  requireNatsServer(context);
  needPrograms(context, "openssl");
  const edits = [
    ...(await onLoopback(4222, 5600, 5601, 8600, 8601)),
    ["@nats:", "@127.0.0.1:"],
    [/\$\{EMBERLINK_HOST[^}]*\}/g, "localhost"],
  ];
  const host = new ScratchHost(edits);
  await host.run(`emberlink keygen rover.key\n${MAKE_SECRETS}`);
  for (const { file } of Object.values(secrets)) expect(statSync(host.path(file)).mode & 0o777).toBe(0o400);

  const [north, south] = [services.north, services.south].map((service) => {
    const container = containerOf(service, host, edits);
    return { container, ...container.start(`${STATE_HOME} ${ENTRYPOINT} ${service.command.join(" ")}`) };
  });
  const broker = containerOf(services.nats, host, edits);
  await broker.start(services.nats.command.join(" ")).says(/Server is ready/);
  const robot = host.start("emberlink send 127.0.0.1:5601 --key rover.key");
  await Promise.all([north.says(/connected to \S+ as "north"/), south.says(/as "south"/), robot.says(/link up/)]);

  const servers = [{ url: host.edit("127.0.0.1:4222") }];
  await expect(natsClient(servers)).rejects.toThrow(/authoriz/i);
  const pass = parse(host.read("srv/emberlink/passwords.conf")).STOPPER_PASSWORD;
  const client = await natsClient(servers, { user: "stopper", pass });
  const statuses = [];
  client.subscribe("emberlink.rover.status", { callback: (_, message) => statuses.push(message.json()) });
  const reply = await client.request("emberlink-request.rover.stop", "", { timeout: 10_000 });
  expect(reply.json().type).toBe("accepted");
  await eventually(() => expect(statuses.at(-1)).toMatchObject({ receiver: "south", stop: { confirmed: true } }));
  expect(existsSync(south.container.path(`${VOLUME}/operator`))).toBe(true);

  await north.says(/console at/);
  const link = await north.container.run(`${STATE_HOME} ${/exec north (.*)/.exec(START)[1]}`);
  expect(link).toContain(host.edit("https://localhost:8600/#token="));
  await eventually(async () => expect(await south.container.run(`${STATE_HOME} emberlink user list`)).toContain("ana"));

  await north.container.run("emberlink keygen /etc/emberlink/keys/second.key");
  north.child.kill("SIGHUP");
  await north.says(/added second/);
  for (const receiver of [north, south]) {
    receiver.child.kill("SIGTERM");
    expect(await receiver.exited, receiver.log()).toBe(0);
  }
});

test("the command for one receiver serves a console, whose users are on the volume", async () => {
  const container = new ScratchHost([["--listen 5600", "--listen 127.0.0.1:0"], ...(await onLoopback(8600))]);
  await container.run("mkdir -p /etc/emberlink/keys && emberlink keygen /etc/emberlink/keys/rover.key");
  const recv = container.start(`${STATE_HOME} ${ENTRYPOINT} ${/emberlink (recv .*)/.exec(RUN_ALONE)[1]}`);
  await recv.says(/console at/);
  const link = await container.run(`${STATE_HOME} ${/exec base (.*)/.exec(RUN_ALONE)[1]}`);
  expect(link).toContain(container.edit("https://base.example.org:8600/#token="));
  await recv.says(/now has named users/);
  expect(container.read(`${VOLUME}/console/users.json`)).toContain('"ana"');
});
