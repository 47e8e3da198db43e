// Starts the process that has all of the robots. One process leaves more of a small host to the receivers than several do.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { EmberlinkError } from "@emberlink/protocol";
import { typescript } from "../programs.js";
import type { Teardown } from "../teardown.js";

/** Parallel collection takes more processor time in all. This is for the robots alone, and `recv` runs as shipped. */
const GC_FLAGS = ["--single-threaded-gc", "--max-semi-space-size=64"];

export interface RobotsPlan {
  readonly sites: readonly { readonly address: string; readonly keyFolder: string }[];
  readonly valuesPerS: number;
  readonly alertsPerS: number;
  readonly startIntervalMs: number;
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

export interface RobotHost {
  readonly pid: number;
  tally(order: TallyOrder): Promise<RobotsTally>;
}

/** Resolves once all robots have been started. */
export async function startRobots(plan: RobotsPlan, teardown: Teardown): Promise<RobotHost> {
  const [program, ...args] = typescript(new URL("robots.ts", import.meta.url), JSON.stringify(plan));
  const child = spawn(program, [...GC_FLAGS, ...args], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  teardown.defer(() => child.kill("SIGKILL"));
  const ended = once(child, "exit").then(() => []);
  const reply = async (): Promise<unknown> => {
    const [message] = await Promise.race([once(child, "message"), ended]);
    if (message === undefined) throw new EmberlinkError("open_failed", "the robots ended early");
    return message;
  };
  await reply();
  return {
    pid: child.pid!,
    async tally(order) {
      child.send(order, () => {});
      return (await reply()) as RobotsTally;
    },
  };
}
