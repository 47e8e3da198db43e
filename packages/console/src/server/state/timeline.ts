import { DownPaths } from "@emberlink/adapters/paths";
import type { FindingEvent, MissEvent, StatusEvent } from "@emberlink/link";
import { CLOSE_REASONS } from "../close-reasons.js";
import type { TimelineRow } from "../messages.js";
import { RevisionedMap, type Revisions } from "./revisioned-map.js";

const MAX_ENTRIES = 200;
/** Misses of one name that come within this of each other make one entry. */
const MERGE_MS = 10_000;
const LIVE_FOR_MS = 1000;

const STALL_PREFIXES = { camera: "Stream ", topic: "Topic ", telemetry: "" } as const;
const STAGES: Readonly<Record<MissEvent["stage"], string>> = {
  robot: "waiting to leave the robot",
  uplink: "on its way here",
  queue: "waiting for a worker",
  work: "being worked on",
  downlink: "on its way back",
};

type Entry = Omit<TimelineRow, "untilMs">;

/** What has gone wrong with one robot, and for how long. */
export class Timeline {
  readonly entries: RevisionedMap<TimelineRow>;
  /** The newest entry about each subject. */
  readonly #latest: RevisionedMap<{ readonly key: string; readonly count: number }>;
  readonly #downPaths = new DownPaths();
  #added = 0;

  constructor(revisions: Revisions) {
    this.entries = new RevisionedMap(revisions, MAX_ENTRIES);
    this.#latest = new RevisionedMap(revisions, MAX_ENTRIES);
  }

  addStatus(status: StatusEvent): void {
    const { link, closeReason, clash, stop, lowBandwidth, streams, monotonicMs: atMs } = status;
    this.#addPaths(status);
    this.#setActive("link", link === "lost" && !closeReason, { lane: "link", atMs, title: "Link lost", detail: "" });
    const closed = closeReason ? CLOSE_REASONS[closeReason] : "";
    this.#setActive("closed", closed !== "", { lane: "link", atMs, title: "Link closed", detail: closed });
    this.#setActive("clash", clash, { lane: "link", atMs, title: "Two robots share this key", detail: "" });
    this.#setActive("stop", stop !== null, { lane: "stop", atMs, title: "Stop", detail: "" });
    // A robot that restarts does not report the end of what its last run began, so the status decides.
    if (lowBandwidth !== null) this.#setActive("mode", lowBandwidth, lowBandwidthEntry(atMs, ""));
    for (const { name, camera, pictureAgeMaxMs } of streams) {
      // The robot reports no stall for a camera that fails before its period is known, so the status opens one. A
      // status that is older than the reported end of a stall must not open it again.
      const pictureAtMs = atMs - (pictureAgeMaxMs ?? 0);
      if (camera === "stalled" && !this.#endedAfter(`camera ${name}`, pictureAtMs)) {
        const title = `Stream ${name} ${pictureAgeMaxMs === null ? "has no frames" : "stalled"}`;
        this.#setActive(`camera ${name}`, true, { lane: "stall", atMs: pictureAtMs, title, detail: "" });
      }
      const sinceMs = this.stalledSinceMs("camera", name);
      if (sinceMs === undefined || camera !== "live" || pictureAgeMaxMs === null) continue;
      // The status shows a camera as live for a while into its stall, so only a later picture ends the stall.
      if (atMs - pictureAgeMaxMs > sinceMs + LIVE_FOR_MS) this.endStall("camera", name, atMs - pictureAgeMaxMs);
    }
  }

