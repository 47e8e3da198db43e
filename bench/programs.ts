import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { EmberlinkError } from "@emberlink/protocol";
import type { Teardown } from "./teardown.js";

/** A program and its arguments. No shell ever sees one. */
export type Command = readonly [program: string, ...args: string[]];

export function isInstalled(program: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));
}

export function requireProgram(program: string, debianPackage: string): void {
  if (isInstalled(program)) return;
  throw new EmberlinkError("open_failed", `${program} is not on PATH; on Debian, apt-get install ${debianPackage}`);
}

/** Runs a short command and returns its output. */
export function run([program, ...args]: Command): string {
  const { status, signal, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  if (status === 0) return stdout;
  const reason = error?.message ?? signal ?? stderr.trim();
  throw new EmberlinkError("open_failed", `${program} ${args.join(" ")} failed: ${reason}`);
}

let ticksPerS: number | undefined;

/** The CPU time that all of a process's threads have used. It needs Linux. */
export function cpuMsOf(pid: number): number {
  ticksPerS ??= Number(run(["getconf", "CLK_TCK"]));
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ");
  return (1000 * (Number(fields[11]) + Number(fields[12]))) / ticksPerS;
}

/** A process's resident memory: now, or at its peak. It needs Linux. */
export function megabytesOf(pid: number, figure: "VmRSS" | "VmHWM"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${figure}:\\s*(\\d+)`).exec(status)![1]) * 1024) / 1e6;
}

export function succeeds([program, ...args]: Command): boolean {
  return spawnSync(program, args, { stdio: "ignore" }).status === 0;
}

/** Splits at white space, so the line must hold no path and no text from the user. */
export function words(line: string): string[] {
  return line.split(/\s+/).filter((word) => word !== "");
}

/** The command that runs a TypeScript file, from any working folder. */
export function typescript(file: URL, ...args: string[]): Command {
  const loader = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
  return [process.execPath, "--import", loader, fileURLToPath(file), ...args];
}

export function builtCli(): string {
  const path = fileURLToPath(new URL("../dist/cli/src/main.js", import.meta.url));
  if (!existsSync(path)) throw new EmberlinkError("open_failed", "emberlink is not built; run npm run build");
  return path;
}

/** Runs the built command until `teardown`. Passes each line of its log to `find`, and resolves with the first result. */
export function startEmberlink(
  args: readonly string[],
  teardown: Teardown,
  find: (line: string) => string | undefined,
): Promise<{ pid: number; found: string }> {
  const child = spawn(process.execPath, [builtCli(), ...args], { stdio: ["ignore", "ignore", "pipe"] });
  teardown.defer(() => child.kill());
  return new Promise((resolve, reject) => {
    const log = [`emberlink ${args[0]} ended early`];
    child.on("close", () => reject(new EmberlinkError("open_failed", log.join("\n"))));
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      const found = find(line);
      if (found) resolve({ pid: child.pid!, found });
    });
  });
}

export function listeningAddress(line: string): string | undefined {
  return /listening on (\S+)/.exec(line)?.[1];
}

/** Reads the file of `recv --events`, without a last line that is still being written. */
export function readEvents<Event>(path: string): Event[] {
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}
