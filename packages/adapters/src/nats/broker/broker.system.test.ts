import { execFile } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, connect as dial } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { nkeys } from "@nats-io/transport-node";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { makeAccount, makeCertificate } from "../testing/credentials.js";
import { requireNatsServer, reservePort, startBroker, startNatsServer } from "../testing/nats-server.js";
import { aborted } from "./broker.js";

beforeEach(requireNatsServer);

const start = (url, settings?) => startBroker(url, "north", settings);
const connects = ({ broker }) => eventually(() => expect(broker.connection).toBeDefined());
const warns = ({ warnings }, pattern) => eventually(() => expect(warnings.join("\n")).toMatch(pattern));
const tlsOf = ({ cert, key }, more = "") => `tls { cert_file: "${cert}", key_file: "${key}", timeout: 30, ${more} }`;

function fileOf(text, encoding = "utf8") {
  const path = join(scratchFolder(), "file");
  writeFileSync(path, text, encoding);
  return path;
}

/** A way to the server that keeps what each client sent. */
async function tap({ port }) {
  const sent = [];
  const proxy = createServer((near) => {
    const [far, i] = [dial(port, "127.0.0.1"), sent.push("") - 1];
    near.on("data", (bytes) => sent.splice(i, 1, sent[i] + bytes));
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  return { host: `127.0.0.1:${proxy.address().port}`, sent };
}

test.each([
  ['user: ana, password: "s3cret,/@"', "ana:s3cret%2C%2F@"],
  ['token: "s3cret"', "s3cret"],
])("with %s the right login connects, and a wrong one is reported once, without the secret", async (login, typed) => {
  const { host, sent } = await tap(await startNatsServer(`authorization { ${login} }`));
  const wrong = start(`nats://${typed}x@${host}`);
  await eventually(() => expect(sent.length).toBeGreaterThan(2));
  expect(wrong.warnings).toEqual([expect.stringContaining(`${host}: it refused this receiver's credentials`)]);
  const right = start(`nats://${typed}@${host}`);
  await connects(right);
  expect([...wrong.warnings, ...right.warnings].join()).not.toContain("s3cret");
});

test("an NKey seed signs in once its file has been mended", async () => {
  const [user, other] = [nkeys.createUser(), nkeys.createUser()];
  const { url } = await startNatsServer(`authorization { users: [{ nkey: ${user.getPublicKey()} }] }`);
  const natsCreds = fileOf(other.getSeed());
  const started = start(url, { natsCreds });
  await warns(started, /refused this receiver's credentials/);
  writeFileSync(natsCreds, `${Buffer.from(user.getSeed())}\r\n`);
  await connects(started);
});

test("a credentials file signs in, also as Windows saves it", async () => {
  const { config, creds } = makeAccount();
  const { url } = await startNatsServer(config);
  const windows = `\ufeff${creds.replaceAll("\n", "\r\n")}`;
  for (const natsCreds of [fileOf(creds), fileOf(creds.trim()), fileOf(windows), fileOf(windows, "utf16le")])
    await connects(start(url, { natsCreds }));
});

test("a file that cannot be used is an error that names it and quotes nothing", async () => {
  const host = `127.0.0.1:${await reservePort()}`;
  const [own, other] = [makeCertificate(), makeCertificate()];
  for (const [settings, message] of [
    [{ natsCreds: fileOf("SUs3cret") }, /^\S+file is neither a NATS credentials file nor a user's NKey seed$/],
    [{ natsCreds: fileOf("") }, /is neither/],
    [{ natsCreds: join(scratchFolder(), "missing") }, /cannot read \S+missing/],
    [{ natsCa: own.key }, /key.pem holds no PEM certificate/],
    [{ natsCert: fileOf("") }, /not a PEM certificate and its private key/],
    [{ natsCert: own.cert }, /not a PEM certificate and its private key/],
    [{ natsCert: own.cert, natsKey: other.key }, /not a PEM certificate and its private key/],
    [{ natsKey: own.key }, /--nats-cert, which is not given/],
  ])
    expect(() => start(`nats://${host}`, settings)).toThrow(message);
  expect(() => start(`nats://a:b@${host}`, { natsCreds: own.key })).toThrow("keep one");
});

test.each([
  ["IP:127.0.0.1", "127.0.0.1", "localhost"],
  ["DNS:localhost", "localhost", "127.0.0.1"],
])("a certificate for %s is trusted only by its authority, and under that name", async (names, right, wrong) => {
  const authority = makeCertificate();
  const { port } = await startNatsServer(tlsOf(makeCertificate(authority, names)));
  const natsCa = authority.cert;
  await Promise.all([
    connects(start(`tls://${right}:${port}`, { natsCa })),
    warns(start(`tls://${wrong}:${port}`, { natsCa }), /cannot connect.*not (in the )?cert's/),
    warns(start(`nats://${right}:${port}`), /not trusted.*--nats-ca/),
  ]);
});

test("mutual TLS needs a certificate, and takes a renewed one when it reconnects", async () => {
  const [authority, next] = [makeCertificate(), makeCertificate()];
  const [own, renewed] = [makeCertificate(authority), makeCertificate(next)];
  const clients = fileOf(readFileSync(authority.cert));
  const server = await startNatsServer(
    tlsOf(makeCertificate(authority, "IP:127.0.0.1"), `verify: true, ca_file: "${clients}"`),
  );
  const natsCa = authority.cert;
  await warns(start(server.url, { natsCa }), /refused this receiver's certificate/);
  await connects(start(server.url, { natsCa, natsCert: fileOf(`${readFileSync(own.cert)}${readFileSync(own.key)}`) }));
  const started = start(server.url, { natsCa, natsCert: own.cert, natsKey: own.key });
  await connects(started);

  await server.kill();
  copyFileSync(next.cert, clients);
  await server.restart();
  await warns(started, /refused this receiver's certificate/);
  for (const part of ["cert", "key"]) copyFileSync(renewed[part], own[part]);
  await connects(started);
});

test("tls:// sends nothing to a server without TLS", async () => {
  const { host, sent } = await tap(await startNatsServer());
  const { warnings } = start(`tls://ana:s3cret@${host}`);
  await eventually(() => expect(sent.length).toBeGreaterThan(1));
  expect([sent.join(""), warnings]).toEqual(["", [expect.stringContaining("does not offer TLS")]]);
});

test("a server that is absent at the start is joined later, by any number of tasks and with the subscriptions", async () => {
  const onWarning = vi.fn();
  process.on("warning", onWarning);
  onTestFinished(() => void process.off("warning", onWarning));
  const server = await startNatsServer();
  await server.kill();
  const started = start(server.url);
  const [{ broker }, heard] = [started, []];
  const task = vi.fn(({ signal }) => aborted(signal));
  for (let i = 0; i < 20; i++) broker.whileConnected("a task", task);
  broker.subscribe("a", (message) => heard.push(message.string()));
  expect(broker.publish("a", "early")).toBe(false);
  await warns(started, /connection refused/);
  await server.restart();
  await connects(started);
  broker.publish("a", "late");
  await eventually(() => expect(heard).toEqual(["late"]));
  expect([task.mock.calls.length, onWarning.mock.calls, started.warnings.length]).toEqual([20, [], 2]);
});

test("subjects that are denied are reported once for their root", async () => {
  const { url } = await startNatsServer(
    'authorization { users: [{ user: a, password: b, permissions: { publish: "x" } }] }',
  );
  const started = start(url.replace("//", "//a:b@"));
  await connects(started);
  for (const subject of ["a.1", "a.2", "b.1"]) started.broker.publish(subject, "");
  await warns(started, /"b.1"/);
  expect(started.warnings.slice(1)).toEqual([expect.stringContaining('"a.1"'), expect.stringContaining('"b.1"')]);
});

test("a stopped server is noticed even when the socket is full, and is joined again", async () => {
  const server = await startNatsServer();
  const started = start(server.url);
  await connects(started);
  server.signal("SIGSTOP");
  for (let i = 0; i < 32; i++) started.broker.publish("a", "x".repeat(1e6));
  await warns(started, /lost the connection/);
  expect(started.broker.connection).toBeUndefined();
  server.signal("SIGCONT");
  await connects(started);
});

test("after close() nothing keeps the process alive, whatever state the server is in", async () => {
  const [up, stopped, stopping, dying] = await Promise.all([0, 1, 2, 3].map(() => startNatsServer()));
  stopped.signal("SIGSTOP");
  const ports = [up.port, stopping.port, dying.port, stopped.port, await reservePort()];
  const program = `
    import { once } from "node:events";
    import { Broker } from ${JSON.stringify(new URL("../../../../../dist/adapters/src/nats/broker/broker.js", import.meta.url).href)};
    const start = (port) => new Broker("north", { nats: { servers: ["127.0.0.1:" + port], tls: false } }, () => {});
    const brokers = ${JSON.stringify(ports)}.map(start);
    await Promise.all(brokers.slice(0, 3).map((broker) => once(broker, "connect")));
    console.log("connected");
    await once(brokers[2], "disconnect");
    for (let i = 0; i < 32; i++) brokers[1].publish("a", "x".repeat(1e6));
    await Promise.all([...brokers, start(${up.port})].map((broker) => broker.close()));
    for (let i = 0; i < 3; i++) await new Promise(setImmediate);
    console.log(process.getActiveResourcesInfo().filter((type) => /TCP|Timeout/.test(type)).join() || "nothing left");`;
  const run = promisify(execFile)(process.execPath, ["--input-type=module", "-e", program]);
  onTestFinished(() => void run.child.kill());
  await Promise.race([run, once(run.child.stdout, "data")]);
  stopping.signal("SIGSTOP");
  await dying.kill();
  expect(await run).toEqual({ stdout: "connected\nnothing left\n", stderr: "" });
});
