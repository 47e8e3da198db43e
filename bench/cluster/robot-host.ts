// Starts the process that has all of the robots. One process leaves more of a small host to the receivers than several do.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { EmberlinkError } from "@emberlink/protocol";
import { typescript } from "../programs.js";
import type { Teardown } from "../teardown.js";

/** Parallel scavenging takes more processor time in all. This is for the robots alone, and `recv` runs as shipped. */
const GC_FLAGS = ["--no-parallel-scavenge", "--max-semi-space-size=64"];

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
  /** When each robot's program was first given a stop. */
  readonly stoppedAtMs: readonly number[];
}

export type TallyOrder = "keep raising" | "end alerts";

export interface RobotHost {
  readonly pid: number;
  /** Resolves once all robots have been started. */
  start(plan: RobotsPlan): Promise<void>;
  tally(order: TallyOrder): Promise<RobotsTally>;
}

export function spawnRobotHost(teardown: Teardown): RobotHost {
  const [program, ...args] = typescript(new URL("robots.ts", import.meta.url));
  const child = spawn(program, [...GC_FLAGS, ...args], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  teardown.defer(() => child.kill("SIGKILL"));
  const ended = once(child, "exit").then(() => []);
  const reply = async (): Promise<unknown> => {
    const [message] = await Promise.race([once(child, "message"), ended]);
    if (message === undefined) throw new EmberlinkError("open_failed", "the robots ended early");
    return message;
  };
  return {
    pid: child.pid!,
    async start(plan) {
      child.send(plan, () => {});
      await reply();
    },
    async tally(order) {
      child.send(order, () => {});
      return (await reply()) as RobotsTally;
    },
  };
}
