import type { LinkPreset } from "@emberlink/sim";
import type { Clip } from "./measure/clip.js";
import { defaultJobs, type Row, runHeats } from "./measure/heats.js";
import type { RungMove } from "./measure/recording.js";
import type { TrialPlan } from "./measure/trial.js";
import type { LinkSetup } from "./network/emulated-link.js";
import { emberlink } from "./senders/emberlink.js";
import { bestBitrate, h264, h264BitratesKbps, h264Obstacle } from "./senders/h264.js";
import { plain } from "./senders/plain.js";
import { isEmberlink, SENDERS, type Sender, type SenderName } from "./senders/sender.js";

/** Several senders, each given the same frames and alerts on its own copy of one link. */
export interface Contest extends LinkSetup {
  readonly senders: readonly Sender[];
  readonly jobs: number;
}

export interface EntryOptions {
  readonly sendFlags?: string;
  readonly h264Kbps?: number;
  readonly jobs?: number;
}

/** H.264 is entered once for each bitrate to try. Where it cannot run it is left out, aloud. */
export function planContest(link: LinkSetup, clip: Clip, names: readonly SenderName[], options: EntryOptions): Contest {
  const senders = SENDERS.filter((name) => names.includes(name)).flatMap((name) => {
    if (isEmberlink(name)) return emberlink(name, clip, options.sendFlags);
    return name === "h264" ? h264Entries(link.preset, clip, options.h264Kbps) : plain(name, clip);
  });
  return { ...link, senders, jobs: options.jobs ?? defaultJobs(clip) };
}

function h264Entries(preset: LinkPreset, clip: Clip, fixedKbps: number | undefined): Sender[] {
  const obstacle = h264Obstacle(clip);
  if (obstacle) console.error(`Leaving out H.264, because ${obstacle}.`);
  const bitratesKbps = fixedKbps ? [fixedKbps] : h264BitratesKbps(preset, clip);
  return obstacle ? [] : bitratesKbps.map((kbps) => h264(clip, kbps));
}

export interface Spectator {
  onHeat(senders: readonly Sender[]): void;
  onMove?(sender: Sender, move: RungMove): void;
}

/** Gives one row for each sender, and for H.264 that of its best bitrate. */
export async function runContest({ senders, jobs, ...link }: Contest, spectator: Spectator): Promise<Row[]> {
  const plans = senders.map((sender): TrialPlan => {
    return { ...link, sender, onMove: (move) => spectator.onMove?.(sender, move) };
  });
  const rows = await runHeats(plans, jobs, (heat) => spectator.onHeat(heat.map(({ sender }) => sender)));
  const best = bestBitrate(rows.filter(({ sender }) => sender === "h264"));
  return rows.filter((row) => row.sender !== "h264" || row === best);
}
