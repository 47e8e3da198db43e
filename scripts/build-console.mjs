// Bundles the operator's page into packages/console/dist, from where the server reads it.

import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const BUNDLED = ["preact", "uplot"];

const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

const { outputFiles } = await build({
  absWorkingDir: path("packages/console"),
  entryPoints: {
    console: "src/web/main.tsx",
    decoder: "src/web/picture/decoding/decode-worker.ts",
    index: "src/web/index.html",
    embed: "src/web/embed.html",
    icon: "src/web/icon.svg",
  },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
});

const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(path(`node_modules/${name}/LICENSE`), "utf8")}`);
const files = [...outputFiles, { path: path("packages/console/dist/LICENSES.txt"), contents: licences.join("\n") }];

mkdirSync(path("packages/console/dist"), { recursive: true });
// Tests build it side by side, and none must read a file that is half written.
for (const file of files) {
  writeFileSync(`${file.path}.${process.pid}`, file.contents);
  renameSync(`${file.path}.${process.pid}`, file.path);
}
