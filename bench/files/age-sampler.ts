// A receiver that fetches a file in every other period, and prints the picture's ages without it and with it.

import { setTimeout as sleep } from "node:timers/promises";
import { createReceiver, readKey } from "@emberlink/api";
import { raiseHeapGrowth } from "../../packages/cli/src/lifecycle/heap-growth.js";

const SETTLE_MS = 8000;
const PERIOD_MS = 10_000;
const PERIODS = 6;
/** It divides no usual frame interval. */
const SAMPLE_MS = 7;

export interface AgeSamples {
  readonly agesMs: readonly [without: number[], beside: number[]];
  readonly fileKbps: number;
}

const [key, listen, local] = process.argv.slice(2) as [string, string, string];
raiseHeapGrowth();
const receiver = await createReceiver({ listen, key: await readKey(key), stateDir: false });
await receiver.pictures().next();
await sleep(SETTLE_MS);
const agesMs: AgeSamples["agesMs"] = [[], []];
let fileBytes = 0;
for (let period = 0; period < PERIODS; period++) {
  const signal = AbortSignal.timeout(PERIOD_MS);
  const onProgress = ({ offset }: { offset: number }): void => {
    fileBytes = offset;
  };
  if (period % 2 === 1) receiver.getFile("rover", "file", local, { signal, onProgress }).catch(() => {});
  while (!signal.aborted) agesMs[period % 2]!.push(await sleep(SAMPLE_MS).then(() => receiver.status().pictureAgeMs!));
}
console.log(JSON.stringify({ agesMs, fileKbps: (8 * fileBytes) / ((PERIODS / 2) * PERIOD_MS) }));
