import { createPrivateKey } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratchFile, scratchFolder } from "../../../../sources/src/testing/files.js";
import { DAY_MS, daysLeft, namesIn } from "./certificate.js";
import { parseCertificate, readCertificateFiles } from "./certificate-files.js";
import { followCertificateFiles, keepSelfSigned } from "./certificate-upkeep.js";
import { makeSelfSigned } from "./self-signed.js";
import { selfSignedCertificate } from "./stored-certificate.js";

const NOW = Date.now();
const [mine, other] = [makeSelfSigned(["ops.example.org"], NOW), makeSelfSigned(["other.example.org"], NOW)];
const expired = makeSelfSigned(["ops.example.org"], NOW - 1000 * DAY_MS);

function untilTestEnds(): AbortSignal {
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  return ended.signal;
}

describe("the certificate that the console makes", () => {
  function setUp(path: string | undefined = join(scratchFolder({}), "console", "certificate.json")) {
    const lines: string[] = [];
    const options = { path, names: ["base"], log: (line: string) => void lines.push(line) };
    const certAt = async (days = 0, changes = {}) =>
      (await selfSignedCertificate({ ...options, ...changes }, NOW + days * DAY_MS)).cert;
    return { path, lines, options, certAt };
  }

  test("meets Apple's rules for a server's, and cannot sign others", () => {
    const certificate = makeSelfSigned(["base.local", "192.0.2.7", "::1"], NOW);
    const { leaf } = certificate;
    expect(namesIn(certificate)).toEqual(["base.local", "192.0.2.7", "0:0:0:0:0:0:0:1"]);
    expect([leaf.verify(leaf.publicKey), leaf.ca, leaf.keyUsage]).toEqual([true, false, ["1.3.6.1.5.5.7.3.1"]]);
    expect(daysLeft(certificate, Date.parse(leaf.validFrom))).toBeLessThanOrEqual(825);
    expect(Date.parse(leaf.validFrom)).toBeLessThan(NOW - DAY_MS);
  });

  test("is private, is shared by consoles that start together, and stays until it nears its end", async () => {
    const { path, lines, certAt } = setUp();
    const [first, second] = await Promise.all([certAt(), certAt()]);
    expect([second, await certAt(780, { names: ["moved"] }), await certAt(-400)]).toEqual([first, first, first]);
    expect([statSync(path).mode & 0o777, readdirSync(join(path, "..")), lines]).toEqual([
      0o600,
      ["certificate.json"],
      [],
    ]);
    const renewed = await certAt(800);
    expect([renewed === first, await certAt(801), lines]).toEqual([false, renewed, [expect.stringMatching(/renewal/)]]);
  });

  test("is renewed while the console runs", async () => {
    vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const current = await keepSelfSigned(setUp().options, untilTestEnds());
    const changed = new Promise((resolve) => current.once("change", resolve));
    vi.setSystemTime(NOW + 795 * DAY_MS);
    vi.advanceTimersByTime(DAY_MS);
    await changed;
    expect(daysLeft(current.value, Date.now())).toBeGreaterThan(800);
  });

  test.each(["", "null", '{"format":1,"cert":7}'])("replaces the damaged file %j", async (text) => {
    const { lines, certAt } = setUp(scratchFile("certificate.json", text));
    expect([await certAt(), lines]).toEqual([await certAt(), [expect.stringMatching(/is damaged/)]]);
  });

  test("lasts one run if it cannot be kept, and leaves a newer format's file alone", async () => {
    const newer = scratchFile("certificate.json", '{"format":2}');
    const { lines, certAt } = setUp();
    for (const path of [newer, join(newer, "below"), undefined]) expect(await certAt(0, { path })).toContain("BEGIN");
    expect(readFileSync(newer, "utf8")).toBe('{"format":2}');
    expect(lines).toEqual(
      [/newer Emberlink/, /not a directory/, /this run only/].map((each) => expect.stringMatching(each)),
    );
  });
});

describe("a user's certificate", () => {
  const read = (cert: string | Uint8Array, key: string | Uint8Array = mine.key) => {
    const folder = scratchFolder({ cert, key });
    return readCertificateFiles(join(folder, "cert"), join(folder, "key"));
  };
  const exported = (options: object) => createPrivateKey(mine.key).export({ format: "pem", ...options } as never);
  const locked = { cipher: "aes-128-cbc", passphrase: "secret" };

  test.each<[string, (text: string) => string | Uint8Array]>([
    ["CRLF and a byte order mark", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["notes and indentation", (text) => `Bag Attributes\n${text.replace(/^/gm, "  ")}`],
    ["its lines joined", (text) => text.replaceAll("\n", " ")],
    ["both in one file", () => mine.key + mine.cert],
  ])("is read with %s", (_, change) => {
    expect(read(change(mine.cert), change(mine.key)).cert).toBe(mine.cert);
  });

  test("may have its chain in any order, and a key in the older form", () => {
    expect(read(other.cert + mine.cert, exported({ type: "sec1" })).cert).toBe(mine.cert + other.cert);
  });

  test.each([
    [/key does not belong to the certificate in .*cert/, mine.cert, other.key],
    [/key has a passphrase/, mine.cert, exported({ type: "pkcs8", ...locked })],
    [/key has a passphrase/, mine.cert, exported({ type: "sec1", ...locked })],
    [/cert holds no certificate in PEM/, mine.leaf.raw, mine.key],
    [/key holds no private key/, mine.cert, mine.cert],
    [/cert is damaged/, mine.cert + other.cert.slice(0, 200), mine.key],
    [/key is damaged/, mine.cert, mine.key.slice(0, 100)],
  ])("is refused with %s", (message, cert, key) => {
    expect(() => read(cert, key)).toThrow(message);
  });

  test("with any damage is read or refused, and never crashes", () => {
    const text = mine.cert + mine.key;
    const place = fc.nat(text.length);
    const check = (from: number, to: number, put: string): boolean => {
      const file = { path: "pem", text: text.slice(0, from) + put + text.slice(to) };
      try {
        return parseCertificate(file, file).leaf.publicKey.equals(mine.leaf.publicKey);
      } catch (error) {
        return error instanceof EmberlinkError;
      }
    };
    fc.assert(fc.property(place, place, fc.string(), check), { seed: 1, numRuns: 300 });
  });

  test("is served with a warning if it has expired, and at SIGHUP gives way only to a good one", () => {
    const path = scratchFile("both.pem", expired.cert + expired.key);
    const lines: string[] = [];
    const current = followCertificateFiles(path, path, (line) => void lines.push(line), untilTestEnds());
    const after = (text: string) => {
      writeFileSync(path, text);
      process.emit("SIGHUP");
      return [current.value.cert, lines.pop()];
    };
    expect(lines.pop()).toMatch(/expired on \d{4}-\d\d-\d\d; replace it/);
    expect(after(mine.cert + mine.key)).toEqual([mine.cert, `now using the certificate in ${path}`]);
    expect(after(mine.cert + mine.key)).toEqual([mine.cert, undefined]);
    expect(after(expired.cert + expired.key)).toEqual([
      mine.cert,
      expect.stringMatching(/expired.*keeps its previous/),
    ]);
    expect(after(other.cert + mine.key)).toEqual([mine.cert, expect.stringMatching(/not belong.*keeps its previous/)]);
  });
});
