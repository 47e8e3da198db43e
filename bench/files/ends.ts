import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createKey } from "@emberlink/link";
import { loadLinkPreset } from "@emberlink/sim";
import { clockMs } from "../clock.js";
import { chooseShaper, openLink } from "../network/emulated-link.js";
import { OPERATOR_ADDRESS } from "../network/ends.js";
import { builtCli } from "../programs.js";
import type { Teardown } from "../teardown.js";

export const ADDRESS = `${OPERATOR_ADDRESS}:5600`;

/** The built `send`, with a share and an inbox, behind a preset's link. `file` names a file in a scratch folder. */
export async function startRobot(name: string, teardown: Teardown, flags: readonly string[] = []) {
  const folder = teardown.makeFolder();
  const file = (path: string): string => join(folder, path);
  const preset = loadLinkPreset(name);
  const link = await openLink({ preset, shaper: await chooseShaper(preset, undefined), seed: 1 }, teardown);
  await createKey(file("key"));
  mkdirSync(file("share"));
  const common = [process.execPath, builtCli()] as const;
  const state = ["--key", file("key"), "--state-dir", file("state")];
  const folders = ["--share", file("share"), "--inbox", file("inbox"), "--socket", file("robot.sock")];
  const send = link.robot.start("send", [
    ...common,
    "send",
    ADDRESS,
    "--name",
    "rover",
    ...state,
    ...folders,
    ...flags,
  ]);
  link.begin(clockMs());

  async function client(socket: string, onLine: (line: Record<string, unknown>) => void) {
    await link.testbed.until(socket, () => existsSync(file(socket)));
    const connection = connect(file(socket)).on("error", () => {});
    teardown.defer(() => connection.destroy());
    createInterface(connection)
      .on("line", (line) => onLine(JSON.parse(line)))
      .on("error", () => {});
    return (line: object): void => void connection.write(`${JSON.stringify(line)}\n`);
  }

  /** Starts `recv`, and resolves once the robot has connected. */
  async function startRecv() {
    const recv = link.operator.start("recv", [
      ...common,
      "recv",
      "--listen",
      ADDRESS,
      ...state,
      "--socket",
      file("op"),
    ]);
    let up = false;
    const say = await client("op", (line) => {
      up ||= line.link === "up";
    });
    await link.testbed.until("the link", () => up);
    return { recv, say };
  }

  /** Starts `get` or `put`. `succeeded` resolves when it has ended. */
  function transfer(...args: string[]) {
    const child = spawn(common[0], [common[1], ...args, "--socket", file("op")], { stdio: "ignore" });
    teardown.defer(() => child.kill("SIGKILL"));
    return { child, succeeded: link.testbed.unlessFailed(once(child, "close").then(([status]) => status === 0)) };
  }

  return { file, link, send, client, startRecv, transfer };
}
