import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { fileWriter, writeTogether } from "./file-writer.js";

test("a batch waits for none of its writes until all have begun, and gives up on a disk that has stalled", async () => {
  const [writer, folder] = [fileWriter(), scratchFolder()];
  await writer.write(join(folder, "first"), "");
  // A FIFO holds its writer until it is read.
  execFileSync("mkfifo", [join(folder, "stalled")]);
  const wait = vi.spyOn(Atomics, "wait");
  onTestFinished(() => wait.mockRestore());
  const writes: Promise<unknown>[] = [];
  let waitsWithin = Number.NaN;
  writeTogether(() => {
    for (const name of ["a", "stalled", "b"]) writes.push(writer.write(join(folder, name), name));
    waitsWithin = wait.mock.calls.length;
  });
  const texts = [await readFile(join(folder, "stalled"), "utf8")];
  await Promise.all(writes);
  texts.push(await readFile(join(folder, "b"), "utf8"));
  expect([waitsWithin, wait.mock.calls.length > 0, texts]).toEqual([0, true, ["stalled", "b"]]);
});
