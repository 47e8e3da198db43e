import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFile, scratchFolder } from "../../../sources/src/testing/files.js";
import { idOfKey } from "../state/location.js";
import { createKey, finishKeyChange, parseKey, readKey, startKeyChange } from "./key-file.js";

const HEX = "0123456789abcdef".repeat(4);
const LINE = `emberlink-key-1:${HEX}`;
const OLD_LINE = `emberlink-old-key-1:${"7".repeat(64)}`;

test("a new key is its owner's only, reads back, and is never overwritten", async () => {
  const path = join(scratchFolder(), "robot.key");
  const key = await createKey(path);
  await expect(createKey(path)).rejects.toThrow(/already exists/);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await readKey(path)).toEqual(key);
});

test.each([
  ["CRLF", `${LINE}\r\n`],
  ["a BOM", `\ufeff${LINE}`],
  ["blank lines and spaces", `\n\n  ${LINE}\t\n\n`],
  ["comments", `# rover\r${LINE} # since May\n`],
  ["capitals", LINE.toUpperCase()],
  ["a wrapped line", `${LINE.slice(0, 72)}\n${LINE.slice(72)}`],
  ["UTF-16LE", Buffer.from(`\ufeff${LINE}\r\n`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${LINE}\r\n`, "utf16le").swap16()],
])("a key file with %s gives the same key", async (_, content) => {
  expect(await readKey(scratchFile("k", content))).toEqual(Buffer.from(HEX, "hex"));
});

test.each([
  ["nothing", ""],
  ["a digit too few", LINE.slice(0, -1)],
  ["two keys", `${LINE}\n${LINE}\n`],
  ["only an old key", OLD_LINE],
  ["two old keys", `${OLD_LINE}\n${LINE}\n${OLD_LINE}\n`],
  ["no prefix", HEX],
  ["too much", LINE + " ".repeat(5000)],
])("a file with %s is refused, and not quoted", async (_, content) => {
  const error = await readKey(scratchFile("k", content)).catch((caught) => caught);
  expect(error).toMatchObject({ code: "bad_key", message: expect.stringContaining("emberlink keygen") });
  expect(error.message).not.toContain(HEX.slice(0, 16));
});

test("a change keeps the file's comments, mode and links, and has to be finished before the next", async () => {
  const folder = scratchFolder({ "real.key": `# rover\r\n${LINE}\r\n` });
  const path = join(folder, "robot.key");
  symlinkSync("real.key", path);
  chmodSync(path, 0o440);
  const hex = Buffer.from(await startKeyChange(path)).toString("hex");
  expect(readFileSync(path, "utf8")).toBe(`# rover\nemberlink-key-1:${hex}\nemberlink-old-key-1:${HEX}\n`);
  await expect(startKeyChange(path)).rejects.toThrow("--finish");
  expect([await finishKeyChange(path), await finishKeyChange(path)]).toEqual([true, false]);
  const id = idOfKey(Buffer.from(HEX, "hex"));
  expect(readFileSync(path, "utf8")).toBe(`# rover\nemberlink-key-1:${hex}\n# replaces the key with the id ${id}\n`);
  expect([lstatSync(path).isSymbolicLink(), statSync(path).mode & 0o777]).toEqual([true, 0o440]);
});

test("a file names its last four keys, newest first, however it is saved", async () => {
  const [path, ids] = [scratchFile("k", LINE), []];
  for (let count = 0; count < 6; count++) {
    ids.unshift(idOfKey((await startKeyChange(path)).old));
    await finishKeyChange(path);
  }
  const resaved = `\ufeff${readFileSync(path, "utf8").toUpperCase().replaceAll("\n", " \r\n").replaceAll(" ", "\u00a0")}`;
  expect(parseKey(Buffer.from(resaved, "utf16le")).formerIds).toEqual(ids.slice(0, 4));
});

test("a missing file and a folder are named", async () => {
  const folder = scratchFolder();
  await expect(readKey(join(folder, "absent"))).rejects.toThrow(/absent: no such file/);
  await expect(readKey(folder)).rejects.toThrow(/is a folder/);
});

test("any key survives any padding, and random bytes are no key", () => {
  const padding = fc.string({ unit: fc.constantFrom(" ", "\t", "\r\n", "\n", "\r", "\u00a0", "# note\n") });
  const key = fc.uint8Array({ minLength: 32, maxLength: 32 }).map((bytes) => Buffer.from(bytes));
  fc.assert(
    fc.property(key, padding, padding, fc.uint8Array(), (bytes, before, after, junk) => {
      expect(parseKey(Buffer.from(`${before}emberlink-key-1:${bytes.toString("hex")}${after}`))).toEqual(bytes);
      const line = `emberlink-key-1:${bytes.toString("hex")}`;
      for (const lines of [`${line}${before}${OLD_LINE}`, `${OLD_LINE}${after}${line}`]) {
        const parsed = parseKey(Buffer.from(lines));
        expect([Buffer.from(parsed), parsed.old]).toEqual([bytes, Buffer.alloc(32, 0x77)]);
      }
      expect(parseKey(junk)).toBeUndefined();
    }),
    { seed: 1 },
  );
});
