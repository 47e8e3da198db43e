import { EmberlinkError } from "../error.js";
import { type Retained, Retention } from "../topics/retention.js";
import type { TopicRule } from "../topics/rules.js";
import { type Strain, StrainMeter } from "../topics/strain.js";
import { MAX_TELEMETRY_NAMES } from "../wire/constants.js";
import type { Outgoing } from "./outgoing.js";
import type { Receipt } from "./sent-log.js";

export interface Sample {
  readonly name: string;
  readonly json: string;
  readonly madeAtMs: number;
  /** The least time between two sendings of this name. */
  readonly minIntervalMs?: number;
  /** Called if this very sample arrives as a current value. One that a newer replaces before it leaves never does. */
  readonly onDelivered?: () => void;
}

interface Channel {
  readonly sample: Sample;
  /** Counts the samples of this name. */
  readonly number: number;
  readonly publishedAtMs: number;
  readonly retained: Retained | undefined;
  /** Since when it has had something to send. A newer value keeps the place in line. */
  waitingSinceMs: number | undefined;
  /** Since when it has had a value that was never sent. Waiting to hear of a loss is no wait for the pacer. */
  unsentSinceMs: number | undefined;
  sentAtMs: number;
  /** The least time between two sendings that the low-bandwidth mode allows. */
  capMs: number;
  delivered: boolean;
}

