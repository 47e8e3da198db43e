import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { connect } from "node:net";
import { connect as connectTls } from "node:tls";
import { beforeAll, expect, test } from "vitest";
import { BareViewer } from "../../testing/bare-viewer.js";
import { buildPage } from "../../testing/build-page.js";
import { startScriptedConsole } from "../../testing/scripted-console.js";
import { CurrentCertificate } from "../tls/certificate.js";
import { makeSelfSigned } from "../tls/self-signed.js";

beforeAll(buildPage, 60_000);

const make = () => makeSelfSigned(["127.0.0.1"], Date.now());

async function startHttps() {
  const certificate = new CurrentCertificate(make());
  const { url } = await startScriptedConsole({ certificate });
  return { certificate, url, address: { host: "127.0.0.1", port: Number(new URL(url).port) } };
}

test("a new certificate goes to new connections, and an open page stays", async () => {
  const { certificate, url, address } = await startHttps();
  const viewer = new BareViewer(url, { ca: certificate.value.cert });
  await once(viewer.socket, "open");
  certificate.replace(make());
  const socket = connectTls({ ...address, ca: certificate.value.cert });
  await once(socket, "secureConnect");
  expect(socket.getPeerCertificate().fingerprint256).toBe(certificate.value.leaf.fingerprint256);
  socket.destroy();
  await viewer.catchUp();
});

test("plain HTTP on the HTTPS port is sent there or told why not, and opens no socket", async () => {
  const { url, address } = await startHttps();
  const reply = async (headers = {}) => {
    const [response]: IncomingMessage[] = await once(get({ ...address, path: "/embed?a", headers }), "response");
    return [response!.resume().statusCode, response!.headers.location];
  };
  expect(await reply()).toEqual([307, `https://127.0.0.1:${address.port}/embed?a`]);
  expect(await reply({ host: "example.org:8600" })).toEqual([403, undefined]);
  expect(await reply({ "x-forwarded-for": "192.0.2.7" })).toEqual([400, undefined]);
  const [error] = await once(new BareViewer(url.replace("https", "http")).socket, "error");
  expect(error.message).toContain("403");
});

test("connections that say nothing or nonsense harm nobody, and do not hold up the close", async () => {
  const { certificate, url, address } = await startHttps();
  for (const first of ["", "\x16", "GE"]) {
    const socket = connect(address).on("error", () => {});
    socket.write(first);
  }
  for (const all of ["", "\x16nonsense", "nonsense\r\n\r\n"]) await once(connect(address).end(all).resume(), "close");
  const viewer = new BareViewer(url, { ca: certificate.value.cert });
  await once(viewer.socket, "message");
  expect(viewer.of("hello")).toHaveLength(1);
});
