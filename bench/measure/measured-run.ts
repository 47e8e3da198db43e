// One sender on one link, watched from outside: frames and alerts go in at the robot and are timed as they come out.

import { once } from "node:events";
import { constants, existsSync, openSync } from "node:fs";
import { connect, Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { frameBytes } from "@emberlink/media";
import { seededRandom } from "@emberlink/sim";
import { clockMs, sleepUntil } from "../clock.js";
import { onEachFrame } from "../frame-stream.js";
import { sentBytes } from "../network/device-counters.js";
import { type LinkSetup, openLink } from "../network/emulated-link.js";
import { run } from "../programs.js";
import type { Sender, SenderName } from "../senders/sender.js";
import type { Teardown } from "../teardown.js";
import { splitBands } from "./bands.js";
import { ALERT_GRACE_MS, type Observations, type RungMove, SETTLE_MS } from "./observations.js";

export type OnMove = (sender: SenderName, move: RungMove) => void;

/** The fields of the receiver's events that the harness reads. */
type OperatorEvent =
  | { type: "alert"; name: string }
  | { type: "status"; pictureAgeMs?: number | null; rung?: number | null; queueDelayMs?: number; loss?: number };

type PreparedRun = Awaited<ReturnType<typeof prepareRun>>;

/** Builds the link and starts both ends. Returns the robot's inputs and the operator's outputs. */
export async function prepareRun(setup: LinkSetup, sender: Sender, teardown: Teardown) {
  const folder = teardown.makeFolder();
  const link = await openLink(setup, teardown);
  const { name } = sender;

  const paths = { folder, alertSocket: join(folder, "robot.sock"), eventPipe: join(folder, "events") };
  const pipe = openPipe(paths.eventPipe);
  teardown.defer(() => pipe.destroy());
  const events = createInterface(pipe);

  const { operator, robot, ports } = sender.programs(paths);
  const receivers = operator.map((command) => link.operator.start(`the receiver of ${name}`, command));
  await link.testbed.until(`the receiver of ${name}`, () => ports.every((port) => link.operator.listensOn(port)));

  const senders = robot.map((command) => link.robot.start(`the sender of ${name}`, command));
  for (const { stdout } of senders) stdout.resume();
  await link.testbed.until(`the sender of ${name}`, () => existsSync(paths.alertSocket));
  // A baseline's socket file appears an instant before it listens.
  await sleep(50);
  const alerts = connect(paths.alertSocket).resume();
  teardown.defer(() => alerts.destroy());
  await link.testbed.unlessFailed(once(alerts, "connect"));
  // A broken socket means that the sender has ended, which the testbed reports with its stderr.
  alerts.on("error", () => {});

  const [frames, pictures] = [senders[0]!.stdin, receivers[0]!.stdout];
  const bytesOnRadios = (): number[] =>
    link.radios.map(({ device }) => sentBytes(senders[0]!.pid!, device, setup.shaper));
  return { link, sender, seed: setup.seed, frames, alerts, pictures, events, bytesOnRadios };
}

/** Plays the sender's clip from `startMs` on `clockMs`. */
export async function playRun(prepared: PreparedRun, startMs: number, onMove?: OnMove): Promise<Observations> {
  const { link, sender, seed, frames, alerts, bytesOnRadios } = prepared;
  const runTimeMs = (): number => clockMs() - startMs;
  const until = (atMs: number): Promise<void> => sleepUntil(startMs + atMs, link.testbed.failed);
  const seen = observe(prepared, runTimeMs, onMove);

  /** A camera does not wait for its reader, so neither does this. What the sender has not read is its own delay. */
  async function offerFrames(): Promise<void> {
    for (const [index, frame] of sender.clip.frames.entries()) {
      await until((1000 * index) / sender.clip.fps);
      seen.capturedMs.push(runTimeMs());
      frames.write(frame);
    }
  }

  /** Raises about one alert a second, at random times so that they do not line up with the frames. */
  async function raiseAlerts(): Promise<void> {
    const random = seededRandom(~seed);
    for (let atMs = SETTLE_MS; atMs < seen.durationMs - ALERT_GRACE_MS; atMs += 500 + 1000 * random()) {
      await until(atMs);
      const name = `smoke-${seen.raisedMs.size}`;
      seen.raisedMs.set(name, runTimeMs());
      alerts.write(`${JSON.stringify({ type: "alert", name, data: { level: 3 } })}\n`);
    }
  }

  async function countBytes(): Promise<void> {
    await until(0);
    const before = bytesOnRadios();
    await until(seen.durationMs);
    for (const [index, after] of bytesOnRadios().entries()) {
      const { device, path } = link.radios[index]!;
      seen.radios.push({ name: device, backup: path?.backup ?? false, sentBytes: after - before[index]! });
    }
  }

  link.begin(startMs);
  await link.testbed.unlessFailed(Promise.all([offerFrames(), raiseAlerts(), countBytes()]));
  return seen;
}

/** Returns observations that fill with what the operator's end puts out during the run. */
function observe({ sender, pictures, events }: PreparedRun, runTimeMs: () => number, onMove?: OnMove): Observations {
  const { clip } = sender;
  const seen: Observations = {
    durationMs: (1000 * clip.frames.length) / clip.fps,
    capturedMs: [],
    pictures: [],
    raisedMs: new Map(),
    alerts: [],
    reportedAges: [],
    moves: [],
    radios: [],
  };
  const duringRun = (atMs: number): boolean => atMs >= 0 && atMs < seen.durationMs;

  onEachFrame(pictures, frameBytes(clip.shape), (frame) => {
    const atMs = runTimeMs();
    if (!duringRun(atMs)) return;
    seen.pictures.push({ atMs, bands: splitBands(clip.luma(frame), clip.shape, seen.pictures.at(-1)?.bands) });
  });
  events.on("line", (line) => {
    const event: OperatorEvent = JSON.parse(line);
    const atMs = runTimeMs();
    if (!duringRun(atMs)) return;
    if (event.type === "alert") seen.alerts.push({ atMs, name: event.name });
    if (event.type !== "status") return;

    const { pictureAgeMs, rung, queueDelayMs, loss } = event;
    if (typeof pictureAgeMs === "number") seen.reportedAges.push({ atMs, ageMs: pictureAgeMs });
    if (typeof rung === "number" && rung !== seen.moves.at(-1)?.rung) {
      const move = { atMs: Math.round(atMs), rung, queueDelayMs: queueDelayMs ?? undefined, loss: loss ?? undefined };
      seen.moves.push(move);
      onMove?.(sender.name, move);
    }
  });
  return seen;
}

/** Makes a FIFO and reads it. It is also open for writing, so it does not block or end without another writer. */
function openPipe(path: string): Socket {
  run(["mkfifo", path]);
  return new Socket({ fd: openSync(path, constants.O_RDWR | constants.O_NONBLOCK), readable: true, writable: false });
}