/** Holds the newest value of each name, and sends it until it has arrived or is replaced. */
export class TelemetryOutbox {
  readonly retention = new Retention((name) => 1000 * (this.#rules.get(name)?.retentionS ?? 0));
  readonly #channels = new Map<string, Channel>();
  readonly #strain = new StrainMeter();
  #rules: ReadonlyMap<string, TopicRule> = new Map();
  #maxHz = Number.POSITIVE_INFINITY;

  get delivered(): boolean {
    return [...this.#channels.values()].every((channel) => channel.delivered);
  }

  /** `maxHz` is the ceiling for each name that is not marked "keep". */
  configure(rules: ReadonlyMap<string, TopicRule>, maxHz: number, nowMs: number): void {
    this.#rules = rules;
    this.#maxHz = maxHz;
    for (const [name, channel] of this.#channels) {
      // Time under the old ceiling must not turn into dwell when that is lifted.
      const heldUntilMs = Math.min(nowMs, releaseAtMs(channel));
      if (channel.unsentSinceMs !== undefined) channel.unsentSinceMs = Math.max(channel.unsentSinceMs, heldUntilMs);
      channel.capMs = this.capMs(name);
    }
  }

  publish(sample: Sample, nowMs: number): void {
    const { name, json, madeAtMs } = sample;
    const last = this.#channels.get(name);
    if (!last && this.#channels.size >= MAX_TELEMETRY_NAMES) {
      throw new EmberlinkError(
        "too_many_names",
        `the limit of ${MAX_TELEMETRY_NAMES} telemetry names has been reached`,
      );
    }
    if (last?.retained) this.retention.noteReplaced(last.retained);
    const number = (last?.number ?? -1) + 1;
    const retains = (this.#rules.get(name)?.retentionS ?? 0) > 0;
    this.#channels.set(name, {
      sample,
      number,
      publishedAtMs: nowMs,
      retained: retains ? { name, number, json, madeAtMs, fate: "unsent", current: true } : undefined,
      waitingSinceMs: last?.waitingSinceMs ?? nowMs,
      unsentSinceMs: last?.unsentSinceMs ?? nowMs,
      sentAtMs: last?.sentAtMs ?? Number.NEGATIVE_INFINITY,
      capMs: this.capMs(name),
      delivered: false,
    });
  }

  /** The receiver may be a new one that has heard nothing. */
  handleConnect(nowMs: number): void {
    this.retention.writeOff();
    this.#strain.forgetDelays();
    for (const channel of this.#channels.values()) {
      channel.waitingSinceMs ??= nowMs;
      channel.delivered = false;
    }
  }

  dueAtMs(): number {
    let soonestMs = Number.POSITIVE_INFINITY;
    for (const channel of this.#channels.values()) soonestMs = Math.min(soonestMs, dueAtMs(channel));
    return soonestMs;
  }

  /** Without a link a name waits for that, and not for the pacer. */
  strain(linkUp: boolean, nowMs: number): Strain {
    const waitsMs = linkUp ? [...this.#channels.values()].flatMap((channel) => waitedMs(channel, nowMs) ?? []) : [];
    return this.#strain.read(waitsMs, nowMs);
  }

  /** Adds the names that have waited longest. */
  fill(outgoing: Outgoing, nowMs: number): void {
    const due = [...this.#channels.values()].filter((channel) => dueAtMs(channel) <= nowMs);
    for (const channel of due.sort((a, b) => dueAtMs(a) - dueAtMs(b))) {
      const { number, sample, retained } = channel;
      const content = { number, madeAt: outgoing.wireTime(sample.madeAtMs), name: sample.name, json: sample.json };
      if (!outgoing.add({ type: retained ? "retained" : "sample", ...content }, this.#receipt(channel, nowMs))) return;
      if (retained) outgoing.receipts.push(this.retention.noteSent(retained));
      const waitMs = waitedMs(channel, nowMs);
      if (waitMs !== undefined) this.#strain.noteWait(waitMs, nowMs);
      channel.waitingSinceMs = undefined;
      channel.unsentSinceMs = undefined;
      channel.sentAtMs = nowMs;
    }
  }

  /** Adds samples that were held back, until it has `enoughBytes`. It may add none, having found them past their time. */
  fillBackfill(outgoing: Outgoing, enoughBytes: number, nowMs: number): void {
    for (let next = this.retention.next(nowMs); next; next = this.retention.next(nowMs)) {
      const { number, name, json, madeAtMs } = next;
      if (!outgoing.add({ type: "backfill", number, madeAt: outgoing.wireTime(madeAtMs), name, json })) return;
      outgoing.receipts.push(this.retention.noteSent(next));
      if (outgoing.packet.bytes >= enoughBytes) return;
    }
  }

  /** The least time between two sendings of a name that the low-bandwidth mode allows. */
  capMs(name: string): number {
    return this.#rules.get(name)?.lowBandwidth === "keep" ? 0 : 1000 / this.#maxHz;
  }

  #receipt(sent: Channel, sentAtMs: number): Receipt {
    // Lag that the ceiling itself caused would keep the mode from ever ending.
    const readyAtMs = Math.max(sent.publishedAtMs, dueAtMs(sent));
    return (arrived, timing) => {
      if (timing) this.#strain.noteDelay(timing.arrivedAt - readyAtMs, timing.reportedAtMs);
      if (arrived) sent.sample.onDelivered?.();
      // After a newer sample this changes a channel that is no longer used.
      if (sent.delivered) return;
      sent.delivered = arrived;
      sent.waitingSinceMs = arrived ? undefined : (sent.waitingSinceMs ?? sentAtMs);
    };
  }
}

function releaseAtMs({ sentAtMs, sample, capMs }: Channel): number {
  return sentAtMs === Number.NEGATIVE_INFINITY ? sentAtMs : sentAtMs + Math.max(capMs, sample.minIntervalMs ?? 0);
}

function dueAtMs(channel: Channel): number {
  return Math.max(channel.waitingSinceMs ?? Number.POSITIVE_INFINITY, releaseAtMs(channel));
}

/** How long it has waited for the pacer, if it is waiting for that. */
function waitedMs(channel: Channel, nowMs: number): number | undefined {
  const sinceMs = Math.max(channel.unsentSinceMs ?? Number.POSITIVE_INFINITY, releaseAtMs(channel));
  return sinceMs <= nowMs ? nowMs - sinceMs : undefined;
}
