// Measures one `recv` under a fleet of library senders on loopback. docs/benchmarks/components.md has the method.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createKey, createSender, type Frame, type Sender, type StatusEvent } from "@emberlink/api";
import { percentile, Walkthrough } from "@emberlink/sim";
import { pacedSource } from "@emberlink/sources";
import { clockMs } from "./clock.js";
import { runTimedComponent } from "./component.js";
import { cpuMsOf, listeningAddress, megabytesOf, readEvents, startEmberlink } from "./programs.js";
import type { Table } from "./report/tables.js";
import { withTeardown } from "./teardown.js";

const FLEETS = { small: 5, large: 50 } as const;
const BOUNDS = { ageMs: 200, cores: 1, megabytes: 300 } as const;
/** Time for the robots to connect and find their rungs, and for the receiver's code to be compiled. */
const SETTLE_MS = 5000;
/** The frames are rendered first, because 50 renderers would make this process the bottleneck. */
const CLIP_FRAMES = 20 * Walkthrough.FPS;

interface Measured {
  readonly robots: number;
  /** Each robot's 95th percentile. */
  readonly agesMs: readonly number[];
  readonly ageBoundsMs: readonly number[];
  readonly cores: number;
  readonly megabytes: number;
  readonly senderCores: number;
}

/** Robots are not in step, so each starts at its own moment within a frame period, and its own place in the clip. */
async function startSenders(to: string, keys: readonly Uint8Array[], clip: readonly Frame[]): Promise<Sender[]> {
  const senders: Sender[] = [];
  for (const [robot, key] of keys.entries()) {
    const sender = await createSender({ to, key, codec: "raw", thermalUnits: "centikelvin" });
    void sender.play(pacedSource((index) => clip[(index + 7 * robot) % clip.length]!, Walkthrough.FPS));
    senders.push(sender);
    await sleep(1000 / Walkthrough.FPS / keys.length);
  }
  return senders;
}

function measure(robots: number, seconds: number, clip: readonly Frame[]): Promise<Measured> {
  return withTeardown(async (teardown) => {
    const [keyFolder, events] = [teardown.makeFolder(), join(teardown.makeFolder(), "events.jsonl")];
    const names = Array.from({ length: robots }, (_, i) => `robot-${i}`);
    const keys = await Promise.all(names.map((name) => createKey(join(keyFolder, `${name}.key`))));
    const recv = ["recv", "--listen", "127.0.0.1:0", "--key", keyFolder, "--events", events];
    const { pid, found: address } = await startEmberlink(recv, teardown, listeningAddress);
    const mark = (): { atMs: number; recvMs: number; ownMs: number } => ({
      atMs: clockMs(),
      recvMs: cpuMsOf(pid),
      ownMs: cpuMsOf(process.pid),
    });

    const senders = await startSenders(address, keys, clip);
    await sleep(SETTLE_MS);
    const start = mark();
    await sleep(1000 * seconds);
    const [end, megabytes] = [mark(), megabytesOf(pid, "VmHWM")];
    await Promise.all(senders.map((sender) => sender.close()));

    const statuses = readEvents<StatusEvent>(events).filter(
      ({ type, monotonicMs }) => type === "status" && monotonicMs >= start.atMs && monotonicMs <= end.atMs,
    );
    // A picture that is not whole, or a robot that is missing, counts as infinitely old.
    const agesOf = (field: "pictureAgeMs" | "pictureAgeMaxMs"): number[] =>
      names.map((name) => {
        const ages = statuses.filter(({ robot }) => robot === name).map((status) => status[field] ?? Infinity);
        return ages.length > 0 ? percentile(ages, 0.95) : Infinity;
      });
    return {
      robots,
      megabytes,
      agesMs: agesOf("pictureAgeMs"),
      ageBoundsMs: agesOf("pictureAgeMaxMs"),
      cores: (end.recvMs - start.recvMs) / (end.atMs - start.atMs),
      senderCores: (end.ownMs - start.ownMs) / (end.atMs - start.atMs),
    };
  });
}

function tableOf(runs: readonly Measured[]): Table {
  const row = (title: string, cell: (each: Measured) => string): string[] => [title, ...runs.map(cell)];
  const percent = (cores: number, digits: number): string => `${(100 * cores).toFixed(digits)}%`;
  return [
    row("Robots", ({ robots }) => String(robots)),
    row("Picture age p95, median robot", ({ agesMs }) => `${percentile(agesMs, 0.5)} ms`),
    row("Picture age p95, worst robot", ({ agesMs }) => `${Math.max(...agesMs)} ms`),
    row("The same by its upper bound", ({ ageBoundsMs }) => `${Math.max(...ageBoundsMs)} ms`),
    row("Receiver's CPU, of one core", ({ cores }) => percent(cores, 1)),
    row("The same for each robot", ({ cores, robots }) => percent(cores / robots, 2)),
    row("Receiver's peak memory", ({ megabytes }) => `${Math.round(megabytes)} MB`),
    row("Senders' CPU, of one core", ({ senderCores }) => percent(senderCores, 1)),
  ];
}

function missedBounds(small: Measured, large: Measured): string[] {
  const growth = large.robots / small.robots;
  const held = {
    "picture age": Math.max(...small.ageBoundsMs, ...large.ageBoundsMs) < BOUNDS.ageMs,
    CPU: large.cores < BOUNDS.cores,
    memory: large.megabytes < BOUNDS.megabytes,
    "growth of cost": large.cores <= growth * small.cores && large.megabytes <= growth * small.megabytes,
  };
  return Object.entries(held).flatMap(([bound, holds]) => (holds ? [] : [bound]));
}

const DESCRIPTION = "Measures one recv under 5 and 50 robots on loopback. Needs Linux, a build, and a quiet machine.";

await runTimedComponent("fleet", DESCRIPTION, async (seconds) => {
  const walkthrough = new Walkthrough();
  const clip = Array.from({ length: CLIP_FRAMES }, (_, index) => walkthrough.frameAt(index));
  const runs = [await measure(FLEETS.small, seconds, clip), await measure(FLEETS.large, seconds, clip)] as const;
  const missed = missedBounds(...runs);
  const verdict = missed.length === 0 ? "All bounds hold." : `Bounds missed: ${missed.join(", ")}.`;
  return { table: tableOf(runs), verdict: `${verdict} Each run took ${seconds} s.`, holds: missed.length === 0 };
});
