// Bundles the operator's page into packages/console/dist, from where the server reads it.

import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const BUNDLED = ["preact", "uplot"];

const path = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));

await build({
  absWorkingDir: path("packages/console"),
  entryPoints: { console: "src/main.tsx", index: "src/index.html", icon: "src/icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  logLevel: "warning",
});

const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(path(`node_modules/${name}/LICENSE`), "utf8")}`);
writeFileSync(path("packages/console/dist/LICENSES.txt"), licences.join("\n"));
