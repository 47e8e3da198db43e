import { EventFormatter, type LogLine, type RecordedEvent, robotOf } from "@emberlink/adapters/mcap";
import { CLOSE_REASONS } from "@emberlink/console/close-reasons";

const MAX_ENTRIES = 10_000;
/** Alerts, misses, failsafes, refusals or a path's changes of one kind, or acknowledgements, are one entry if this close together. */
const MERGE_MS = 10_000;

export interface Entry {
  readonly atMs: number;
  readonly robot: string | null;
  readonly text: string;
  /** How many similar events in close succession this entry stands for. */
  count: number;
}

/** The events that are worth a line, in the order in which they happened. */
export class Timeline {
  omitted = 0;
  readonly #formatter = new EventFormatter();
  readonly #entries: Entry[] = [];
  /** By robot, type and name. There are no more of them than of entries. */
  readonly #bursts = new Map<string, { readonly entry: Entry; lastAtMs: number }>();

  get entries(): Entry[] {
    return this.#entries.toSorted((a, b) => a.atMs - b.atMs);
  }

  add(event: RecordedEvent, receivedAtMs: number): void {
    for (const line of this.#formatter.formatEvent(event)) this.#addLine(line, event, receivedAtMs);
  }

  #addLine(line: LogLine, event: RecordedEvent, receivedAtMs: number): void {
    const atMs = Math.round(receivedAtMs - ("ageMs" in event ? event.ageMs : 0));
    const key = mergeKey(event, line);
    const burst = key === undefined ? undefined : this.#bursts.get(key);
    if (burst && Math.abs(atMs - burst.lastAtMs) < MERGE_MS) {
      burst.entry.count += 1;
      burst.lastAtMs = atMs;
    } else if (this.#entries.length < MAX_ENTRIES) {
      const closeReason = event.type === "status" && event.closeReason;
      const text = closeReason ? `link closed: ${CLOSE_REASONS[closeReason]}` : line.text;
      const entry = { atMs, robot: robotOf(event) ?? null, text, count: 1 };
      this.#entries.push(entry);
      if (key !== undefined) this.#bursts.set(key, { entry, lastAtMs: atMs });
    } else this.omitted += 1;
  }
}

/** Events with the same key may share an entry. */
function mergeKey(event: RecordedEvent, line: LogLine): string | undefined {
  switch (event.type) {
    case "alert":
      return JSON.stringify([event.robot, event.type, event.name, event.restored]);
    case "miss":
      return JSON.stringify([event.robot, event.type, event.name]);
    case "failsafe":
    case "refusal":
      return JSON.stringify([event.robot, event.type, event.name, event.reason]);
    case "acknowledged":
      return JSON.stringify([event.robot, event.type]);
    case "status":
      return line.path === undefined ? undefined : JSON.stringify([event.robot, event.type, line.text]);
    default:
      return undefined;
  }
}
