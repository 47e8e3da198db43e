import { type Delivery, MAX_TELEMETRY_NAMES, RecentMap } from "@emberlink/protocol";
import { trackReceipt } from "../../events/message-receipt.js";
import {
  type ChannelEvent,
  describeBackfill,
  describeChannelEvent,
  describeSample,
  type OperatorEventOf,
} from "../describe.js";
import type { LinkEvent, MissedEventsEvent, StatusEvent } from "../events.js";
import type { AlertLog } from "./alert-log.js";
import { BoundedLog, type LogEntry } from "./bounded-log.js";

const KEPT_EVENTS = 4096;
const KEPT_BACKFILL = 65_536;
const KEPT_BYTES = 8 << 20;

/** Takes a reader's next event, if it has one. */
export type EventReader = () => LinkEvent | undefined;
type Sample = OperatorEventOf<"sample">;

/**
 * One robot's recent events of each kind, and the newest value of each state. A reader is only a cursor into these, so
 * a slow reader costs no memory, and ages are computed when it reads.
 */
export class EventLog {
  readonly #robot: () => string;
  readonly #alerts: Pick<AlertLog, "reader">;
  readonly #onChange: () => void;
  // Each kind has its own log, so that a flood of one kind cannot evict another.
  readonly #requests = this.#logOf("request");
  readonly #outcomes = this.#logOf("outcome");
  readonly #notices = this.#logOf("notice");
  readonly #misses = this.#logOf("miss");
  readonly #messages = this.#logOf("message");
  readonly #backfill = this.#logOf("backfill", KEPT_BACKFILL);
  /** The newest sample of each name, in order of `serial`. */
  readonly #samples = new RecentMap<string, { readonly sample: Sample; readonly serial: number }>(MAX_TELEMETRY_NAMES);
  #sampleCount = 0;
  #statusCount = 1;

  /** Until `onChange` is called, a reader that had nothing to take still has nothing. */
  constructor(robot: () => string, alerts: Pick<AlertLog, "reader">, onChange: () => void) {
    this.#onChange = onChange;
    this.#robot = robot;
    this.#alerts = alerts;
  }

  /** Call when the alert log has a new alert. */
  noteAlert(): void {
    this.#onChange();
  }

  /** Adds an event that every reader gets once. */
  addNotice(entry: LogEntry): void {
    this.#onChange();
    this.#notices.add(entry);
  }

  addChannelEvent(event: ChannelEvent): void {
    this.#onChange();
    const entry: LogEntry = (nowMs) => describeChannelEvent(event, nowMs);
    if (event.type === "request") this.#requests.add(entry, JSON.stringify(event.value).length);
    else if (event.type === "message") this.#addMessage(event.delivery, entry, JSON.stringify(event.value).length);
    else if (event.type === "miss") this.#misses.add(entry);
    else this.#outcomes.add(entry);
  }

  addSample(sample: Sample): void {
    this.#onChange();
    this.#samples.set(sample.name, { sample, serial: this.#sampleCount++ });
  }

  addBackfill(sample: OperatorEventOf<"backfill">): void {
    this.#onChange();
    this.#backfill.add((nowMs) => describeBackfill(sample, nowMs), JSON.stringify(sample.value).length);
  }

  noteStatusDue(): void {
    this.#onChange();
    this.#statusCount += 1;
  }

  /** Returns a new reader, which starts at the first alert that ever arrived. */
  reader(now: () => number, status: () => StatusEvent | undefined): EventReader {
    // A new reader gets requests that can still be answered, but not the outcomes of earlier commands.
    const readers = [
      this.#alerts.reader(),
      this.#requests.reader("kept"),
      this.#outcomes.reader("now"),
      ...[this.#notices, this.#misses, this.#messages].map((log) => log.reader("first")),
    ];
    const nextBackfill = this.#backfill.reader("first");
    let [samplesRead, statusesRead] = [0, 0];
    let statusWasLast = false;
    /** A slow reader gets one round of the names before any name again, so a busy name cannot crowd out the rest. */
    let round: string[] = [];
    const taken = new WeakSet<Sample>();

    const nextSample = (): Sample | undefined => {
      if (round.length === 0 && samplesRead < this.#sampleCount) {
        round = this.#samples.values().flatMap(({ sample, serial }) => (serial >= samplesRead ? sample.name : []));
        samplesRead = this.#sampleCount;
      }
      const name = round.shift();
      if (name === undefined) return undefined;
      const sample = this.#samples.get(name)?.sample;
      if (!sample || taken.has(sample)) return nextSample();
      taken.add(sample);
      return sample;
    };

    return () => {
      const nowMs = now();
      for (const next of readers) {
        const event = next(nowMs);
        if (event) return event;
      }

      // Status and telemetry take turns when both are due. Backfill comes after both.
      const statusDue = statusesRead < this.#statusCount;
      const sample = statusDue && !statusWasLast ? undefined : nextSample();
      statusWasLast = !sample;
      if (sample) return describeSample(sample, now());
      statusesRead = this.#statusCount;
      return (statusDue ? status() : undefined) ?? nextBackfill(nowMs);
    };
  }

  /** A reader that takes a message delivers it. One that has been discarded is given to none. */
  #addMessage(delivery: Delivery, describe: LogEntry, bytes: number): void {
    const entry: LogEntry = (nowMs) => trackReceipt(delivery, describe(nowMs)!, nowMs);
    this.#messages.add(entry, bytes, () => delivery.discard());
  }

  #logOf(of: MissedEventsEvent["of"], capacity: number = KEPT_EVENTS): BoundedLog {
    return new BoundedLog(capacity, KEPT_BYTES, (count) => ({
      type: "missed_events",
      robot: this.#robot(),
      of,
      count,
    }));
  }
}
