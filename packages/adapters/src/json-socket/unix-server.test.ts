import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { Server } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { collectLines, connectClient } from "../../../link/src/testing/lines.js";
import { scratchFile, scratchFolder } from "../../../sources/src/testing/files.js";
import { serveUnixSocket } from "./unix-server.js";

const serve = (path) => serveUnixSocket(path, () => {});

test("the socket is its owner's only, is not taken from a running server, and goes on close", async () => {
  const path = join(scratchFolder(), "s");
  const server = await serve(path);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await expect(serve(path)).rejects.toThrow("a running program serves it");
  await connectClient(path);
  await server.close();
  expect(existsSync(path)).toBe(false);
});

test("the socket has its name only once it listens, also with the longest path, and leaves no other file", async () => {
  const folder = scratchFolder();
  const name = "s".repeat(103 - Buffer.byteLength(folder) - 1);
  const { listen } = Server.prototype;
  let namedAtBind: boolean | undefined;
  const spy = vi.spyOn(Server.prototype, "listen").mockImplementation(function (...given) {
    listen.apply(this, given);
    namedAtBind = existsSync(join(folder, name));
    return this;
  });
  const server = await serve(join(folder, name)).finally(() => spy.mockRestore());
  onTestFinished(() => server.close());
  expect(namedAtBind).toBe(false);
  expect(readdirSync(folder)).toEqual([name]);
  await connectClient(join(folder, name));
});

test("a file of that name is left alone", async () => {
  const path = scratchFile("notes", "keep me");
  await expect(serve(path)).rejects.toThrow("something else has that name");
  expect(readFileSync(path, "utf8")).toBe("keep me");
});

test("a path that is too long, or in no folder, is refused with the remedy", async () => {
  await expect(serve(join(scratchFolder(), "s".repeat(103)))).rejects.toThrow("103 bytes");
  await expect(serve(join(scratchFolder(), "absent/s"))).rejects.toThrow("a folder that exists");
});

test("a client past the limit is told so", async () => {
  const path = join(scratchFolder(), "s");
  const server = await serve(path);
  onTestFinished(() => server.close());
  for (let i = 0; i < 512; i++) await connectClient(path).then(() => new Promise(setImmediate));
  const replies = collectLines(await connectClient(path));
  await eventually(() => expect(replies).toMatchObject([{ code: "too_many_clients" }]));
});
