// The processes of a site with several receivers, each of which a test can kill and start again.

import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { createKey } from "@emberlink/api";
import { onTestFinished } from "vitest";
import { reservePort } from "../../../../adapters/src/nats/testing/nats-server.js";
import { eventually } from "../../../../link/src/testing/ends.js";
import { onEachLine } from "../../../../link/src/testing/socket-lines.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { emberlink, type Running } from "../../testing/command.js";
import { consoleOf } from "../../testing/console-address.js";

export interface Restartable {
  signal(signal: "SIGSTOP" | "SIGCONT"): void;
  kill(): Promise<void>;
  restart(): Promise<void>;
}

export interface SiteReceiver extends Restartable {
  readonly name: string;
  readonly address: string;
  readonly consoleUrl: string;
}

export interface SiteRobot extends Restartable {
  /** What its program has read from all runs of `send`. */
  readonly lines: Record<string, unknown>[];
  /** Writes a line, unless `send` is dead. */
  write(line: object): void;
}

export async function makeKeys(...robots: string[]): Promise<string> {
  const folder = scratchFolder();
  for (const robot of robots) await createKey(join(folder, `${robot}.key`));
  return folder;
}

async function startProcess(args: string[], whenStarted: (run: Running) => Promise<unknown>): Promise<Restartable> {
  let run: Running;
  const restart = async (): Promise<void> => {
    run = emberlink(...args);
    await whenStarted(run);
  };
  await restart();
  const kill = async (): Promise<void> => {
    run.child.kill("SIGKILL");
    await run.exited;
  };
  return { signal: (signal) => void run.child.kill(signal), kill, restart };
}

export async function startReceiver(name: string, keys: string, natsUrls: string): Promise<SiteReceiver> {
  const [address, page] = [`127.0.0.1:${await reservePort()}`, `127.0.0.1:${await reservePort()}`];
  const own = ["--listen", address, "--key", keys, "--state-dir", scratchFolder(), "--console", page];
  let consoleUrl = "";
  const running = await startProcess(
    ["recv", ...own, "--nats", natsUrls, "--nats-name", name, "--nats-commands"],
    async (run) => {
      consoleUrl = await consoleOf(run);
      await run.says(/listening on/);
    },
  );
  return { ...running, name, address, consoleUrl };
}

/** `settings` are those of its config file. */
export async function startRobot(name: string, keys: string, settings: object): Promise<SiteRobot> {
  const config = { name, key: join(keys, `${name}.key`), socket: "socket", ...settings };
  const folder = scratchFolder({ "robot.yaml": JSON.stringify(config) });
  const lines: Record<string, unknown>[] = [];
  let socket: Socket;
  const open = (): Promise<void> =>
    new Promise((resolve, reject) => {
      socket = connect(join(folder, "socket"), resolve).on("error", reject);
      onEachLine(socket, (line) => lines.push(line));
    });
  const running = await startProcess(["send", "--config", join(folder, "robot.yaml")], () => eventually(open));
  onTestFinished(() => void socket.destroy());
  return { ...running, lines, write: (line) => void (socket.writable && socket.write(`${JSON.stringify(line)}\n`)) };
}
