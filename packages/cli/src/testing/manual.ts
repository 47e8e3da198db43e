// Runs what the manual tells a user to type, in a scratch folder that stands for both "/" and the user's own folder.

import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { reservePort } from "../../../adapters/src/nats/testing/nats-server.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { EMBERLINK, type Running, start } from "./command.js";

const REPOSITORY = fileURLToPath(new URL("../../../..", import.meta.url));

/** Skips the commands that would change the real host, and makes the test's own user the owner of every file. */
const SUDO = `#!/bin/bash
case $1 in apt-get | systemctl) exit ;; esac
words=()
while (($#)); do
  if [[ $1 == -o ]]; then shift; else words+=("$1"); fi
  shift
done
exec "\${words[@]}"
`;

/** A text to find, and what a user would put in its place. */
export type Edit = readonly [old: string | RegExp, fresh: string];

export function repositoryFile(path: string): string {
  return readFileSync(join(REPOSITORY, path), "utf8");
}

export function codeBlocks(page: string, language: string): string[] {
  const blocks = repositoryFile(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"));
  return Array.from(blocks, ([, code]) => code!);
}

/** Edits that give each of these ports a free one, and keep what listens on loopback. */
export async function onLoopback(...ports: number[]): Promise<Edit[]> {
  const edits: Edit[] = [["0.0.0.0", "127.0.0.1"]];
  for (const port of ports) edits.push([new RegExp(`\\b${port}\\b`, "g"), String(await reservePort())]);
  return edits;
}

export class ScratchHost {
  readonly root = scratchFolder();
  readonly #edits: readonly Edit[];

  /** `edits` apply to every script and file, and must move each of their addresses to loopback. */
  constructor(edits: readonly Edit[]) {
    this.#edits = [...edits, [/(?<![\w.])\/(etc|run|srv|var)\//g, `${this.root}$&`]];
    mkdirSync(this.path("bin"));
    writeFileSync(this.path("bin/sudo"), SUDO, { mode: 0o755 });
    symlinkSync(EMBERLINK[1]!, this.path("bin/emberlink"));
    symlinkSync(join(REPOSITORY, "node_modules"), this.path("node_modules"));
  }

  path(name: string): string {
    return join(this.root, name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  write(name: string, text: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), this.edit(text));
  }

  /** Resolves to standard output, and rejects if any command fails. */
  async run(script: string): Promise<string> {
    return (await promisify(execFile)("env", this.#shell(script))).stdout;
  }

  /** The script's last line takes the shell's place, so that signals reach it. The log has both of its outputs. */
  start(script: string): Running {
    const running = start(["env", ...this.#shell(`exec >&2\n${script.trim().replace(/.*$/, "exec env $&")}`)]);
    // The folder can be removed only once nothing writes in it.
    onTestFinished(async () => void (running.child.kill("SIGKILL") && (await running.exited)));
    return running;
  }

  #shell(script: string): string[] {
    const path = `PATH=${this.path("bin")}:${process.env.PATH}:/usr/sbin`;
    return ["-C", this.root, "-u", "FORCE_COLOR", path, "bash", "-eo", "pipefail", "-c", this.edit(script)];
  }

  edit(text: string): string {
    return this.#edits.reduce((edited, [old, fresh]) => edited.replaceAll(old, fresh), text);
  }
}
