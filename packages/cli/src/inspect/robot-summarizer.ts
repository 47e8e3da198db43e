import type { RecordedEvent } from "@emberlink/adapters/mcap";
import { DownPaths, namedPaths } from "@emberlink/adapters/paths";
import type { TopicArrival } from "@emberlink/adapters/topics";
import type { AlertEvent, StatusEvent } from "@emberlink/link";
import { Histogram } from "@emberlink/sim";
import { IntervalStats } from "./interval-stats.js";
import { PathUsage } from "./path-usage.js";
import type { RowBudget } from "./row-budget.js";

/** A status says "lost" once the link has been silent for this long, and the outage began with the silence. */
const SILENCE_BEFORE_LOST_MS = 1500;
const MAX_LISTED_OUTAGES = 1000;
const STATUS_INTERVAL_MS = 250;
/** The histogram keeps three digits, so more steps through a dropout would not improve it. */
const MAX_DROPOUT_STEPS = 1000;

export type RobotSummary = ReturnType<RobotSummarizer["finish"]>;

/** The rows' fields are those that `inspect --json` prints. */
function tablesOfRobot(budget: RowBudget) {
  const counts = (): Record<string, number> => Object.create(null);
  return {
    streams: budget.table((name: string) => ({ name, pictures: 0, ages: new Histogram() })),
    paths: budget.table((name: string) => ({ name, backup: false, usage: new PathUsage(), down: new IntervalStats() })),
    alerts: budget.table((name: string) => ({
      name,
      /** How many arrived in this run. */
      count: 0,
      /** How many were still open from an earlier run. */
      restored: 0,
      firstAtMs: Number.POSITIVE_INFINITY,
      lastAtMs: Number.NEGATIVE_INFINITY,
      /** Their ages on arrival. */
      ages: new Histogram(),
    })),
    stalls: budget.table((kind: string, name: string) => ({ kind, name, intervals: new IntervalStats() })),
    /** For requests, `stages` has how many were at each stage when their budget ran out. */
    misses: budget.table((of: string, name: string) => ({ of, name, count: 0, stages: counts() })),
    /** `refusals` has how many were refused for each reason. */
    commands: budget.table((name: string) => ({ name, count: 0, outcomes: counts(), refusals: counts() })),
    failsafes: budget.table((name: string) => ({ name, count: 0, reasons: counts() })),
    telemetry: budget.table((name: string) => ({ name, samples: 0, backfill: 0 })),
    topics: budget.table((name: string) => ({
      name,
      /** This and `schemaName` are those of its last value. */
      encoding: "",
      schemaName: null as string | null,
      count: 0,
      bytes: 0,
      /** Their ages on arrival. */
      ages: new Histogram(),
    })),
  };
}

/** Sums up one robot's events. */
export class RobotSummarizer {
  readonly robot: string;
  readonly #outages = new IntervalStats(MAX_LISTED_OUTAGES);
  readonly #tables: ReturnType<typeof tablesOfRobot>;
  readonly #downPaths = new DownPaths();
  #connected = false;
  #lastStatus: StatusEvent | undefined;
  #lastStatusAtMs = 0;
  #firstStatusAtMs: number | undefined;
  #upAgainAtMs = 0;

  constructor(robot: string, budget: RowBudget) {
    this.robot = robot;
    this.#tables = tablesOfRobot(budget);
  }

  add(event: RecordedEvent, atMs: number): void {
    const { stalls, misses, commands, failsafes, telemetry } = this.#tables;
    switch (event.type) {
      case "status":
        this.#addStatus(event, atMs);
        break;
      case "alert":
        this.#addAlert(event, Math.round(atMs - event.ageMs));
        break;
      case "failsafe":
        countIn(increment(failsafes.at(event.name), "count")?.reasons, event.reason);
        break;
      case "telemetry":
      case "backfill":
        increment(telemetry.at(event.name), event.type === "telemetry" ? "samples" : "backfill");
        stalls.get("telemetry", event.name)?.intervals.noteHealthy(atMs - event.ageMs);
        break;
      case "topic":
        this.#addTopicValue(event, atMs);
        break;
      case "stall":
        stalls.at(event.kind, event.name)?.intervals.begin(atMs - event.ageMs);
        break;
      case "resumed":
        // The stall itself may be from before the recording.
        stalls.at(event.kind, event.name)?.intervals.begin(atMs - event.ageMs - event.silenceMs);
        stalls.at(event.kind, event.name)?.intervals.end(atMs - event.ageMs, true);
        break;
      case "miss":
        countIn(increment(misses.at("request", event.name), "count")?.stages, event.stage);
        break;
      case "command":
        increment(commands.at(event.name), "count");
        break;
      case "outcome":
        if (event.of === "message" && (event.outcome === "missed" || event.outcome === "unread"))
          increment(misses.at("message", event.tag ?? ""), "count");
        if (event.of !== "command") break;
        if (event.outcome === "expired") increment(misses.at("command", event.name ?? ""), "count");
        countIn(commands.at(event.name ?? "")?.outcomes, event.outcome);
        if (event.reason !== undefined) countIn(commands.at(event.name ?? "")?.refusals, event.reason);
        break;
      case "revoked":
        this.#endPaths(this.#lastStatus?.paths ?? [], atMs);
        this.#lastStatus = undefined;
        this.#outages.end(atMs, false);
    }
  }

