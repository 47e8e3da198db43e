// One `recv` that is joined to the brokers, and one process with its robots.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createKey } from "@emberlink/api";
import { EmberlinkError } from "@emberlink/protocol";
import { consoleAddressIn } from "../../packages/cli/src/testing/console-address.js";
import { listeningAddress, startEmberlink, typescript } from "../programs.js";
import type { Teardown } from "../teardown.js";

/** The robots share the receivers' cores, so their garbage is collected seldom and on one thread. `recv` runs as shipped. */
const GC_FLAGS = ["--single-threaded-gc", "--min-semi-space-size=32", "--max-semi-space-size=32"];

/** What all of a site's robots do. */
export interface Load {
  readonly valuesPerS: number;
  readonly alertsPerS: number;
  readonly startIntervalMs: number;
}

export interface RobotsPlan extends Load {
  readonly to: string;
  readonly keyFolder: string;
  readonly stateDir: string;
}

export interface RobotsTally {
  /** The ids of all alerts. */
  readonly raised: readonly string[];
  /** The robots whose link has ever read as lost. */
  readonly lost: readonly string[];
  /** How many robots have been given a stop. */
  readonly stopped: number;
}

export type TallyOrder = "keep raising" | "end alerts";

export interface Site {
  readonly receiverPid: number;
  readonly robotsPid: number;
  readonly consoleUrl: string;
  /** `lost` has what either end saw. */
  tally(order: TallyOrder): Promise<RobotsTally>;
}

/** Resolves once all robots have been started. */
export async function startSite(
  name: string,
  robots: readonly string[],
  natsUrls: readonly string[],
  load: Load,
  teardown: Teardown,
): Promise<Site> {
  const keyFolder = teardown.makeFolder();
  for (const robot of robots) await createKey(join(keyFolder, `${robot}.key`));
  const own = ["--listen", "127.0.0.1:0", "--key", keyFolder, "--state-dir", teardown.makeFolder()];
  const shared = ["--nats", natsUrls.join(","), "--nats-name", name, "--console", "127.0.0.1:0"];
  const lost = new Set<string>();
  let to: string | undefined;
  let consoleUrl: string | undefined;
  const receiver = await startEmberlink(["recv", ...own, ...shared], teardown, (line) => {
    const robot = /link lost to ([\w-]+)/.exec(line)?.[1];
    if (robot) lost.add(robot);
    to ??= listeningAddress(line);
    consoleUrl ??= consoleAddressIn(line);
    return consoleUrl && to;
  });
  // A receiver that is asked to end goes on writing to its folder.
  teardown.defer(() => process.kill(receiver.pid, "SIGKILL"));

  const plan: RobotsPlan = { to: receiver.found, keyFolder, stateDir: teardown.makeFolder(), ...load };
  const [program, ...args] = typescript(new URL("robots.ts", import.meta.url), JSON.stringify(plan));
  const child = spawn(program, [...GC_FLAGS, ...args], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  teardown.defer(() => child.kill("SIGKILL"));
  const ended = once(child, "exit").then(() => []);
  const reply = async (): Promise<unknown> => {
    const [message] = await Promise.race([once(child, "message"), ended]);
    if (message === undefined) throw new EmberlinkError("open_failed", `the robots of ${name} ended early`);
    return message;
  };
  await reply();
  return {
    receiverPid: receiver.pid,
    robotsPid: child.pid!,
    consoleUrl: consoleUrl!,
    async tally(order) {
      child.send(order, () => {});
      const tally = (await reply()) as RobotsTally;
      return { ...tally, lost: [...new Set([...tally.lost, ...lost])] };
    },
  };
}
