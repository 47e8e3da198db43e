import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** Only ever reached by a failure, so it is generous to a busy machine. */
const PATIENCE_MS = 40_000;

export type Command = readonly [program: string, ...args: string[]];

/** A loopback address that nothing listens on, as `HOST:PORT`. */
export async function freeAddress(): Promise<string> {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  const { address, port } = socket.address();
  await once(socket.close(), "close");
  return `${address}:${port}`;
}

/**
 * Runs programs side by side in `folder` until their standard output has matched every pattern, and then ends them.
 * Fails, with all that they printed, if one of them ends first or the wait is too long.
 */
export async function runUntilPrinted(folder: string, commands: Command[], patterns: RegExp[]): Promise<void> {
  // Under a test runner that forces colour, console.log would wrap each number in escapes.
  const env = { ...process.env, FORCE_COLOR: undefined };
  const children = commands.map(([program, ...args]) => spawn(program, args, { cwd: folder, env }));
  const closed = children.map((child) => new Promise((resolve) => child.once("close", resolve)));
  const endAll = async (): Promise<void> => {
    for (const child of children) child.kill("SIGKILL");
    await Promise.all(closed);
  };
  onTestFinished(endAll);

  let stdout = "";
  let stderr = "";
  let timer: NodeJS.Timeout | undefined;
  const missing = (): RegExp[] => patterns.filter((pattern) => !pattern.test(stdout));
  const trouble = await new Promise<string | undefined>((resolve) => {
    timer = setTimeout(resolve, PATIENCE_MS, `${PATIENCE_MS} ms passed`);
    for (const child of children) {
      child.on("error", (error) => resolve(error.message));
      child.on("close", (status) => resolve(`${child.spawnargs.join(" ")} ended with status ${status}`));
      child.stderr.setEncoding("utf8").on("data", (text: string) => {
        stderr += text;
      });
      child.stdout.setEncoding("utf8").on("data", (text: string) => {
        stdout += text;
        if (missing().length === 0) resolve(undefined);
      });
    }
  });
  clearTimeout(timer);
  await endAll();
  if (trouble) throw new Error(`${trouble} before ${missing().join(" and ")} appeared:\n${stdout}\n${stderr}`);
}
