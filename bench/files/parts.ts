import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { percentile } from "@emberlink/sim";
import { clockMs } from "../clock.js";
import { typescript } from "../programs.js";
import type { Table } from "../report/tables.js";
import type { Teardown } from "../teardown.js";
import type { AgeSamples } from "./age-sampler.js";
import { ADDRESS, startRobot } from "./ends.js";

const FILE_BYTES = 20e6;
const LTE_KBPS = 3000;
const BOUND = { seconds: 67, addedAge: 0.15 } as const;
const LARGEST_BYTES = 2 ** 32;
const SHARES = [0.5, 0.95];

export interface Result {
  readonly table: Table;
  /** It is absent where there is no bound. */
  readonly holds?: boolean;
}

const spread = (values: readonly number[]): number[] => SHARES.map((share) => percentile(values, share));
const cells = (values: readonly number[]): string[] => spread(values).map((ms) => `${ms.toFixed(0)} ms`);

/** Times the command from its start to its end, on a link that has carried nothing before. */
export async function alone(direction: "get" | "put", teardown: Teardown): Promise<Result> {
  const { file, startRecv, transfer } = await startRobot("lte", teardown);
  const content = randomBytes(FILE_BYTES);
  writeFileSync(file("share/file"), content);
  await startRecv();
  const startMs = clockMs();
  const args = direction === "get" ? ["file", file("inbox/file")] : [file("share/file"), "file"];
  const whole = (await transfer(direction, ...args).succeeded) && content.equals(readFileSync(file("inbox/file")));
  const seconds = (clockMs() - startMs) / 1000;
  const used = `${((100 * FILE_BYTES) / 125 / seconds / LTE_KBPS).toFixed(0)}%`;
  const row = [`\`${direction}\` of 20 MB on \`lte\``, `${seconds.toFixed(1)} s`, used];
  return { table: [["Alone", "Time", "Of the link"], row], holds: whole && seconds <= BOUND.seconds };
}

export async function besideVideo(preset: string, source: readonly string[], teardown: Teardown): Promise<Result> {
  const { file, link } = await startRobot(preset, teardown, source);
  writeFileSync(file("share/file"), randomBytes(FILE_BYTES));
  const sampler = typescript(new URL("age-sampler.ts", import.meta.url), file("key"), ADDRESS, file("copy"));
  const [line] = await link.testbed.unlessFailed(
    once(createInterface(link.operator.start("recv", sampler).stdout), "line"),
  );
  const { agesMs, fileKbps }: AgeSamples = JSON.parse(line);
  const [without, beside] = agesMs;
  const added = spread(beside).map((ms, i) => ms / spread(without)[i]! - 1);
  const table = [
    [`Picture age on \`${preset}\``, "p50", "p95"],
    ["Video alone", ...cells(without)],
    [`Beside a \`get\`, which had ${fileKbps.toFixed(0)} kbps`, ...cells(beside)],
    ["Added", ...added.map((share) => `${(100 * share).toFixed(0)}%`)],
  ];
  return { table, holds: added.every((share) => share < BOUND.addedAge) };
}

/** Times stops and then commands from one socket to the other. Stops come first, since a put yields to commands. */
export async function besideCommands(preset: string, teardown: Teardown): Promise<Result> {
  const { file, client, startRecv, transfer } = await startRobot(preset, teardown);
  writeFileSync(file("file"), randomBytes(FILE_BYTES));
  const { say } = await startRecv();
  let onLine: ((line: Record<string, unknown>) => void) | undefined;
  await client("robot.sock", (line) => onLine?.(line));
  let stop: unknown;
  const time = async (type: "stop" | "command"): Promise<number[]> => {
    const delaysMs: number[] = [];
    for (const endMs = clockMs() + 12_000; clockMs() < endMs; await sleep(50 + 100 * Math.random())) {
      const startMs = clockMs();
      say(type === "stop" ? { type } : { type, robot: "rover", name: "horn", budgetMs: 1000 });
      const arrived = new Promise<void>((resolve) => {
        onLine = (line) => {
          if (line.type === "stop") stop = line.id;
          if (line.type === type) resolve();
        };
      });
      await Promise.race([arrived, sleep(2000)]);
      delaysMs.push(clockMs() - startMs);
    }
    return delaysMs;
  };
  const stops = [await time("stop")];
  const { child } = transfer("put", file("file"), "file");
  await sleep(4000);
  stops.push(await time("stop"));
  say({ type: "release", robot: "rover", stop });
  await sleep(1000);
  const commandsBeside = await time("command");
  child.kill();
  await sleep(1000);
  const table = [
    [`Delay on \`${preset}\``, "p50", "p95"],
    ["A stop", ...cells(stops[0]!)],
    ["A stop beside a `put`", ...cells(stops[1]!)],
    ["A command", ...cells(await time("command"))],
    ["A command beside a `put`", ...cells(commandsBeside)],
  ];
  return { table };
}

/**
 * Fetches the first 20 s of a sparse file of 4 GiB, and kills the command. The whole would take an hour, so the partial
 * file is then lengthened with the same zeros, and the transfer resumes 10 MB from its end. Both ends hash all of it.
 */
export async function largest(teardown: Teardown): Promise<Result> {
  const { file, send, client, startRecv, transfer } = await startRobot("good", teardown);
  writeFileSync(file("share/file"), "");
  truncateSync(file("share/file"), LARGEST_BYTES);
  const { recv } = await startRecv();
  const peakOf = ({ pid }: { pid?: number }): number =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1000;
  const row = (label: string, getMb: number): string[] => [
    label,
    ...[peakOf(send), peakOf(recv), getMb].map((mb) => `${mb.toFixed(0)} MB`),
  ];
  const table = [["Peak memory", "`send`", "`recv`", "`get`"]];
  const first = transfer("get", "file", file("copy"));
  for (const seconds of [10, 20])
    table.push(await sleep(10_000).then(() => row(`After ${seconds} s`, peakOf(first.child))));
  first.child.kill("SIGKILL");
  await first.succeeded;
  truncateSync(file(readdirSync(file(".")).find((name) => name.endsWith(".part"))!), LARGEST_BYTES - 10e6);

  const second = transfer("get", "file", file("copy"));
  let [getMb, slowestMs] = [0, 0];
  const say = await client("robot.sock", ({ type, ref }) => {
    if (type === "pong") slowestMs = Math.max(slowestMs, clockMs() - Number(ref));
  });
  const ticker = setInterval(() => {
    say({ type: "ping", ref: String(clockMs()) });
    if (second.child.exitCode === null) getMb = Math.max(getMb, peakOf(second.child));
  }, 20);
  const holds = await second.succeeded.finally(() => clearInterval(ticker));
  table.push(row(`At the end; \`send\` answered each ping within ${Math.ceil(slowestMs)} ms`, getMb));
  return { table, holds };
}