  /** Accounts for a pause of the receiver, during which the operator had no link and the picture went on ageing. */
  addDropout(fromMs: number, toMs: number): void {
    const [status, statusAtMs] = [this.#lastStatus, this.#lastStatusAtMs];
    if (!status || status.link === "waiting" || fromMs - statusAtMs > SILENCE_BEFORE_LOST_MS) return;
    this.#outages.begin(fromMs);
    this.#lastStatusAtMs = toMs;
    const missed = Math.ceil((toMs - statusAtMs) / STATUS_INTERVAL_MS) - 1;
    const stride = Math.ceil(missed / MAX_DROPOUT_STEPS);
    for (const { name, paused, pictureAgeMs } of status.streams) {
      if (paused || pictureAgeMs === null) continue;
      for (let left = missed; left > 0; left -= stride)
        this.#tables.streams.at(name)?.ages.add(pictureAgeMs + left * STATUS_INTERVAL_MS, Math.min(stride, left));
    }
  }

  addPictures(stream: string, count: number): void {
    const row = this.#tables.streams.at(stream);
    if (row) row.pictures += count;
    this.#connected = true;
  }

  /** An outage or a stall that has not ended counts up to the robot's last status. */
  finish() {
    const { streams, paths, alerts, stalls, misses, commands, failsafes, telemetry, topics } = this.#tables;
    this.#outages.end(this.#lastStatusAtMs, false);
    this.#endPaths(paths.sorted(), this.#lastStatusAtMs);
    for (const { intervals } of stalls.sorted()) intervals.end(this.#lastStatusAtMs, false);
    return {
      robot: this.robot,
      connected: this.#connected,
      streams: streams.sorted().map(({ ages, ...row }) => ({ ...row, pictureAgeMs: ages.percentiles })),
      outages: { ...this.#outages.sum, list: this.#outages.list },
      paths: paths.sorted().map(({ usage, down, ...row }) => ({ ...row, ...usage.sum, down: down.sum })),
      alerts: alerts.sorted().map(({ ages, ...row }) => ({ ...row, ageMs: ages.percentiles })),
      stalls: stalls.sorted().map(({ intervals, ...row }) => ({ ...row, ...intervals.sum })),
      misses: misses.sorted(),
      commands: commands.sorted(),
      failsafes: failsafes.sorted(),
      telemetry: telemetry.sorted(),
      topics: topics.sorted().map(({ ages, ...row }) => ({ ...row, ageMs: ages.percentiles })),
    };
  }

  #addStatus(status: StatusEvent, atMs: number): void {
    const { link, closeReason, streams, paths } = status;
    // A robot that restarts may have other paths.
    this.#endPaths(this.#lastStatus?.paths.filter(({ name }) => !paths.some((path) => path.name === name)) ?? [], atMs);
    this.#lastStatus = status;
    this.#lastStatusAtMs = atMs;
    this.#firstStatusAtMs ??= atMs;
    this.#connected ||= link === "up";
    // A robot that is known only from an earlier run of the receiver is lost too, and has been silent from the start.
    const silentSinceMs = this.#connected ? atMs - SILENCE_BEFORE_LOST_MS : this.#firstStatusAtMs;
    // A close takes effect at once, with no silence before it.
    if (closeReason) this.#outages.begin(atMs, closeReason);
    else if (link === "lost") this.#outages.begin(Math.max(this.#upAgainAtMs, silentSinceMs));
    else if (this.#outages.sinceMs !== undefined) {
      this.#outages.end(atMs, true);
      this.#upAgainAtMs = atMs;
    }
    this.#addPaths(status, atMs);
    for (const { name, paused, pictureAgeMs } of streams) {
      const row = this.#tables.streams.at(name);
      if (paused || pictureAgeMs === null) continue;
      row?.ages.add(Math.max(0, pictureAgeMs));
      this.#tables.stalls.get("camera", name)?.intervals.noteHealthy(atMs - pictureAgeMs);
    }
  }

  /** An outage of the link counts as time down for every path. */
  #addPaths(status: StatusEvent, atMs: number): void {
    const changes = this.#downPaths.update(status, atMs);
    for (const path of namedPaths(status)) {
      const row = this.#tables.paths.at(path.name);
      if (!row) continue;
      row.backup = path.backup;
      row.usage.add(path);
      const downSinceMs = this.#outages.sinceMs ?? changes.find(({ name }) => name === path.name)?.atMs;
      if (path.state !== "down") row.down.end(atMs, true);
      else if (downSinceMs !== undefined) row.down.begin(downSinceMs);
    }
  }

  #endPaths(paths: readonly { readonly name: string }[], atMs: number): void {
    for (const { name } of paths) this.#tables.paths.get(name)?.down.end(atMs, false);
  }

  #addTopicValue({ topic, encoding, schemaName, bytes, ageMs }: TopicArrival, atMs: number): void {
    this.#tables.stalls.get("topic", topic)?.intervals.noteHealthy(atMs - ageMs);
    const row = increment(this.#tables.topics.at(topic), "count");
    if (!row) return;
    Object.assign(row, { encoding, schemaName: schemaName ?? null, bytes: row.bytes + bytes });
    row.ages.add(Math.max(0, ageMs));
  }

  #addAlert({ name, ageMs, restored }: AlertEvent, raisedAtMs: number): void {
    const row = increment(this.#tables.alerts.at(name), restored ? "restored" : "count");
    if (!row) return;
    row.firstAtMs = Math.min(row.firstAtMs, raisedAtMs);
    row.lastAtMs = Math.max(row.lastAtMs, raisedAtMs);
    if (!restored) row.ages.add(Math.max(0, ageMs));
  }
}

/** Adds one to a field of a row, if there was room for the row, and returns the row. */
function increment<Field extends string, Row extends Record<Field, number>>(row: Row | undefined, field: Field) {
  if (row) (row as Record<Field, number>)[field] += 1;
  return row;
}

function countIn(counts: Record<string, number> | undefined, key: string): void {
  if (counts) counts[key] = (counts[key] ?? 0) + 1;
}
