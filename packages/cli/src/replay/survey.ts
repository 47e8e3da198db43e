import type { Recording } from "@emberlink/link/recording";
import { Backstory } from "./backstory.js";
import type { Marks } from "./controls.js";

/** As far back as the console's plots go. */
const MAX_WINDOW_MS = 300_000;
const MIN_WINDOW_MS = 5000;
/** Keeps a seek quick in a large fleet's file, at the price of shorter plots. */
const WINDOW_BYTES = 8 << 20;
/** Of each kind. No bar is wide enough to tell more apart. */
const MAX_MARKS = 200;

export interface Survey extends Marks {
  readonly durationMs: number;
  /** How much a seek reads of the time before its goal. */
  readonly windowMs: number;
  readonly backstory: Backstory;
}

/** Reads the events once through, and keeps what it takes to seek. */
export function survey(recording: Recording, onProgress?: (share: number) => void): Survey {
  const windowMs = Math.max(MIN_WINDOW_MS, Math.min(MAX_WINDOW_MS, (1000 * WINDOW_BYTES) / recording.eventChunkBytes));
  const backstory = new Backstory(windowMs);
  const [alerts, outages, dropouts] = [new Spans(0), new Spans(1000), new Spans(0)];
  let durationMs = 0;
  for (const event of recording.events(-1, onProgress)) {
    const { atMs, value } = event;
    backstory.add(event);
    durationMs = Math.max(durationMs, Math.ceil(atMs));
    if (value.type === "alert") alerts.add(Math.ceil(atMs));
    if (value.type === "status" && value.link === "lost") outages.add(Math.ceil(atMs));
    if (value.type === "receiver_dropout") dropouts.add(Math.ceil(atMs - value.durationMs), Math.ceil(atMs));
  }
  return {
    durationMs,
    windowMs,
    backstory,
    alertsAtMs: alerts.list.map(([fromMs]) => fromMs),
    outages: outages.list,
    dropouts: dropouts.list,
  };
}

/** Joins rising moments that are close together into spans, and more loosely whenever there would be too many. */
class Spans {
  list: [fromMs: number, toMs: number][] = [];
  #gapMs: number;

  constructor(gapMs: number) {
    this.#gapMs = gapMs;
  }

  add(startMs: number, endMs = startMs): void {
    this.#join(startMs, endMs);
    while (this.list.length > MAX_MARKS) {
      this.#gapMs = Math.max(100, 1.5 * this.#gapMs);
      for (const [fromMs, toMs] of this.list.splice(0)) this.#join(fromMs, toMs);
    }
  }

  #join(fromMs: number, toMs: number): void {
    const last = this.list.at(-1);
    if (last && fromMs - last[1] <= this.#gapMs) last[1] = toMs;
    else this.list.push([fromMs, toMs]);
  }
}
