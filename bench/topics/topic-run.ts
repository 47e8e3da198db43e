// One measured run of video and alerts, with topics published at the robot's socket and timed at the operator's.

import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { onEachLine } from "../../packages/link/src/testing/socket-lines.js";
import { clockMs, sleepUntil } from "../clock.js";
import { LEAD_MS } from "../measure/batches.js";
import type { Clip } from "../measure/clip.js";
import { playRun, prepareRun } from "../measure/measured-run.js";
import { SETTLE_MS } from "../measure/observations.js";
import { type Figures, score } from "../measure/score.js";
import type { LinkSetup } from "../network/emulated-link.js";
import { emberlink } from "../senders/emberlink.js";
import type { Sender } from "../senders/sender.js";
import { withTeardown } from "../teardown.js";

/** Its values are random, so that compression does not help. */
export interface TopicLoad {
  readonly topic: string;
  readonly bytes: number;
  readonly periodMs: number;
}

export interface TopicRun {
  readonly figures: Figures;
  /** By topic, the age on arrival of each value that was published after the link had settled. */
  readonly agesMs: Readonly<Record<string, number[]>>;
  readonly measuredS: number;
}

export async function runWithTopics(setup: LinkSetup, clip: Clip, loads: readonly TopicLoad[]): Promise<TopicRun> {
  const agesMs = Object.fromEntries(loads.map(({ topic }) => [topic, [] as number[]]));
  const durationMs = (1000 * clip.frames.length) / clip.fps;
  const observed = await withTeardown(async (teardown) => {
    const path = join(teardown.makeFolder(), "operator.sock");
    const run = await prepareRun(setup, withSocket(emberlink("defaults", setup.preset, clip), path), teardown);
    await run.link.testbed.until("the receiver's socket", () => existsSync(path));
    const operator = connect(path).on("error", () => {});
    teardown.defer(() => operator.destroy());
    onEachLine(operator, ({ type, topic, data }) => {
      if (type === "topic") agesMs[topic as string]!.push(clockMs() - (data as Buffer).readDoubleBE());
    });
    for (const { topic } of loads) operator.write(`${JSON.stringify({ type: "subscribe", topic })}\n`);
    const startMs = clockMs() + LEAD_MS;
    const publishing = loads.map((load) => publish(run.alerts, load, startMs + SETTLE_MS, startMs + durationMs));
    const [observations] = await Promise.all([playRun(run, startMs), ...publishing]);
    return observations;
  });
  const { figures } = score(observed, { clip, showsEveryFrame: false, outages: [] });
  return { figures, agesMs, measuredS: (durationMs - SETTLE_MS) / 1000 };
}

/** Each value starts with the time at which it was written. */
async function publish(
  socket: Socket,
  { topic, bytes, periodMs }: TopicLoad,
  fromMs: number,
  toMs: number,
): Promise<void> {
  const line = Buffer.from(`${JSON.stringify({ type: "publish", topic, encoding: "raw", bytes })}\n`);
  for (let atMs = fromMs; atMs < toMs; atMs += periodMs) {
    const data = randomBytes(bytes);
    await sleepUntil(atMs);
    data.writeDoubleBE(clockMs());
    socket.write(Buffer.concat([line, data]));
  }
}

function withSocket(sender: Sender, path: string): Sender {
  return {
    ...sender,
    programs(paths) {
      const programs = sender.programs(paths);
      return { ...programs, operator: [[...programs.operator[0]!, "--socket", path]] };
    },
  };
}
