import { EmberlinkError } from "../error.js";
import { MAX_TELEMETRY_NAMES } from "../wire/constants.js";
import type { Outgoing } from "./outgoing.js";

export interface Sample {
  readonly name: string;
  readonly json: string;
  readonly madeAtMs: number;
  /** The least time between two sendings of this name. */
  readonly minIntervalMs?: number;
  /** Called if this very sample arrives. One that a newer replaces before it leaves never does. */
  readonly onDelivered?: () => void;
}

interface Topic {
  sample: Sample;
  number: number;
  /** Since when it has had something to send. A newer value keeps the place in line. */
  waitingSinceMs: number | undefined;
  sentAtMs: number;
  delivered: boolean;
}

/** Holds the newest value of each name, and sends it until it has arrived or is replaced. */
export class TelemetryOutbox {
  readonly #topics = new Map<string, Topic>();
  #nextNumber = 0;

  get delivered(): boolean {
    return [...this.#topics.values()].every((topic) => topic.delivered);
  }

  publish(sample: Sample, nowMs: number): void {
    const known = this.#topics.get(sample.name);
    if (!known && this.#topics.size >= MAX_TELEMETRY_NAMES) {
      throw new EmberlinkError(
        "too_many_names",
        `the limit of ${MAX_TELEMETRY_NAMES} telemetry names has been reached`,
      );
    }
    const topic = known ?? {
      sample,
      number: 0,
      waitingSinceMs: nowMs,
      sentAtMs: Number.NEGATIVE_INFINITY,
      delivered: false,
    };
    topic.sample = sample;
    topic.number = this.#nextNumber++;
    topic.waitingSinceMs ??= nowMs;
    topic.delivered = false;
    this.#topics.set(sample.name, topic);
  }

  /** The receiver may be a new one that has heard nothing. */
  resendAll(nowMs: number): void {
    for (const topic of this.#topics.values()) {
      topic.waitingSinceMs ??= nowMs;
      topic.delivered = false;
    }
  }

  dueAtMs(): number {
    let soonestMs = Number.POSITIVE_INFINITY;
    for (const topic of this.#topics.values()) soonestMs = Math.min(soonestMs, dueAtMs(topic));
    return soonestMs;
  }

  /** Adds the names that have waited longest. */
  fill(outgoing: Outgoing, nowMs: number): void {
    const due = [...this.#topics.values()].filter((topic) => dueAtMs(topic) <= nowMs);
    for (const topic of due.sort((a, b) => dueAtMs(a) - dueAtMs(b))) {
      const { number, sample } = topic;
      const receipt = (arrived: boolean): void => {
        if (arrived) sample.onDelivered?.();
        if (topic.number !== number || topic.delivered) return;
        topic.delivered = arrived;
        topic.waitingSinceMs = arrived ? undefined : (topic.waitingSinceMs ?? nowMs);
      };
      const madeAt = outgoing.wireTime(sample.madeAtMs);
      if (!outgoing.add({ type: "sample", number, madeAt, name: sample.name, json: sample.json }, receipt)) return;
      topic.waitingSinceMs = undefined;
      topic.sentAtMs = nowMs;
    }
  }
}

function dueAtMs({ waitingSinceMs, sentAtMs, sample }: Topic): number {
  return Math.max(waitingSinceMs ?? Number.POSITIVE_INFINITY, sentAtMs + (sample.minIntervalMs ?? 0));
}
