import { isIP } from "node:net";
import { consoleTransportSettings } from "@emberlink/config";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CurrentCertificate } from "../tls/certificate.js";
import { makeSelfSigned } from "../tls/self-signed.js";
import { Site } from "./site.js";

const { consoleUrl, consoleProxies } = consoleTransportSettings.parse({
  consoleUrl: "HTTPS://Ops.example.org:8443/robots",
  consoleProxies: ["127.0.0.1", "10.1.0.0/16"],
});
const certificate = new CurrentCertificate(makeSelfSigned(["base.example.org", "*.site.example.org"], Date.now()));
const site = new Site({ listenHost: "127.0.0.1", publicUrl: consoleUrl, proxies: consoleProxies, certificate });

const from = (remoteAddress: string, headers: Record<string, string>, url = "/") => ({
  headers,
  url,
  socket: { remoteAddress },
});

test.each([
  { consoleUrl: "ops.example.org/robots" },
  { consoleUrl: "https://ops.example.org/#token=x" },
  { consoleUrl: "https://ops.example.org/a&b" },
  { consoleProxies: ["proxy.example.org"] },
  { consoleProxies: ["10.0.0.0/33"] },
])("%j is refused", (settings) => {
  expect(consoleTransportSettings.safeParse(settings).success).toBe(false);
});

test("the console answers to its public name and its certificate's, and to a proxy's name for it", () => {
  const answers = (host: string, peer = "127.0.0.1") =>
    site.answersTo(from(peer, { host, "x-forwarded-host": "ops.example.org" }));
  const own = ["ops.example.org", "OPS.example.org:8443", "base.example.org", "a.site.example.org", "upstream"];
  const foreign = [
    "example.org",
    ".example.org",
    "ops.example.org.example.net",
    "a.b.site.example.org",
    "a@upstream",
    "",
  ];
  expect([own.filter((host) => !answers(host)), foreign.filter((host) => answers(host))]).toEqual([[], []]);
  expect(answers("upstream", "192.0.2.7")).toBe(false);
});

test.each([
  ["ops.example.org", "https://ops.example.org:8443", true],
  ["127.0.0.1:8600", "https://ops.example.org:8443", true],
  ["upstream", "https://ops.example.org:8443", true],
  ["base.example.org:8600", "https://base.example.org:8600", true],
  ["ops.example.org", "https://ops.example.org", false],
  ["ops.example.org:8443", "http://ops.example.org:8443", false],
  ["upstream", "http://upstream", false],
  ["example.net", "https://ops.example.org:8443", false],
  ["a.site.example.org", "https://b.site.example.org", false],
])("a socket to %s from %s is the page's own: %s", (host, origin, own) => {
  expect(site.isFromOwnPage(from("127.0.0.1", { host, origin }))).toBe(own);
});

test("a route is found with the base path, without it, or with a slash in its place", () => {
  const routes = ["/robots/socket?x", "/socket", "//socket"].map((url) => site.routeOf(from("", {}, url)));
  expect(routes).toEqual(["/socket", "/socket", "/socket"]);
});

test.each([
  ["192.0.2.7", "198.51.100.1", "192.0.2.7"],
  ["::ffff:192.0.2.7", "", "192.0.2.7"],
  ["::ffff:127.0.0.1", "198.51.100.1, 192.0.2.7", "192.0.2.7"],
  ["127.0.0.1", "198.51.100.1, 192.0.2.7:4711, 10.1.2.3", "192.0.2.7"],
  ["127.0.0.1", "[2001:db8::7]:4711", "2001:db8::7"],
  ["127.0.0.1", "198.51.100.1, <b>", "127.0.0.1"],
  ["127.0.0.1", "", "127.0.0.1"],
])("a request from %s that is forwarded for %j is from %s", (peer, forwarded, address) => {
  expect(site.clientAddress(from(peer, { "x-forwarded-for": forwarded }))).toBe(address);
});

test("no header makes a check throw, or an address anything but an IP address", () => {
  const text = fc.oneof(fc.string({ unit: "binary-ascii" }), fc.domain(), fc.ipV6());
  const check = (host: string, origin: string, forwarded: string): boolean => {
    const request = from("127.0.0.1", { host, origin, "x-forwarded-for": forwarded });
    return !site.isFromOwnPage(request) && isIP(site.clientAddress(request)) !== 0;
  };
  fc.assert(fc.property(text, text, text, check), { seed: 1, numRuns: 500 });
});
