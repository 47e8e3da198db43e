import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { clusterFileIn, hashToken, readUsers, usersFileIn, writeAddress } from "@emberlink/console/access";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { runProgram } from "../program.js";
import { parseExpiry } from "./expiry.js";

function start() {
  const stateDir = scratchFolder({});
  const written = {};
  for (const name of ["stdout", "stderr"]) {
    const write = vi.spyOn(process[name], "write").mockImplementation((text, done) => {
      written[name] += text;
      done?.();
      return true;
    });
    onTestFinished(() => write.mockRestore());
  }
  const user = async (...args) => {
    Object.assign(written, { stdout: "", stderr: "" });
    return { code: await runProgram(["user", ...args, "--state-dir", stateDir]), ...written };
  };
  return { stateDir, path: usersFileIn(stateDir), user };
}

test("add prints a link to where the console was served, and stores only the hash of its token", async () => {
  const { stateDir, path, user } = start();
  writeAddress(stateDir, { url: "https://ops.example/robots/", fingerprint: "AB:CD" });
  const { stdout, stderr } = await user("add", "ana", "--role", "driver", "--robot", "a", "--robot", "b");
  const [, token] = /^https:\/\/ops\.example\/robots\/#token=([\w-]{32})\n$/.exec(stdout);
  expect(stderr).toMatch(/single token no longer signs in.*Add yourself.*AB:CD/s);
  expect(`${stderr}${readFileSync(path)}`).not.toContain(token);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readUsers(path)).toEqual([
    { name: "ana", role: "driver", robots: ["a", "b"], expiresAtMs: null, tokenSha256: hashToken(token) },
  ]);
});

test("in a cluster, the messages speak of every receiver, and a user may have more robots than one holds", async () => {
  const { stateDir, path, user } = start();
  writeAddress(stateDir, { url: "https://north.example/" });
  writeFileSync(clusterFileIn(stateDir), '{"version":2,"users":[]}');
  const robots = Array.from({ length: 300 }, (_, i) => ["--robot", `r${i}`]).flat();
  const { stdout, stderr } = await user("add", "ana", "--role", "admin", ...robots);
  expect(stdout).toMatch(/^https:\/\/north\.example\/#token=/);
  expect(stderr).toMatch(/no receiver's single token.*address of every receiver/s);
  expect(readUsers(path)[0].robots).toHaveLength(300);
  expect((await user("remove", "ana")).stderr).toMatch(
    /every receiver.*at any receiver in the cluster. Add a user.\n$/s,
  );
});

test("add warns of a link that works only on this host", async () => {
  const { stateDir, user } = start();
  writeAddress(stateDir, { url: "http://[::1]:8600/" });
  expect((await user("add", "ana", "--role", "admin")).stderr).toContain("only on this host");
});

test("in a folder that no console has used, every command says so, and nothing of the single token", async () => {
  const { path, user } = start();
  for (const args of [["remove", "ana"], ["list"], ["add", "ana", "--role", "admin"]]) {
    expect(existsSync(dirname(path))).toBe(false);
    const { stderr } = await user(...args);
    expect(stderr).toContain("No console has run");
    expect(stderr).not.toContain("single token");
  }
});

test("users are listed and removed, and commands at once lose nothing", async () => {
  const { stateDir, path, user } = start();
  writeAddress(stateDir, { url: "https://ops.example/" });
  expect((await user("list")).stderr).toContain("single token is the admin");
  await Promise.all([..."abcdef"].map((name) => user("add", name, "--role", "viewer")));
  await Promise.all([..."ABCDE"].map((name) => user("remove", name)));
  await user("add", "Zoë", "--role", "admin", "--robot", "\u001b[2J", "--expires", "2999-01-01T00:00:00Z");
  expect(JSON.parse((await user("list", "--json")).stdout)).toEqual([
    { name: "f", role: "viewer", robots: null, expires: null, expired: false },
    { name: "Zoë", role: "admin", robots: ["\u001b[2J"], expires: "2999-01-01T00:00:00.000Z", expired: false },
  ]);
  expect((await user("list")).stdout).toMatch(/\nZoë +admin +\\u001b\[2J +299/);
  expect(readdirSync(dirname(path))).toEqual(["address.json", "users.json"]);
});

test.each([
  [["add", "ben"], 2, /--role/],
  [["add", "ben", "--role", "owner"], 2, /--role must be one of viewer, driver, admin/],
  [["add", "ben", "--role", "viewer", "--expires", "2001-01-01"], 2, /--expires must be/],
  [["add", "ben", "--role", "viewer", "--url", "base:8600"], 2, /--url must be/],
  [["add", "b\nen", "--role", "viewer"], 2, /no control characters/],
  [["add", " ", "--role", "viewer"], 2, /1 to 64 bytes/],
  [["add", "ANA", "--role", "viewer"], 1, /"ana" is a user already/],
  [["remove", "ben"], 1, /has no user "ben"/],
])("%j is refused, and changes nothing", async (args, code, message) => {
  const { path, user } = start();
  await user("add", "ana", "--role", "admin");
  const before = readFileSync(path, "utf8");
  expect(await user(...args)).toEqual({ code, stdout: "", stderr: expect.stringMatching(message) });
  expect(readFileSync(path, "utf8")).toBe(before);
});

test("a file of version 1 opens as people save it, and a damaged one is an error that leaves it alone", async () => {
  const { path, user } = start();
  const ana = { name: "ana", role: "admin", robots: null, expires: null, tokenSha256: "0".repeat(64) };
  const text = JSON.stringify({ version: 1, users: [ana] }, null, 2);
  mkdirSync(dirname(path));
  writeFileSync(path, `\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  expect(readUsers(path)).toMatchObject([{ name: "ana" }]);
  for (const [damaged, message] of [
    ...[0, 9, text.length - 1].map((length) => [text.slice(0, length), /not JSON/]),
    [text.replace('"version": 1', '"version": 3'), /later Emberlink/],
    [text.replace('"robots"', '"robot"'), /users\.0\S* is not valid/],
    ["null", /content is not valid/],
  ]) {
    writeFileSync(path, damaged);
    expect((await user("add", "ben", "--role", "viewer")).stderr).toMatch(message);
    expect(readFileSync(path, "utf8")).toBe(damaged);
  }
});

test.runIf(process.geteuid() === 0)("under sudo, the files belong to the owner of the state folder", async () => {
  const { stateDir, path, user } = start();
  chownSync(stateDir, 1234, 1234);
  await user("add", "ana", "--role", "admin");
  expect([path, join(stateDir, "console")].map((each) => statSync(each).uid)).toEqual([1234, 1234]);
});

test("an expiry is a span or a later time", () => {
  const nowMs = Date.UTC(2027, 0, 1);
  const after = (text) => parseExpiry(text, nowMs) - nowMs;
  expect(["45s", "90m", "90 min", "1.5h", "7d", "2027-01-01T03:00:00+02:00"].map(after)).toEqual([
    45e3, 54e5, 54e5, 54e5, 6048e5, 36e5,
  ]);
  for (const text of ["2027-03-01", "2027-03-01T00:00", "2027-03-01 00:00:00"])
    expect(parseExpiry(text, nowMs)).toBe(new Date(2027, 2, 1).getTime());
  for (const text of ["", "8", "0h", "-1h", "8 hours ago", "2027-02-30", "2026-12-01", "03/04/2027", `${1e15}d`])
    expect(parseExpiry(text, nowMs)).toBeUndefined();
});
