// The demo's model of TCP, in virtual time: against the kernel's figures, and with the frames that the demo gives it.
//
//     node --import tsx bench/tcp-model.ts

import { readFileSync } from "node:fs";
import { loadLinkPreset, percentile } from "@emberlink/sim";
import { compressedAges, rawAges } from "../packages/sim/src/testing/tcp-ages.js";

const SEEDS = [1, 2, 3, 4, 5];

/** The middle seed's p50 and p95. */
function spread(agesOf: (seed: number) => number[]): string {
  const runs = SEEDS.map(agesOf);
  const middle = (share: number): number =>
    percentile(
      runs.map((ages) => percentile(ages, share)),
      0.5,
    );
  return pair(middle(0.5), middle(0.95));
}

function pair(...valuesMs: number[]): string {
  return valuesMs.map((ms) => Math.round(ms).toLocaleString("en")).join(" / ");
}

const lines = readFileSync(new URL("results.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");
console.log(
  "| Link | Kernel, benchmark's load | Model, benchmark's load | Model, same codec | The same with a 4 KiB buffer |",
);
console.log("|---|---:|---:|---:|---:|");
for (const { link, sender, seconds, figures } of lines.map((line) => JSON.parse(line))) {
  if (sender !== "tcp") continue;
  const preset = loadLinkPreset(link);
  const cells = [
    pair(figures.ageP50Ms, figures.ageP95Ms),
    spread((seed) => rawAges(preset, seconds, seed)),
    spread((seed) => compressedAges(preset, seconds, seed)),
    spread((seed) => compressedAges(preset, seconds, seed, { sendBufferBytes: 4096 })),
  ];
  console.log(`| \`${link}\` | ${cells.join(" | ")} |`);
}
