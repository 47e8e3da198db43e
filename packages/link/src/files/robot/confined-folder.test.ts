import { mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { splitName } from "../disk/names.js";
import { inFolder, withFile } from "./confined-folder.js";

test("a link that is swapped in after the check leads nowhere", async () => {
  const [root, outside] = [scratchFolder(), scratchFolder({ file: "secret" })];
  mkdirSync(join(root, "logs"));
  writeFileSync(join(root, "logs/file"), "shared");
  const read = (folder: string): Promise<string> => withFile(folder, "file", (file) => file.readFile("utf8"));
  const text = await inFolder(root, ["logs"], "refuse", (folder) => {
    renameSync(join(root, "logs"), join(root, "moved"));
    symlinkSync(outside, join(root, "logs"));
    return read(folder);
  });
  expect(text).toBe("shared");
  await expect(inFolder(root, ["logs"], "create", read)).rejects.toMatchObject({ code: "not_allowed" });
});

test("no name that is taken leads out of its folder, or to an unfinished transfer", () => {
  const unit = fc.constantFrom("/", ".", "..", "a", "\\", "\0", "\ud800", ".emberlink-", ".EMBERLINK-", " ");
  fc.assert(
    fc.property(fc.string({ unit }), (name) => {
      let parts: string[];
      try {
        parts = splitName(name);
      } catch (error) {
        expect(error).toMatchObject({ code: expect.stringMatching(/^(not_allowed|bad_input)$/) });
        return;
      }
      expect(join("/share", ...parts)).toBe(["/share", ...parts].join("/"));
      for (const part of parts) expect(part).not.toMatch(/^\.emberlink-|[/\0]/i);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
