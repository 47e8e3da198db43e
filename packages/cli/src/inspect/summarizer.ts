import { ControlSpans, type RecordedEvent, type Recording, robotOf, type Timed } from "@emberlink/adapters/mcap";
import { AuditList } from "./audit-list.js";
import { RobotSummarizer } from "./robot-summarizer.js";
import { RowBudget } from "./row-budget.js";
import { Timeline } from "./timeline.js";

/** This is enough for the largest fleet with every name in use. */
const MAX_ROWS = 100_000;

export type Summary = ReturnType<Summarizer["finish"]>;

/** Summarizes a recording's events, in memory that does not grow with their number. */
export class Summarizer {
  readonly #budget = new RowBudget(MAX_ROWS);
  readonly #robots = this.#budget.table((name: string) => new RobotSummarizer(name, this.#budget));
  readonly #timeline = new Timeline();
  readonly #recording: Recording;
  readonly #control: ControlSpans;
  readonly #audit = new AuditList();
  readonly #skipped = { pictures: 0, topics: 0, events: 0 };
  #skippedAudit = 0;
  #endMs = 0;

  constructor(recording: Recording) {
    this.#recording = recording;
    this.#control = new ControlSpans(recording.damage);
  }

  add({ atMs, value: event }: Timed<RecordedEvent>): void {
    this.#endMs = Math.max(this.#endMs, atMs);
    if (event.type !== "audit") this.#timeline.add(event, atMs);
    this.#control.add({ atMs, value: event });
    this.#audit.add(event, atMs);
    if (event.type === "skipped") {
      this.#skipped.pictures += event.pictures;
      this.#skippedAudit += event.audit ?? 0;
      this.#skipped.topics += event.topics;
      this.#skipped.events += event.events;
    }
    if (event.type === "receiver_dropout") {
      for (const summarizer of this.#robots.sorted()) summarizer.addDropout(atMs - event.durationMs, atMs);
    }
    const robot = robotOf(event);
    // A stop may be audited under a name that no robot has.
    if (robot !== undefined && event.type !== "audit") this.#robots.at(robot)?.add(event, atMs);
  }

  /** Returns what `inspect --json` prints. Every `atMs` counts from the recording's start, and is when the thing happened. */
  finish() {
    const recording = this.#recording;
    for (const { robot, stream, pictures } of recording.streams) this.#robots.at(robot)?.addPictures(stream, pictures);
    this.#control.finish();
    const { opening, bytes, closed, unreadBytes, damage } = recording;
    return {
      /** This and `startedAt` are `null` if the file was cut before them. If its start is damaged, only this is. */
      formatVersion: opening?.formatVersion ?? null,
      startedAt: opening?.startedAt.toISOString() ?? null,
      durationMs: Math.round(this.#endMs),
      bytes,
      /** False if it was cut short, or is still being written. */
      closed,
      unreadBytes,
      damage,
      /** What the recorder left out. */
      skipped: { ...this.#skipped, ...(this.#skippedAudit > 0 && { audit: this.#skippedAudit }) },
      robots: this.#robots.sorted().map((summarizer) => summarizer.finish()),
      control: this.#control.list,
      audit: this.#audit.rows,
      timeline: this.#timeline.entries,
      /** Entries past each list's limit, and events whose robot or name is past the limit of the tables. */
      omitted: {
        timeline: this.#timeline.omitted,
        events: this.#budget.refused,
        control: this.#control.omitted,
        audit: this.#audit.omitted,
      },
    };
  }
}
