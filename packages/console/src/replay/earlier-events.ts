import { type RecordedEvent, robotOf, type Timed } from "@emberlink/adapters/mcap";
import { DownPaths } from "@emberlink/adapters/paths";
import type { StatusEvent } from "@emberlink/link";

/** Limits on the kept events' length as JSON. Past `landmarks`, only the last of each name is kept. Past `all`, no more are. */
const MAX_LENGTH = { landmarks: 16 << 20, all: 32 << 20 } as const;
/** This is enough for the largest fleet with every name in use. */
const MAX_SUBJECTS = 100_000;

interface Kept {
  readonly event: Timed<RecordedEvent>;
  /** When a newer event of the same subject replaced it. */
  readonly untilMs: number;
}

/**
 * Keeps the events that can still be on screen long after they came: alerts, findings, changes of state, and values
 * that nothing has replaced. With these, a seek needs to read only a short window from the file.
 */
export class EarlierEvents {
  readonly #windowMs: number;
  readonly #kept: Kept[] = [];
  readonly #newest = new Map<string, Timed<RecordedEvent>>();
  /** The last status of each robot, reduced to what counts as a change of state. */
  readonly #states = new Map<string | null, { readonly state: string; readonly downPaths: DownPaths }>();
  #length = 0;

  constructor(windowMs: number) {
    this.#windowMs = windowMs;
  }

  /** Takes every event, in order. */
  add(event: Timed<RecordedEvent>): void {
    const role = this.#roleOf(event.value);
    if (role === "landmark" && this.#length < MAX_LENGTH.landmarks) this.#keep(event, Number.POSITIVE_INFINITY);
    else if (role !== undefined) this.#replace(event);
  }

  /** In order, the events from before the window that ends at `atMs`. */
  before(atMs: number): Timed<RecordedEvent>[] {
    const standing = this.#kept.filter(({ untilMs }) => untilMs > atMs).map(({ event }) => event);
    return [...standing, ...this.#newest.values()]
      .filter((event) => event.atMs <= atMs - this.#windowMs)
      .sort((a, b) => a.atMs - b.atMs);
  }

  #replace(event: Timed<RecordedEvent>): void {
    const { value } = event;
    // A topic's value and the end of that topic replace each other.
    const [type, name] = "topic" in value ? ["topic", value.topic] : [value.type, "name" in value ? value.name : ""];
    const subject = `${type}\0${robotOf(value)}\0${name}`;
    const earlier = this.#newest.get(subject);
    // An event that is replaced sooner than this is inside the window for as long as it is current.
    if (earlier && event.atMs - earlier.atMs > this.#windowMs) this.#keep(earlier, event.atMs);
    if (earlier || this.#newest.size < MAX_SUBJECTS) this.#newest.set(subject, event);
  }

  #keep(event: Timed<RecordedEvent>, untilMs: number): void {
    if (this.#length >= MAX_LENGTH.all) return;
    this.#length += JSON.stringify(event.value).length;
    this.#kept.push({ event, untilMs });
  }

  #roleOf(event: RecordedEvent): "landmark" | "value" | undefined {
    switch (event.type) {
      case "status":
        return this.#changesState(event) ? "landmark" : "value";
      case "telemetry":
      case "topic":
      case "topic_ended":
        return "value";
      case "message":
        return typeof (event.data as { alert?: unknown } | null)?.alert === "string" ? "landmark" : undefined;
      case "alert":
      case "missed_alerts":
      case "acknowledged":
      case "stall":
      case "resumed":
      case "never_seen":
      case "dropout":
      case "low_bandwidth":
      case "revoked":
        return "landmark";
      default:
        return undefined;
    }
  }

  #changesState(status: StatusEvent): boolean {
    const { robot, link, closeReason, clash, stop, lowBandwidth, streams, monotonicMs } = status;
    const last = this.#states.get(robot);
    const downPaths = last?.downPaths ?? new DownPaths();
    downPaths.update(status, monotonicMs);
    const state = [
      link,
      closeReason,
      clash,
      stop?.id,
      stop?.vehicle,
      lowBandwidth,
      ...streams.map(({ camera }) => camera),
      // The console needs to see a path join, and also the status at which one that has not joined counts as down.
      ...status.paths.map(({ state }) => state === "down"),
      ...downPaths.names,
    ].join();
    if (last?.state === state || this.#length >= MAX_LENGTH.landmarks) return false;
    this.#states.set(robot, { state, downPaths });
    return true;
  }
}
