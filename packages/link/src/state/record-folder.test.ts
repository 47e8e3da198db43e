import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fileWriter } from "./file-writer.js";
import { RecordFolder } from "./record-folder.js";

test("a disk that hangs gets a bounded queue of writes, is reported, and catches up with what is still wanted", async () => {
  const path = mkdtempSync(join(tmpdir(), "emberlink-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  const folder = new RecordFolder(path, () => {});
  const writes = vi.spyOn(fileWriter(), "write");
  // A write to a FIFO blocks until it is read.
  execFileSync("mkfifo", [join(path, "hung.v1")]);
  folder.set("hung");
  folder.delete("hung");
  folder.set("early", { n: 1 });

  for (let alert = 0; alert < 20_000; alert++) {
    folder.set(`alert-${alert}`, { alert });
    folder.delete(`alert-${alert}`);
  }
  const stored = vi.fn();
  folder.set("late", { n: 2 }, stored);
  const whileHung = { writes: writes.mock.calls.length, error: folder.error };

  await readFile(join(path, "hung.v1"));
  expect(await folder.flushed()).toBe(true);
  expect(whileHung).toEqual({ writes: 16_384, error: `cannot write the state in ${path}: the disk has stalled` });
  expect(readdirSync(path).sort()).toEqual(["early.v1", "late.v1"]);
  expect(readFileSync(join(path, "late.v1"), "utf8")).toBe('{"n":2}\n');
  expect(stored).toHaveBeenCalledOnce();
}, 60_000);
