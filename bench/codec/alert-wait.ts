// How long an alert can be kept waiting in a sender that is busy with frames: the stalls of its event loop.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { createSender, readKey } from "@emberlink/link";
import type { Clip } from "../measure/clip.js";
import { run } from "../programs.js";
import { builtCli } from "../senders/emberlink.js";

const SETTLE_MS = 3000;
const RESOLUTION_MS = 1;

async function listeningAddress(log: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(log)) {
    const address = /127\.0\.0\.1:\d+/.exec(line)?.[0];
    if (address) return address;
  }
  throw new Error("the receiver did not start");
}

/** Plays the clip in real time to a receiver on loopback. */
export async function measureAlertWait({ shape, frames, fps }: Clip): Promise<{ p99Ms: number; maxMs: number }> {
  const folder = mkdtempSync(join(tmpdir(), "emberlink-"));
  const keyFile = join(folder, "robot.key");
  run([process.execPath, builtCli(), "keygen", keyFile]);
  const flags = ["recv", "--listen", "127.0.0.1:0", "--key", keyFile];
  const receiver = spawn(process.execPath, [builtCli(), ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  try {
    const sender = await createSender({ to: await listeningAddress(receiver.stderr), key: await readKey(keyFile) });
    receiver.stderr.resume();
    const stalls = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
    setTimeout(() => stalls.enable(), SETTLE_MS);
    const startMs = performance.now();
    for (const [index, data] of frames.entries()) {
      await sleep(Math.max(0, startMs + (1000 * index) / fps - performance.now()));
      sender.offerFrame({ ...shape, data });
    }
    stalls.disable();
    const { link } = sender.status();
    await sender.close();
    if (link !== "up") throw new Error("the sender was not connected, so it encoded nothing");
    return { p99Ms: stalls.percentile(99) / 1e6 - RESOLUTION_MS, maxMs: stalls.max / 1e6 - RESOLUTION_MS };
  } finally {
    receiver.kill();
    await once(receiver, "close");
    rmSync(folder, { recursive: true });
  }
}
