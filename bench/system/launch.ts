import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestContext } from "vitest";
import { type Command, isInstalled, succeeds } from "../programs.js";

export const LINK_SH = fileURLToPath(new URL("../../scripts/link.sh", import.meta.url));

export interface Outcome {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** A command under test, in a process group of its own as a terminal would have it. It does not outlive its test. */
export class Launch {
  readonly ended: Promise<Outcome>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #output = { stdout: "", stderr: "" };

  constructor(context: TestContext, [program, ...args]: Command, env: NodeJS.ProcessEnv = {}) {
    this.#child = spawn(program, args, { detached: true, env: { ...process.env, ...env } });
    for (const stream of ["stdout", "stderr"] as const) {
      this.#child[stream].setEncoding("utf8").on("data", (text: string) => {
        this.#output[stream] += text;
      });
    }
    this.ended = once(this.#child, "close").then(([status]) => ({ status, ...this.#output }));
    context.onTestFinished(async () => {
      this.signal("SIGTERM");
      await this.ended;
    });
  }

  /** The namespaces that this command has made and not removed. */
  get namespaces(): string[] {
    const all = existsSync("/run/netns") ? readdirSync("/run/netns") : [];
    return all.filter((name) => name.startsWith(`emberlink-${this.#child.pid}-`));
  }

  /** Signals the whole group, as Ctrl-C does. */
  signal(signal: NodeJS.Signals): void {
    if (this.#child.exitCode === null && this.#child.signalCode === null) process.kill(-this.#child.pid!, signal);
  }

  async printed(stream: "stdout" | "stderr", pattern: RegExp): Promise<string> {
    while (!pattern.test(this.#output[stream])) {
      const more = once(this.#child[stream], "data").then(() => true);
      if (await Promise.race([more, this.ended.then(() => false)])) continue;
      throw new Error(`ended without printing ${pattern}:\n${this.#output.stderr}`);
    }
    return this.#output[stream];
  }
}

export function scratchFolder(context: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), "emberlink-test-"));
  context.onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function skipAloud(context: TestContext, obstacle: string | false | undefined): void {
  if (!obstacle) return;
  console.warn(`Skipped "${context.task.name}": ${obstacle}.`);
  context.skip(obstacle);
}

export function needPrograms(context: TestContext, ...programs: string[]): void {
  const missing = programs.filter((program) => !isInstalled(program));
  skipAloud(context, missing.length > 0 && `it needs ${missing.join(" and ")}`);
}

export function needNamespaces(context: TestContext): void {
  skipAloud(context, process.getuid?.() !== 0 && "it needs root");
  needPrograms(context, "ip", "tc", "socat");
  skipAloud(context, !succeeds(["unshare", "--net", "true"]) && "it needs the right to make network namespaces");
}
