// A process of library senders with no camera. `robot-host.ts` starts it, and the two talk over Node's IPC channel.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sender } from "@emberlink/api";
import { clockMs, sleepUntil } from "../clock.js";
import type { RobotsPlan, RobotsTally, TallyOrder } from "./robot-host.js";

// The build is what users run. The loader of TypeScript adds work to every closure that the sources create.
const api: typeof import("@emberlink/api") = await import(new URL("../../dist/api/src/index.js", import.meta.url).href);
const [plan] = (await once(process, "message")) as [RobotsPlan];
const raised: string[] = [];
const lost = new Set<string>();
const stoppedAtMs = new Map<string, number>();
process.on("disconnect", () => process.exit());

/** The robot's loop runs once a second, and publishes all of its values. It stores nothing, since all would share one disk. */
async function startRobot(name: string, key: Uint8Array, to: string): Promise<Sender> {
  const sender = await api.createSender({ to, key, name, stateDir: false });
  sender.on("status", ({ link }) => link === "lost" && lost.add(name));
  sender.once("stop", () => stoppedAtMs.set(name, clockMs()));
  let count = 0;
  setInterval(() => {
    count += 1;
    for (let i = 0; i < plan.valuesPerS; i++) sender.telemetry(`sensor${i}`, { value: Math.sin(count + i), count });
  }, 1000);
  return sender;
}

async function raiseAlerts(senders: readonly Sender[], signal: AbortSignal): Promise<void> {
  // A Poisson process, which keeps its rate even if this process is held up.
  for (let dueAtMs = clockMs(); !signal.aborted; ) {
    dueAtMs -= (1000 * Math.log(1 - Math.random())) / plan.alertsPerS;
    await sleepUntil(dueAtMs);
    const sender = senders[Math.floor(Math.random() * senders.length)]!;
    // The alert is timed from when it was due, so that a stall of this process is not hidden.
    if (!signal.aborted) raised.push(sender.alert("gas", { raisedAtMs: dueAtMs }));
  }
}

const senders: Sender[] = [];
for (const { address, keyFolder } of plan.sites) {
  for (const [name, key] of await api.readKeys(keyFolder)) {
    senders.push(await startRobot(name, key, address));
    await sleep(plan.startIntervalMs);
  }
}
const quiet = new AbortController();
void raiseAlerts(senders, quiet.signal);
process.send!("started");
for (;;) {
  const [order] = (await once(process, "message")) as [TallyOrder];
  if (order === "end alerts") quiet.abort();
  process.send!({ raised, lost: [...lost], stoppedAtMs: [...stoppedAtMs.values()] } satisfies RobotsTally);
}
