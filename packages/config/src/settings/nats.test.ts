import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSettings } from "../schema/validator.js";
import { parseConfig } from "./config-file.js";
import { natsSettings } from "./nats.js";

const read = (nats) => parseSettings(natsSettings, { nats }).nats;
const fromYaml = (text) => read(parseConfig(text, "site.yaml", "recv").nats);

test.each([
  ["nats://base", { servers: ["base:4222"], tls: false }],
  [" NATS://Base:80/ , nats://[::1]:5,", { servers: ["base:80", "[::1]:5"], tls: false }],
  ["nats://a,tls://bücher.example", { servers: ["a:4222", "xn--bcher-kva.example:4222"], tls: true }],
  ["nats://t%2Fken@a", { servers: ["a:4222"], tls: false, login: { token: "t/ken" } }],
  [
    "nats://a,nats://ana:p@s:s%2C%zz@b",
    { servers: ["a:4222", "b:4222"], tls: false, login: { user: "ana", pass: "p@s:s,%zz" } },
  ],
])("%s is read", (text, address) => {
  expect(read(text)).toEqual(address);
});

test.each([
  ...["", ",", "base:4222", "ws://a", "nats://", "nats://a:0", "nats://a:65536", "nats://a/b", "nats://a b"].map(
    (text) => [text, /a nats:\/\/ or tls:\/\/ URL/],
  ),
  ["nats://1.2.3.456", /a nats:\/\/ or/],
  ["nats://a%00b", /a nats:\/\/ or/],
  [4222, /a nats:\/\/ or/],
  ["nats://ana:se,cret@a", /%2C for a comma/],
  ["nats://:secret@a", /a user before its password/],
  ["nats://ana:x@a,nats://ana:y@b", /the same user and password/],
  [Array(33).fill("nats://a"), /at most 32/],
])("%j is refused", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("a config file gives the servers as text or as a list", () => {
  for (const text of ["nats: nats://a,nats://b", "nats: [nats://a, nats://b]", "nats:\n  - nats://a\n  - nats://b"])
    expect(fromYaml(text).servers).toEqual(["a:4222", "b:4222"]);
});

test("however a URL is mistyped, its password is in no error and no server's name", () => {
  const noise = fc.string({ unit: fc.constantFrom(..."a1,/?#@:%[]\\ \n\"'{*&"), maxLength: 3 });
  const start = fc.constantFrom("nats://ana:", "tls://", "nats://b,nats://ana:", "nats:/ana:", "ana:", "");
  const property = fc.property(start, noise, noise, (start, before, after) => {
    const url = `${start}${before}s3cret${after}@base:4222`;
    for (const parse of [() => read(url), () => fromYaml(`nats: ${url}`), () => fromYaml(`nats: [${url}]`)]) {
      let shown: string;
      try {
        shown = `${parse()?.servers}`;
      } catch (error) {
        expect(error.code).toBe("bad_option");
        shown = error.message;
      }
      expect(shown).not.toContain("s3cret");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
