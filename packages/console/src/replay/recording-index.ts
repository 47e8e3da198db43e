import { ControlSpans, type Recording } from "@emberlink/adapters/mcap";
import { CommandIndex } from "./command-index.js";
import { EarlierEvents } from "./earlier-events.js";
import { MarkIndex } from "./mark-index.js";
import { RunLogs } from "./run-logs.js";

/** The console's plots go back this far. */
const MAX_WINDOW_MS = 300_000;
const MIN_WINDOW_MS = 5000;
/** Keeps a seek quick in a large fleet's file, at the price of shorter plots. */
const WINDOW_BYTES = 8 << 20;

export interface RecordingIndex {
  readonly durationMs: number;
  /** How much of the time before its target a seek reads. */
  readonly windowMs: number;
  readonly earlierEvents: EarlierEvents;
  readonly marks: MarkIndex;
  readonly logs: RunLogs;
  readonly commands: CommandIndex;
  readonly control: ControlSpans;
}

/** Reads every event once, and keeps what is needed to seek and to list them. */
export function indexRecording(recording: Recording, onProgress?: (share: number) => void): RecordingIndex {
  const windowMs = Math.max(MIN_WINDOW_MS, Math.min(MAX_WINDOW_MS, (1000 * WINDOW_BYTES) / recording.eventChunkBytes));
  const indexes = {
    earlierEvents: new EarlierEvents(windowMs),
    marks: new MarkIndex(),
    logs: new RunLogs(),
    commands: new CommandIndex(),
    control: new ControlSpans(recording.damage),
  };
  const readers = Object.values(indexes);
  let durationMs = 0;
  for (const event of recording.events(-1, onProgress)) {
    for (const reader of readers) reader.add(event);
    durationMs = Math.max(durationMs, Math.ceil(event.atMs));
  }
  indexes.commands.finish();
  indexes.control.finish();
  return { durationMs, windowMs, ...indexes };
}
