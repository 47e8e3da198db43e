// npm's `prepare` step: it leaves dist/ built, by whichever route the package is being installed.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join, sep } from "node:path";

const { env } = process;

// `npm link emberlink` prepares the installed package too, which is built already and holds no sources.
if (existsSync("scripts/build.mjs")) {
  if (!existsSync("node_modules/typescript")) installBuildTools();
  await import("./build.mjs");
  if (isGlobalInstall() && isTemporaryClone()) replaceGlobalLinkWithFolder();
}

/** `npm pack` and `npm install -g` prepare a fresh clone without installing anything into it. */
function installBuildTools() {
  // The outer command's flags arrive through the environment, and these would keep the tools out of this folder.
  const overrides = ["--global=false", "--location=project", "--include=dev", "--dry-run=false"];
  // Scripts are off because one of them is this file. Standard output is where `npm pack` names its tarball.
  execFileSync(process.execPath, [env.npm_execpath, "ci", "--ignore-scripts", ...overrides], {
    stdio: ["ignore", process.stderr, process.stderr],
  });
}

function isGlobalInstall() {
  return env.npm_config_global === "true" || env.npm_config_location === "global";
}

/** npm clones a git URL into its cache. A link to any other folder is what `npm install -g .` is meant to leave. */
function isTemporaryClone() {
  return existsSync(env.npm_config_cache) && process.cwd().startsWith(realpathSync(env.npm_config_cache) + sep);
}

/**
 * npm prepares a git URL by running `npm install` in the clone, and lets `--global` leak into that command, which
 * therefore links the clone into the global folder. The package would be unpacked through the link, and be deleted
 * with the clone.
 *
 * The same inner command would wipe out dependencies that were being unpacked meanwhile. That is why package.json
 * bundles one small dependency: npm unpacks a package that has a bundle before it starts on any other.
 */
function replaceGlobalLinkWithFolder() {
  const modules = process.platform === "win32" ? "node_modules" : "lib/node_modules";
  const installed = join(env.npm_config_global_prefix, modules, env.npm_package_name);
  if (!existsSync(installed) || realpathSync(installed) !== process.cwd()) return;
  unlinkSync(installed);
  mkdirSync(installed);
}
