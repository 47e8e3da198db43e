import { ageOf, MAX_TELEMETRY_NAMES, type ReceiverEvent } from "@emberlink/protocol";
import { monotonicMs } from "../clock.js";
import type { AlertEvent, LinkEvent, StatusEvent, TelemetryEvent } from "./types.js";

export const KEPT_ALERTS = 1024;

type Alert = Extract<ReceiverEvent, { type: "alert" }>;
type Sample = Extract<ReceiverEvent, { type: "sample" }>;

export function alertEvent({ robot, id, name, value, made }: Alert, nowMs: number): AlertEvent {
  return { type: "alert", robot, id, name, data: value, ...ageOf(made, nowMs), monotonicMs: Math.floor(monotonicMs()) };
}

export function telemetryEvent({ robot, name, value, made }: Sample, nowMs: number): TelemetryEvent {
  return { type: "telemetry", robot, name, value, ...ageOf(made, nowMs), monotonicMs: Math.floor(monotonicMs()) };
}

/**
 * What readers have yet to hear: the last alerts, and the newest value of each name. A reader is only a place in
 * these, so a slow one costs nothing, and its ages are worked out when it reads.
 */
export class EventLog {
  readonly #alerts: Alert[] = [];
  #alertCount = 0;
  /** In order of `serial`. The name that has been quiet longest makes room. */
  readonly #samples = new Map<string, { readonly sample: Sample; readonly serial: number }>();
  #sampleCount = 0;
  #statusCount = 1;

  addAlert(alert: Alert): void {
    this.#alerts[this.#alertCount++ % KEPT_ALERTS] = alert;
  }

  addSample(sample: Sample): void {
    this.#samples.delete(sample.name);
    this.#samples.set(sample.name, { sample, serial: this.#sampleCount++ });
    const [quietest] = this.#samples.keys();
    if (this.#samples.size > MAX_TELEMETRY_NAMES) this.#samples.delete(quietest!);
  }

  noteStatusDue(): void {
    this.#statusCount += 1;
  }

  /** Gives the function that takes a new reader's next event, starting from the first alert that ever came. */
  reader(now: () => number, status: () => StatusEvent): () => LinkEvent | undefined {
    let [alertsRead, samplesRead, statusesRead] = [0, 0, 0];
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
      const count = this.#alertCount - KEPT_ALERTS - alertsRead;
      if (count > 0) {
        alertsRead += count;
        return { type: "missed_alerts", count };
      }
      if (alertsRead < this.#alertCount) return alertEvent(this.#alerts[alertsRead++ % KEPT_ALERTS]!, now());

      // Status and telemetry take turns when both are due.
      const statusDue = statusesRead < this.#statusCount;
      const sample = statusDue && !statusWasLast ? undefined : nextSample();
      statusWasLast = !sample;
      if (sample) return telemetryEvent(sample, now());
      statusesRead = this.#statusCount;
      return statusDue ? status() : undefined;
    };
  }
}
