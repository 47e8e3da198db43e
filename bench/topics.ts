// Measures topics beside video and alerts, through the real commands and their sockets, on emulated links.

import { loadLinkPreset, percentile } from "@emberlink/sim";
import { Command } from "commander";
import { runCommand, wholeFrom } from "./command-line.js";
import { videoClip } from "./measure/clip.js";
import { chooseShaper } from "./network/emulated-link.js";
import { machineNote, writePagePart } from "./report/manual.js";
import { formatNumber, formatPair, formatSpread, markdownTable } from "./report/tables.js";
import { runWithTopics, type TopicLoad } from "./topics/topic-run.js";

const SCAN = { topic: "scan", bytes: 3000, periodMs: 100 };
const CASES = [
  { link: "lte", seconds: 40, video: { width: 1280, height: 720, fps: 30 }, mapPeriodMs: 4000, scanMs: [0.95, 120] },
  { link: "deep", seconds: 70, video: { width: 320, height: 240, fps: 10 }, mapPeriodMs: 60_000, scanMs: [1, 2000] },
] as const;
/** Two runs of one minute differ by about this much in their alerts' median. */
const ALERT_NOISE_MS = 15;
const HEADINGS = [
  "Link",
  "Topics",
  "Scans a second",
  "Scan age p50 / p95 / worst, ms",
  "A map takes, s",
  "Picture age p50 / p95, ms",
  "PSNR, dB",
  "Alerts p50 / p95, ms",
];

async function measure(video: string, flags: { seed: number; link?: string; write?: true }): Promise<void> {
  const rows: string[][] = [];
  for (const { link, seconds, video: format, mapPeriodMs, scanMs } of CASES) {
    if (flags.link !== undefined && flags.link !== link) continue;
    const preset = loadLinkPreset(link);
    const setup = { preset, shaper: await chooseShaper(preset, undefined), seed: flags.seed };
    const clip = videoClip(video, { ...format, pixelFormat: "yuv420p" }, seconds);
    const loads: TopicLoad[] = [SCAN, { topic: "map", bytes: 300_000, periodMs: mapPeriodMs }];
    const [alone, loaded] = [await runWithTopics(setup, clip, []), await runWithTopics(setup, clip, loads)];
    for (const { figures, agesMs, measuredS } of [alone, loaded]) {
      const { scan, map } = agesMs;
      const mapS = map?.length ? formatNumber(percentile(map, 0.5) / 1000, 1) : "over the run";
      rows.push([
        `\`${link}\`, ${format.width}x${format.height}`,
        ...(scan
          ? ["Scan and map", formatNumber(scan.length / measuredS, 1), formatSpread(scan, [0.5, 0.95, 1]), mapS]
          : ["None", "", "", ""]),
        formatPair(figures.ageP50Ms, figures.ageP95Ms),
        formatNumber(figures.psnrDb, 1),
        formatPair(figures.alertP50Ms, figures.alertP95Ms),
      ]);
    }
    const fresh = percentile(loaded.agesMs.scan!, scanMs[0]) < scanMs[1];
    if (fresh && loaded.figures.alertP50Ms < alone.figures.alertP50Ms + ALERT_NOISE_MS) continue;
    console.error(`On ${link}, ${fresh ? "topics delay alerts" : `scans are over ${scanMs[1]} ms old`}.`);
    process.exitCode = 1;
  }
  const table = markdownTable([HEADINGS, ...rows], 2);
  console.log(table);
  if (flags.write) writePagePart("topics.md", "topics", [table, ...machineNote()]);
}

await runCommand(
  new Command("npm run bench:topics --")
    .argument("<VIDEO>", "the footage to send beside the topics")
    .option("--link <lte|deep>", "only this link")
    .option("--seed <N>", "seeds the link and the alerts", wholeFrom(0, 2 ** 30), 1)
    .option("--write", "put the table in the manual")
    .exitOverride()
    .action(measure),
);