  #addPaths(status: StatusEvent): void {
    const wereDown = [...this.#downPaths.names];
    for (const { name, down, atMs } of this.#downPaths.update(status, status.monotonicMs))
      if (down) this.#setActive(`path ${name}`, true, { lane: "path", atMs, title: `Path ${name} down`, detail: "" });
    // This also ends the entry of a path that the robot no longer has.
    for (const name of wereDown) if (!this.#downPaths.names.has(name)) this.#end(`path ${name}`, status.monotonicMs);
  }

  addFinding(finding: FindingEvent): void {
    const { atMs } = finding;
    switch (finding.type) {
      case "stall":
      case "never_seen": {
        const topic = (STALL_PREFIXES[finding.kind] ?? "") + finding.name;
        const [title, detail] =
          finding.type === "stall"
            ? [`${topic} stalled`, `it came every ${Math.round(finding.medianPeriodMs)} ms`]
            : [`${topic} never came`, ""];
        this.#replaceOrOpen(`${finding.kind} ${finding.name}`, { lane: "stall", atMs, title, detail });
        break;
      }
      case "resumed":
        this.#end(`${finding.kind} ${finding.name}`, atMs, true);
        break;
      case "low_bandwidth": {
        const entry = lowBandwidthEntry(atMs, finding.reason === "setting" ? "by a setting" : `for ${finding.reason}`);
        if (finding.active) this.#replaceOrOpen("mode", entry);
        else this.#end("mode", atMs);
        break;
      }
      case "dropout":
        this.#addEnded({ lane: "stall", atMs, title: "The sender did not run", detail: "" }, finding.durationMs);
        break;
      case "backfill_dropped":
        this.#addEnded({ lane: "miss", atMs, title: `${finding.count} held samples were dropped`, detail: "" });
        break;
    }
  }

  addMiss({ name, budgetMs, stage, monotonicMs, ageMs }: MissEvent): void {
    const atMs = monotonicMs - ageMs;
    const latest = this.#latest.get(`miss ${name}`);
    const entry = latest && this.entries.get(latest.key);
    const merges = entry !== undefined && Math.abs(atMs - entry.untilMs!) < MERGE_MS;
    const { key, count } = merges ? latest! : { key: `${++this.#added}`, count: 0 };
    this.#latest.set(`miss ${name}`, { key, count: count + 1 });
    this.entries.set(key, {
      lane: "miss",
      atMs: merges ? Math.min(entry.atMs, atMs) : atMs,
      untilMs: merges ? Math.max(entry.untilMs!, atMs) : atMs,
      title: `${name} missed ${budgetMs} ms${count > 0 ? ` ×${count + 1}` : ""}`,
      detail: STAGES[stage],
    });
  }

  #addEnded(entry: Entry, durationMs = 0): void {
    this.entries.set(`${++this.#added}`, { ...entry, untilMs: entry.atMs + durationMs });
  }

  /** Returns `undefined` unless a stall is in progress. */
  stalledSinceMs(kind: keyof typeof STALL_PREFIXES, name: string): number | undefined {
    const key = this.#open(`${kind} ${name}`);
    return key === undefined ? undefined : this.entries.get(key)!.atMs;
  }

  endStall(kind: keyof typeof STALL_PREFIXES, name: string, atMs: number): void {
    this.#end(`${kind} ${name}`, atMs);
  }

  #open(subject: string): string | undefined {
    const key = this.#latest.get(subject)?.key;
    return key !== undefined && this.entries.get(key)?.untilMs === null ? key : undefined;
  }

  #endedAfter(subject: string, atMs: number): boolean {
    const key = this.#latest.get(subject)?.key;
    return key !== undefined && (this.entries.get(key)?.untilMs ?? atMs) > atMs;
  }

  #setActive(subject: string, active: boolean, entry: Entry): void {
    if (!active) this.#end(subject, entry.atMs);
    if (!active || this.#open(subject)) return;
    const key = `${++this.#added}`;
    this.#latest.set(subject, { key, count: 1 });
    this.entries.set(key, { ...entry, untilMs: null });
  }

  /** A finding has the true time and the cause, so it replaces an entry that a status opened. */
  #replaceOrOpen(subject: string, entry: Entry): void {
    const open = this.#open(subject);
    if (open) this.entries.set(open, { ...entry, untilMs: null });
    else this.#setActive(subject, true, entry);
  }

  /** An `exact` time corrects an end that was only inferred. */
  #end(subject: string, untilMs: number, exact = false): void {
    const key = exact ? this.#latest.get(subject)?.key : this.#open(subject);
    const entry = key === undefined ? undefined : this.entries.get(key);
    if (entry) this.entries.set(key!, { ...entry, untilMs: Math.max(entry.atMs, untilMs) });
  }
}

function lowBandwidthEntry(atMs: number, detail: string): Entry {
  return { lane: "low_bandwidth", atMs, title: "Low-bandwidth mode", detail };
}
