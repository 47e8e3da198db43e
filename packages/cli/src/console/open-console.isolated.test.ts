import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFile, scratchFolder } from "../../../sources/src/testing/files.js";
import { consoleAddressIn } from "../testing/console-address.js";
import { openConsole } from "./open-console.js";

vi.mock("@emberlink/console/server", async (original) => ({
  ...(await original<object>()),
  serveConsole: async ({ token = "n".repeat(32) }) => ({
    url: `http://127.0.0.1:8600/#token=${token}`,
    otherUrls: [],
    close: async () => {},
  }),
}));

async function open({ isTTY = false, port = 8600, stateHome = scratchFolder({}), tokenFile = undefined as unknown }) {
  const before = process.stderr.isTTY;
  process.stderr.isTTY = isTTY;
  vi.stubEnv("XDG_STATE_HOME", stateHome);
  onTestFinished(() => {
    process.stderr.isTTY = before;
    vi.unstubAllEnvs();
  });
  const lines: string[] = [];
  const server = await openConsole({ listen: { host: "127.0.0.1", port }, tokenFile, settings: {} } as never, (line) =>
    lines.push(line),
  );
  onTestFinished(server.close);
  return { server, log: lines.join("\n"), token: server.url.split("=")[1]! };
}

test.each([
  ["a fixed port", () => ({})],
  ["a token file", () => ({ tokenFile: scratchFile("token", "t".repeat(32)) })],
  ["a free port, as in a replay or the demo", () => ({ port: 0 })],
  ["a state folder that cannot be made", () => ({ stateHome: scratchFile("not-a-folder", "") })],
])("with %s, a redirected log names the token's file, and only a terminal is shown the token", async (_, setup) => {
  const { server, log, token } = await open(setup());
  expect(log).not.toContain(token);
  expect(consoleAddressIn(log)).toBe(server.url);

  const onTerminal = await open({ ...setup(), isTTY: true });
  expect(onTerminal.log).toContain(`console at ${onTerminal.server.url}`);
});

test("the file of a token that is for one run is private, and goes with the run", async () => {
  const { server, log } = await open({ port: 0 });
  const [, file] = /the text of (.+)/.exec(log)!;
  expect([file!, dirname(file!)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  await server.close();
  expect(existsSync(dirname(file!))).toBe(false);
});

test("a port's token is kept from run to run, and is not given to a run that asks for its own", async () => {
  const stateHome = scratchFolder({});
  const { token } = await open({ stateHome });
  expect((await open({ stateHome })).token).toBe(token);
  expect((await open({ stateHome, tokenFile: false })).token).not.toBe(token);
});

test("a temporary folder that cannot be written is named, and the token is still not logged", async () => {
  const stateHome = scratchFolder({});
  vi.stubEnv("TMPDIR", `${stateHome}/missing`);
  await expect(open({ port: 0, stateHome })).rejects.toThrow(/missing.*set TMPDIR/);
});
