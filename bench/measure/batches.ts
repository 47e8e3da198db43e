import { type LinkPreset, radiosOf, type Span } from "@emberlink/sim";
import { clockMs } from "../clock.js";
import type { LinkSetup, Shaper } from "../network/emulated-link.js";
import type { Sender, SenderName } from "../senders/sender.js";
import { withTeardown } from "../teardown.js";
import { type Clip, sizeOf } from "./clip.js";
import { type OnMove, playRun, prepareRun } from "./measured-run.js";
import type { RungMove } from "./observations.js";
import { type Score, score } from "./score.js";

/** One sender's result on one link. */
export interface Row extends Score {
  readonly link: string;
  readonly sender: SenderName;
  /** What sets this run of the sender apart, such as its bitrate or extra flags. */
  readonly setting?: string;
  readonly source: string;
  /** Written like `80x60`. */
  readonly size: string;
  readonly fps: number;
  readonly seconds: number;
  readonly seed: number;
  readonly shaper: Shaper;
  /** How many runs shared the machine, this one included. */
  readonly sideBySide: number;
  readonly moves: readonly RungMove[];
}

/** Time for the ends to find each other before the first frame, with a lost handshake or two. */
export const LEAD_MS = 1500;

/** Long enough for steady figures, and for a sender to answer the last change in the link's schedule. */
export function defaultSeconds(preset: LinkPreset): number {
  const timesMs = radiosOf(preset)
    .flatMap(({ up, down }) => [up, down])
    .flatMap(({ outages, stalls, steps }) => [
      ...[...outages, ...stalls].map(({ atMs, forMs }) => atMs + forMs),
      ...steps.map(({ atMs }) => atMs),
    ]);
  return Math.max(40, ...timesMs.map((atMs) => Math.ceil(atMs / 1000) + 7));
}

/** The outages of all radios, in order. */
export function uplinkOutages(preset: LinkPreset): Span[] {
  return radiosOf(preset)
    .flatMap(({ up }) => up.outages)
    .sort((a, b) => a.atMs - b.atMs);
}

/** Thermal-sized frames take so little of a core that runs do not disturb each other. Larger ones would. */
export function defaultJobs({ shape, fps }: Clip): number {
  return shape.width * shape.height * fps <= 80 * 60 * 10 ? 4 : 1;
}

/** Runs the senders side by side, each on its own copy of the link. */
export async function runBatch(link: LinkSetup, senders: readonly Sender[], onMove?: OnMove): Promise<Row[]> {
  // Starting programs and scoring pictures take much CPU time, so neither happens while a run plays.
  const observed = await withTeardown(async (teardown) => {
    const preparations = senders.map((sender) => prepareRun(link, sender, teardown));
    // Every preparation must have ended before a failure is passed on, or it could add to the teardown too late.
    await Promise.allSettled(preparations);
    const runs = await Promise.all(preparations);
    // The starts are spread over one frame interval, so that the senders do not all need the CPU at once.
    const staggerMs = 1000 / senders[0]!.clip.fps / senders.length;
    const startMs = clockMs() + LEAD_MS;
    return Promise.all(runs.map((run, index) => playRun(run, startMs + index * staggerMs, onMove)));
  });
  return senders.map(({ name, setting, clip, showsEveryFrame }, index) => ({
    link: link.preset.name,
    sender: name,
    setting,
    source: clip.name,
    size: sizeOf(clip),
    fps: clip.fps,
    seconds: Math.round(observed[index]!.durationMs / 1000),
    seed: link.seed,
    shaper: link.shaper,
    sideBySide: senders.length,
    moves: observed[index]!.moves,
    ...score(observed[index]!, { clip, showsEveryFrame, outages: uplinkOutages(link.preset) }),
  }));
}
