import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { onTestFinished, test } from "vitest";
import { createKey } from "./index.js";
import { runReadmeExample } from "./testing/readme-example.js";

// This runs the sources, because dist/ may be older than they are. The packaging test runs the same lines as installed.
test("the README's two programs carry an alert, telemetry and a whole picture", async () => {
  const folder = mkdtempSync(join(tmpdir(), "emberlink-readme-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(fileURLToPath(new URL("..", import.meta.url)), join(folder, "node_modules", "emberlink"), "junction");
  await createKey(join(folder, "robot.key"));

  const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx"));
  await runReadmeExample(folder, ["--import", tsx.href]);
});
