// The program behind npm run bench:codec.

import { basename } from "node:path";
import { Option } from "commander";
import { EFFORT_LEVELS, initialEffort } from "../packages/media/src/ember/encoder/effort-control.js";
import { POOL_SIZE } from "../packages/media/src/thread/pool.js";
import { type Speed, timeEmber, timeX264, X264_PRESETS } from "./codec/speed.js";
import type { Stalls } from "./codec/stall-monitor.js";
import { measureStalls } from "./codec/stalls.js";
import { reckonFourThreads, timeOnThreads } from "./codec/threads.js";
import { runCommand } from "./command-line.js";
import { componentCommand, reportComponent } from "./component.js";
import { type Clip, sizeOf, type VideoFormat, videoClip } from "./measure/clip.js";
import { formatNumber, type Table } from "./report/tables.js";
import { withTeardown } from "./teardown.js";

type LoadClip = (format: Omit<VideoFormat, "pixelFormat">) => Clip;

const SMALL_RUNS = [
  [320, 240, [70, 220, 1600]],
  [640, 480, [400, 1600, 5000]],
] as const;
const LARGE_RUNS = [
  { width: 1280, height: 720, kbps: 2500, everyLevel: true },
  { width: 1920, height: 1080, kbps: 5000, everyLevel: false },
] as const;
const STALL_RUNS = [
  { width: 320, height: 240, fps: 10 },
  { width: 1280, height: 720, fps: 30 },
  { width: 1920, height: 1080, fps: 30 },
] as const;
/** The strength of ffmpeg's `noise` filter for the `noisy` part. */
const NOISE = 5;

/** Each has its own place on the page. Large frames get short clips, to save time and memory. */
const PARTS = {
  small: { seconds: 10, measure: smallTable },
  large: { seconds: 4, measure: largeTable },
  noisy: { seconds: 4, measure: (load) => largeTable((format) => load({ ...format, noise: NOISE })) },
  threads: { seconds: 5, measure: threadsTable },
  stalls: { seconds: 12, measure: stallsTable },
} satisfies Record<string, { seconds: number; measure(load: LoadClip): Table | Promise<Table> }>;
type Part = keyof typeof PARTS;

function smallTable(load: LoadClip): Table {
  const rows = SMALL_RUNS.flatMap(([width, height, rates]) => {
    const clip = load({ width, height, fps: 10 });
    return rates.map((kbps) => {
      const [ember, x264] = [timeEmber(clip, kbps), timeX264(clip, kbps, "veryfast")];
      const pair = (figure: keyof Speed, digits: number): string =>
        [ember, x264].map((speed) => formatNumber(speed[figure], digits)).join(" / ");
      return [sizeOf(clip), pair("kbps", 0), pair("psnrDb", 1), pair("encodeMs", 1), formatNumber(ember.decodeMs, 1)];
    });
  });
  return [["Size", "kbps, ember / x264", "PSNR, dB", "Encoding, ms", "ember's decoding, ms"], ...rows];
}

function largeTable(load: LoadClip): Table {
  const rows = LARGE_RUNS.flatMap(({ width, height, kbps, everyLevel }) => {
    const clip = load({ width, height, fps: 30 });
    const row = (encoder: string, speed: Speed): string[] => [
      `${sizeOf(clip)}, ${encoder}`,
      `${formatNumber(speed.kbps)} of ${formatNumber(kbps)}`,
      formatNumber(speed.psnrDb, 1),
      formatNumber(speed.encodeMs, 1),
    ];
    const levels = everyLevel ? [...Array(EFFORT_LEVELS).keys()] : [0, initialEffort(clip.shape).level];
    return [
      ...levels.map((level) => {
        const speed = timeEmber(clip, kbps, level);
        const halved = formatNumber(100 * speed.halvedShare);
        return [...row(`ember at level ${level}`, speed), formatNumber(speed.decodeMs, 1), halved];
      }),
      ...X264_PRESETS.map((preset) => [...row(`x264 \`${preset}\``, timeX264(clip, kbps, preset)), "-", "-"]),
    ];
  });
  return [["Encoder", "kbps", "PSNR, dB", "Encoding, ms", "Decoding, ms", "Frames halved, %"], ...rows];
}

async function threadsTable(load: LoadClip): Promise<Table> {
  const table = [["Frames", "1 thread, ms", "2 threads, ms", "Serial share, %", "4 threads, reckoned, ms"]];
  for (const { width, height, kbps } of LARGE_RUNS) {
    const clip = load({ width, height, fps: 30 });
    const oneMs = await timeOnThreads(clip, kbps, 1);
    const twoMs = POOL_SIZE > 1 ? await timeOnThreads(clip, kbps, 2) : Number.NaN;
    const { serialShare, fourMs } = reckonFourThreads(oneMs, twoMs);
    const measured = [formatNumber(oneMs, 1), formatNumber(twoMs, 1)];
    const reckoned = [formatNumber(100 * serialShare), formatNumber(fourMs, 1)];
    table.push([`${sizeOf(clip)} at ${formatNumber(kbps)} kbps`, ...measured, ...reckoned]);
  }
  return table;
}

async function stallsTable(load: LoadClip): Promise<Table> {
  const table = [["Frames", "Sender, p99 / longest, ms", "Receiver, p99 / longest, ms", "Pictures a second", "kbps"]];
  const pair = ({ p99Ms, maxMs }: Stalls): string => `${formatNumber(p99Ms, 1)} / ${formatNumber(maxMs, 1)}`;
  for (const format of STALL_RUNS) {
    const clip = load(format);
    const { sender, receiver } = await withTeardown((teardown) => measureStalls(clip, teardown));
    const received = [formatNumber(receiver.picturesPerS, 1), formatNumber(receiver.kbps)];
    table.push([`${sizeOf(clip)} at ${clip.fps} Hz`, pair(sender), pair(receiver.stalls), ...received]);
  }
  return table;
}

async function main(source: string, { part, write }: { part?: Part; write?: true }): Promise<void> {
  // WebAssembly is optimised only once it has run for a moment.
  const warmUp = videoClip(source, { width: 320, height: 240, fps: 10, pixelFormat: "yuv420p" }, 4);
  for (let level = 0; level < EFFORT_LEVELS; level++) timeEmber(warmUp, 400, level);

  for (const name of part ? [part] : (Object.keys(PARTS) as Part[])) {
    const { seconds, measure } = PARTS[name];
    const table = await measure((format) => videoClip(source, { ...format, pixelFormat: "yuv420p" }, seconds));
    const footage = `${seconds} s of \`${basename(source)}\`${name === "noisy" ? ", with noise" : ""}.`;
    reportComponent(`codec-${name}`, [footage, table], write);
  }
}

await runCommand(
  componentCommand("codec", "Times the ember codec beside x264. Needs ffmpeg with libx264, and a quiet machine.")
    .argument("<VIDEO>", "the clip, which is scaled and repeated as needed")
    .addOption(new Option("--part <NAME>", "measure only this table").choices(Object.keys(PARTS)))
    .addHelpText(
      "after",
      "\nExamples:\n  npm run bench:codec -- drive.mp4\n  npm run bench:codec -- pan.mp4 --part noisy",
    )
    .action(main),
);
