// Measures how long a robot takes to move to another receiver: real processes on loopback, and simulated links.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MAX_RECEIVERS } from "@emberlink/protocol";
import { FailoverTrial } from "../packages/sim/src/testing/failover.js";
import { builtCli, listeningAddress, run, startEmberlink } from "./programs.js";
import { machineNote, writePagePart } from "./report/manual.js";
import { formatSpread, markdownTable } from "./report/tables.js";
import { type Teardown, tearDownOnSignals, withTeardown } from "./teardown.js";

const RUNS = 10;
const SEEDS = 100;
const COUNTS = [2, MAX_RECEIVERS];
const LINKS = ["good", "lte", "weak", "deep", "two-weak"];
const MEDIAN_AND_WORST = [0.5, 1];
const TIMEOUT_MS = 30_000;

interface Receiver {
  readonly pid: number;
  readonly address: string;
  /** Resolves with the time at which it logs that the link is up. */
  readonly upAtMs: Promise<number>;
}

async function startReceiver(key: string, teardown: Teardown): Promise<Receiver> {
  let noteUp: (atMs: number) => void;
  const upAtMs = new Promise<number>((resolve) => {
    noteUp = resolve;
  });
  const args = ["recv", "--listen", "127.0.0.1:0", "--key", key, "--state-dir", teardown.makeFolder()];
  const { pid, found: address } = await startEmberlink(args, teardown, (line) => {
    if (line.includes("link up")) noteUp(performance.now());
    return listeningAddress(line);
  });
  return { pid, address, upAtMs };
}

function whenUp({ address, upAtMs }: Receiver): Promise<number> {
  const timeout = sleep(TIMEOUT_MS, undefined, { ref: false }).then(() =>
    Promise.reject(new Error(`the robot did not connect to ${address}`)),
  );
  return Promise.race([upAtMs, timeout]);
}

async function timeMove(signal: NodeJS.Signals, teardown: Teardown): Promise<number> {
  const key = join(teardown.makeFolder(), "robot.key");
  run([process.execPath, builtCli(), "keygen", key]);
  const [first, second] = await Promise.all([startReceiver(key, teardown), startReceiver(key, teardown)]);
  const flags = ["--key", key, "--source", "walkthrough", "--state-dir", teardown.makeFolder()];
  await startEmberlink(["send", `${first.address},${second.address}`, ...flags], teardown, (line) => line);
  await whenUp(first);
  await sleep(1000 + 250 * Math.random());
  const startMs = performance.now();
  process.kill(first.pid, signal);
  return (await whenUp(second)) - startMs;
}

async function loopbackRow(signal: NodeJS.Signals): Promise<string[]> {
  const timesMs: number[] = [];
  while (timesMs.length < RUNS) timesMs.push(await withTeardown((teardown) => timeMove(signal, teardown)));
  return [signal, formatSpread(timesMs, MEDIAN_AND_WORST)];
}

function simulatedRow(link: string, count: number): string[] {
  const timesMs = Array.from({ length: SEEDS }, (_, index) => {
    const trial = new FailoverTrial(link, count, { seed: index + 1 });
    trial.sim.runFor(2000);
    trial.isolate(...trial.operators.keys());
    trial.sim.runFor(1000 + (4000 * index) / SEEDS);
    trial.isolate();
    trial.sim.runFor(2000);
    if (trial.robot.view.receiver !== 0) return [];
    for (const operator of trial.operators.slice(0, -1)) operator.kill();
    return trial.timeUntilOn(count - 1);
  }).flat();
  return [`\`${link}\``, String(count), formatSpread(timesMs, MEDIAN_AND_WORST), String(SEEDS - timesMs.length)];
}

tearDownOnSignals();
const loopback = markdownTable([["Signal", "Time, ms"], await loopbackRow("SIGKILL"), await loopbackRow("SIGTERM")]);
console.log(loopback);
const simulated = markdownTable([
  ["Link", "Receivers", "Time, ms", "Needless moves"],
  ...LINKS.flatMap((link) => COUNTS.map((count) => simulatedRow(link, count))),
]);
console.log(simulated);
writePagePart("failover.md", "failover", [loopback, simulated, ...machineNote()]);
