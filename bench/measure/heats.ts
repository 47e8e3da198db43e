import type { LinkPreset, Span } from "@emberlink/sim";
import { clockMs } from "../clock.js";
import type { Shaper } from "../network/emulated-link.js";
import type { SenderName } from "../senders/sender.js";
import { withTeardown } from "../teardown.js";
import type { Clip } from "./clip.js";
import type { Recording, RungMove } from "./recording.js";
import { type Score, score } from "./score.js";
import { Trial, type TrialPlan } from "./trial.js";

/** One sender's result on one link. */
export interface Row extends Score {
  readonly link: string;
  readonly sender: SenderName;
  /** What sets this run of the sender apart, such as its bitrate or extra flags. */
  readonly setting?: string;
  readonly source: string;
  /** As `80x60`. */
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
const LEAD_MS = 1500;

/** Long enough for steady figures, and for a sender to answer the last change in the link's schedule. */
export function defaultSeconds({ up, down }: LinkPreset): number {
  const spans: Span[] = [up, down].flatMap((side) => [...side.outages, ...side.stalls]);
  const timesMs = [...spans.map(({ atMs, forMs }) => atMs + forMs), ...[...up.steps, ...down.steps].map((s) => s.atMs)];
  return Math.max(40, ...timesMs.map((atMs) => Math.ceil(atMs / 1000) + 7));
}

/** Thermal-sized frames take so little of a core that runs do not disturb each other. Larger ones would. */
export function defaultJobs({ shape, fps }: Clip): number {
  return shape.width * shape.height * fps <= 80 * 60 * 10 ? 4 : 1;
}

/** Runs the plans in heats of up to `jobs`, each run on a link of its own. */
export async function runHeats(
  plans: readonly TrialPlan[],
  jobs: number,
  onHeat: (heat: readonly TrialPlan[]) => void,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (let first = 0; first < plans.length; first += jobs) {
    const heat = plans.slice(first, first + jobs);
    onHeat(heat);
    const recordings = await record(heat);
    rows.push(...heat.map((plan, lane) => rowOf(plan, recordings[lane]!, heat.length)));
  }
  return rows;
}

/** Starting programs and scoring pictures are heavy, so all of that is kept outside the time in which any run plays. */
function record(heat: readonly TrialPlan[]): Promise<Recording[]> {
  return withTeardown(async (teardown) => {
    // Every preparation must have ended before a failure is passed on, or one might build on after the teardown.
    const prepared = await Promise.allSettled(heat.map((plan) => Trial.prepare(plan, teardown)));
    const players = prepared.map((outcome) => {
      if (outcome.status === "rejected") throw outcome.reason;
      return outcome.value;
    });
    // Staggered across one frame interval, so that the senders do not all want the processor at the same instant.
    const staggerMs = 1000 / heat[0]!.sender.clip.fps / heat.length;
    const startMs = clockMs() + LEAD_MS;
    return Promise.all(players.map((play, lane) => play(startMs + lane * staggerMs)));
  });
}

function rowOf({ preset, sender, seed, shaper }: TrialPlan, recording: Recording, sideBySide: number): Row {
  const { clip, showsEveryFrame } = sender;
  return {
    link: preset.name,
    sender: sender.name,
    setting: sender.setting,
    source: clip.name,
    size: sizeOf(clip),
    fps: clip.fps,
    seconds: Math.round(recording.durationMs / 1000),
    seed,
    shaper,
    sideBySide,
    moves: recording.moves,
    ...score(recording, { clip, showsEveryFrame, outages: preset.up.outages }),
  };
}

export function sizeOf({ shape }: Clip): string {
  return `${shape.width}x${shape.height}`;
}
