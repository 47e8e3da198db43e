import type { TopicArrival } from "@emberlink/adapters/topics";
import { MAX_CONTROLS } from "@emberlink/config";
import type { BackfillEvent, FindingEvent, StatusEvent, TelemetryEvent } from "@emberlink/link";
import { MAX_TELEMETRY_NAMES, MAX_TOPICS } from "@emberlink/protocol";
import { ControlRows } from "../control/control-rows.js";
import type { ControlRow, Dated, RobotDetail, TopicRow, ValueRow } from "../messages.js";
import { dated } from "./dated.js";
import { type PlotCursors, Plots } from "./plots.js";
import { RevisionedMap, type Revisions } from "./revisioned-map.js";
import { Timeline } from "./timeline.js";
import { ValueLifetimes } from "./value-lifetimes.js";

/** How much a viewer has received of the history of the robot that it shows in full. */
export interface DetailCursor {
  readonly robot: string;
  revision: number;
  readonly plots: PlotCursors;
}

export function newDetailCursor(robot: string): DetailCursor {
  return { robot, revision: 0, plots: new WeakMap() };
}

/** What is kept of one robot for a viewer that looks at it in full. */
export class RobotHistory {
  readonly timeline: Timeline;
  readonly controls: ControlRows;
  readonly #controls: RevisionedMap<ControlRow>;
  readonly #values: RevisionedMap<ValueRow>;
  readonly #topics: RevisionedMap<TopicRow>;
  readonly #lifetimes = new ValueLifetimes();
  readonly #plots: Plots;
  readonly #begunAt: number;

  constructor(revisions: Revisions) {
    this.#begunAt = revisions.next();
    this.timeline = new Timeline(revisions);
    this.#values = new RevisionedMap(revisions, MAX_TELEMETRY_NAMES);
    this.#topics = new RevisionedMap(revisions, MAX_TOPICS);
    // New controls are added before those that they replace are removed.
    this.#controls = new RevisionedMap(revisions, 2 * MAX_CONTROLS);
    this.controls = new ControlRows(this.#controls);
    this.#plots = new Plots(revisions);
  }

  addStatus(status: StatusEvent): void {
    const { streams, rung, queueDelayMs, loss } = status;
    const ages = streams.map(({ name, pictureAgeMs }) => [`pictureAgeMs.${name}`, pictureAgeMs] as const);
    const figures = [...ages, ...Object.entries({ rung, queueDelayMs, loss })];
    this.#plots.addLink(
      status.monotonicMs,
      figures.filter((figure): figure is [string, number] => figure[1] !== null),
    );
    this.timeline.addStatus(status);
  }

  addSample(sample: TelemetryEvent | BackfillEvent, maxPlots: number): void {
    const { name, value } = sample;
    const made = dated(sample);
    this.#plots.addSample(name, made.atMs, value, sample.type === "backfill", maxPlots);
    if (sample.type === "backfill") return;
    const stalled = this.#noteValue("telemetry", name, made);
    this.#values.set(name, { name, value, ...made, stalled, staleAfterMs: this.#lifetimes.addSample(name, made.atMs) });
  }

  handleRestart(): void {
    for (const [name, row] of this.#values.since(0).rows) this.#values.set(name, { ...row, earlierRun: true });
  }

  addTopicValue(arrival: TopicArrival): void {
    const { topic: name, bytes } = arrival;
    const made = dated(arrival);
    const schemaName = arrival.schemaName || arrival.encoding;
    this.#topics.set(name, { name, schemaName, bytes, ...made, stalled: this.#noteValue("topic", name, made) });
  }

  removeTopic(name: string): void {
    this.#topics.delete(name);
  }

  addFinding(finding: FindingEvent): void {
    this.timeline.addFinding(finding);
    if (!("kind" in finding)) return;
    // The report of a stall can also arrive after the sample that ended it. A name that never came may have a value
    // from the robot's last run.
    const silentUntilMs = finding.atMs + (finding.type === "stall" ? finding.thresholdMs : 0);
    const mark = <Row extends ValueRow | TopicRow>(rows: RevisionedMap<Row>): void => {
      const row = rows.get(finding.name);
      if (row) rows.set(row.name, { ...row, stalled: finding.type !== "resumed" && row.earliestMs <= silentUntilMs });
    };
    if (finding.kind === "telemetry") mark(this.#values);
    if (finding.kind === "topic") mark(this.#topics);
  }

  /** Returns whether its name is still stalled. The last value before a stall can arrive after the report of that stall. */
  #noteValue(kind: "telemetry" | "topic", name: string, made: Dated): boolean {
    const stalled = made.earliestMs <= (this.timeline.stalledSinceMs(kind, name) ?? Number.NEGATIVE_INFINITY);
    if (!stalled) this.timeline.endStall(kind, name, made.atMs);
    return stalled;
  }

  since({ robot, revision, plots }: DetailCursor): RobotDetail {
    return {
      robot,
      whole: revision < this.#begunAt,
      values: this.#values.since(revision),
      topics: this.#topics.since(revision),
      controls: this.#controls.since(revision),
      timeline: this.timeline.entries.since(revision),
      points: this.#plots.take(plots),
    };
  }
}
