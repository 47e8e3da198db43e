import { ANY_ROBOT, ageOf, MAX_TELEMETRY_NAMES, type ReceiverEvent } from "@emberlink/protocol";
import { monotonicMs } from "../clock.js";
import { describeAtSite, type SiteHappening } from "../exchange/describe.js";
import { backfillEvent } from "./findings.js";
import { type Entry, Journal } from "./journal.js";
import type { AlertEvent, LinkEvent, MissedEventsEvent, StatusEvent, TelemetryEvent } from "./types.js";

export const KEPT_ALERTS = 1024;
const KEPT_EVENTS = 4096;
const KEPT_BACKFILL = 65_536;
const KEPT_BYTES = 8 << 20;
const KEPT_STOPS = 256;

type Alert = Extract<ReceiverEvent, { type: "alert" }>;
type Sample = Extract<ReceiverEvent, { type: "sample" }>;

export function alertEvent({ robot, id, name, value, made }: Alert, nowMs: number): AlertEvent {
  return { type: "alert", robot, id, name, data: value, ...ageOf(made, nowMs), monotonicMs: Math.floor(monotonicMs()) };
}

export function telemetryEvent({ robot, name, value, made }: Sample, nowMs: number): TelemetryEvent {
  return { type: "telemetry", robot, name, value, ...ageOf(made, nowMs), monotonicMs: Math.floor(monotonicMs()) };
}

function journalOf(of: MissedEventsEvent["of"]): Journal {
  return new Journal(KEPT_EVENTS, KEPT_BYTES, (count) => ({ type: "missed_events", of, count }));
}

/**
 * What readers have yet to hear: the last events of each kind, and the newest of each state. A reader is only a place in
 * these, so a slow one costs nothing, and its ages are worked out when it reads.
 */
export class EventLog {
  readonly #alerts = new Journal(KEPT_ALERTS, KEPT_BYTES, (count) => ({ type: "missed_alerts", count }));
  // One for each kind, so that a flood of one cannot push out another.
  readonly #requests = journalOf("request");
  readonly #outcomes = journalOf("outcome");
  readonly #notices = journalOf("notice");
  readonly #misses = journalOf("miss");
  readonly #messages = journalOf("message");
  readonly #backfill = new Journal(KEPT_BACKFILL, KEPT_BYTES, (count) => ({
    type: "missed_events",
    of: "backfill",
    count,
  }));
  /** By robot: its last stop or release. */
  readonly #stops = new Map<string, SiteHappening>();
  /** In order of `serial`. The name that has been quiet longest makes room. */
  readonly #samples = new Map<string, { readonly sample: Sample; readonly serial: number }>();
  #sampleCount = 0;
  #statusCount = 1;

  addAlert(alert: Alert): void {
    this.#alerts.add((nowMs) => alertEvent(alert, nowMs));
  }

  /** Adds something that the robot has told, for every reader to get once. */
  keep(entry: Entry): void {
    this.#notices.add(entry);
  }

  addHappening(event: SiteHappening): void {
    const entry: Entry = (nowMs) => describeAtSite(event, nowMs);
    if (event.type === "request") this.#requests.add(entry, JSON.stringify(event.value).length);
    else if (event.type === "message") this.#messages.add(entry, JSON.stringify(event.value).length);
    else if (event.type === "miss") this.#misses.add(entry);
    else if (event.type === "stop" || event.type === "release") this.#setStop(event);
    else this.#outcomes.add(entry);
  }

  addSample(sample: Sample): void {
    this.#samples.delete(sample.name);
    this.#samples.set(sample.name, { sample, serial: this.#sampleCount++ });
    const [quietest] = this.#samples.keys();
    if (this.#samples.size > MAX_TELEMETRY_NAMES) this.#samples.delete(quietest!);
  }

  addBackfill(sample: Extract<ReceiverEvent, { type: "backfill" }>): void {
    this.#backfill.add((nowMs) => backfillEvent(sample, nowMs), JSON.stringify(sample.value).length);
  }

  noteStatusDue(): void {
    this.#statusCount += 1;
  }

  /** Gives the function that takes a new reader's next event, starting from the first alert that ever came. */
  reader(now: () => number, status: () => StatusEvent): () => LinkEvent | undefined {
    // A request that can still be answered is news to a new reader. The outcome of another's command is not.
    const readers = [
      this.#stopReader(),
      this.#alerts.reader("first"),
      this.#requests.reader("kept"),
      this.#outcomes.reader("now"),
      ...[this.#notices, this.#misses, this.#messages].map((journal) => journal.reader("first")),
    ];
    const nextBackfill = this.#backfill.reader("first");
    let [samplesRead, statusesRead] = [0, 0];
    let statusWasLast = false;
    /** A slow reader gets one round of the names before any name again, so a busy name cannot crowd out the rest. */
    let round: string[] = [];
    const told = new WeakSet<Sample>();

    const nextSample = (): Sample | undefined => {
      if (round.length === 0 && samplesRead < this.#sampleCount) {
        round = [...this.#samples].filter(([, { serial }]) => serial >= samplesRead).map(([name]) => name);
        samplesRead = this.#sampleCount;
      }
      const name = round.shift();
      if (name === undefined) return undefined;
      const sample = this.#samples.get(name)?.sample;
      if (!sample || told.has(sample)) return nextSample();
      told.add(sample);
      return sample;
    };

    return () => {
      const nowMs = now();
      for (const next of readers) {
        const event = next(nowMs);
        if (event) return event;
      }

      // Status and telemetry take turns when both are due. The past waits for the present.
      const statusDue = statusesRead < this.#statusCount;
      const sample = statusDue && !statusWasLast ? undefined : nextSample();
      statusWasLast = !sample;
      if (sample) return telemetryEvent(sample, now());
      statusesRead = this.#statusCount;
      return statusDue ? status() : nextBackfill(nowMs);
    };
  }

  #setStop(event: SiteHappening): void {
    // A stop that had no name gets that of the first robot.
    if (event.type === "stop" && this.#stops.get(ANY_ROBOT)?.id === event.id) this.#stops.delete(ANY_ROBOT);
    this.#stops.delete(event.robot);
    this.#stops.set(event.robot, event);
    const [oldest] = this.#stops.keys();
    if (this.#stops.size > KEPT_STOPS) this.#stops.delete(oldest!);
  }

  /** A new reader is told of the stops that hold, and not of those that are over. */
  #stopReader(): Entry {
    const told = new WeakSet([...this.#stops.values()].filter(({ type }) => type === "release"));
    return (nowMs) => {
      const event = [...this.#stops.values()].find((each) => !told.has(each));
      if (event) told.add(event);
      return event && describeAtSite(event, nowMs);
    };
  }
}
