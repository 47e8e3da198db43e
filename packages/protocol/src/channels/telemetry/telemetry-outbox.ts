import type { Channel, Peer } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { TrafficClass } from "../../path/pacer.js";
import type { AckHandler } from "../../path/sent-packets.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { LONG_AGO, NEVER, soonest } from "../../time.js";
import { MAX_TELEMETRY_NAMES } from "../../wire/constants.js";
import { BackfillBuffer, type Retained } from "./backfill-buffer.js";
import { DelayMeter, type TelemetryDelay } from "./delay-meter.js";
import type { TelemetryRecord } from "./records.js";
import type { TopicRule } from "./rules.js";

export interface Sample {
  readonly name: string;
  readonly json: string;
  readonly madeAtMs: number;
  /** The least time between two transmissions of this name. */
  readonly minIntervalMs?: number;
  /** Called when this sample is acknowledged as a current value. It is not called if a newer one replaces it first. */
  readonly onDelivered?: () => void;
}

interface Entry {
  readonly sample: Sample;
  /** Counts the samples of this name. */
  readonly number: number;
  readonly publishedAtMs: number;
  readonly retained: Retained | undefined;
  /** Since when the name has had something to send. A newer value keeps its place in the queue. */
  waitingSinceMs: number | undefined;
  /** Since when the name has had a value that was never sent. Dwell is measured from this, so it excludes retries. */
  unsentSinceMs: number | undefined;
  sentAtMs: number;
  /** The least time between two transmissions that the rules allow. */
  capMs: number;
  delivered: boolean;
}

/** Holds the newest value of each name, and sends it until it has arrived or is replaced. */
export class TelemetryOutbox implements Channel, Outbox {
  readonly priority = PRIORITY.data;
  readonly outboxes = [this];
  readonly retention = new BackfillBuffer((name) => 1000 * (this.#rules.get(name)?.retentionS ?? 0));
  readonly #entries = new Map<string, Entry>();
  readonly #delays = new DelayMeter();
  #rules: ReadonlyMap<string, TopicRule> = new Map();
  #maxHz = Number.POSITIVE_INFINITY;

  get delivered(): boolean {
    return [...this.#entries.values()].every((entry) => entry.delivered);
  }

  /** `maxHz` is the ceiling for each name that is not marked "keep". */
  configure(rules: ReadonlyMap<string, TopicRule>, maxHz: number, nowMs: number): void {
    this.#rules = rules;
    this.#maxHz = maxHz;
    for (const [name, entry] of this.#entries) {
      // Time spent under the old ceiling must not count as dwell when the ceiling is lifted.
      const heldUntilMs = Math.min(nowMs, releaseAtMs(entry));
      if (entry.unsentSinceMs !== undefined) entry.unsentSinceMs = Math.max(entry.unsentSinceMs, heldUntilMs);
      entry.capMs = this.capMs(name);
    }
  }

  publish(sample: Sample, nowMs: number): void {
    const { name, json, madeAtMs } = sample;
    const last = this.#entries.get(name);
    if (!last && this.#entries.size >= MAX_TELEMETRY_NAMES) {
      throw new EmberlinkError(
        "too_many_names",
        `the limit of ${MAX_TELEMETRY_NAMES} telemetry names has been reached`,
      );
    }
    if (last?.retained) this.retention.noteReplaced(last.retained);
    const number = (last?.number ?? -1) + 1;
    const retains = (this.#rules.get(name)?.retentionS ?? 0) > 0;
    this.#entries.set(name, {
      sample,
      number,
      publishedAtMs: nowMs,
      retained: retains ? { name, number, json, madeAtMs, state: "unsent", current: true } : undefined,
      waitingSinceMs: last?.waitingSinceMs ?? nowMs,
      unsentSinceMs: last?.unsentSinceMs ?? nowMs,
      sentAtMs: last?.sentAtMs ?? LONG_AGO,
      capMs: this.capMs(name),
      delivered: false,
    });
  }

  /** The operator may be a new run that has received nothing, so every value is sent again. */
  handleConnect(_peer: Peer, nowMs: number): void {
    this.retention.writeOff();
    this.#delays.forgetDelays();
    for (const entry of this.#entries.values()) {
      entry.waitingSinceMs ??= nowMs;
      entry.delivered = false;
    }
  }

  readyAtMs({ pacer }: Bond): number {
    return Math.max(soonest(this.#entries.values(), dueAtMs), pacer.telemetryAtMs());
  }

  /** While the link is down, a name is not waiting for the pacer, so its wait does not count. */
  delay(linkUp: boolean, nowMs: number): TelemetryDelay {
    const waitsMs = linkUp ? [...this.#entries.values()].flatMap((entry) => waitedMs(entry, nowMs) ?? []) : [];
    return this.#delays.read(waitsMs, nowMs);
  }

  /** Adds the names that have waited longest. */
  fill(packet: OutgoingPacket<TelemetryRecord>, _bond: Bond, nowMs: number): TrafficClass {
    const due = [...this.#entries.values()].filter((entry) => dueAtMs(entry) <= nowMs);
    for (const entry of due.sort((a, b) => dueAtMs(a) - dueAtMs(b))) {
      const { number, sample, retained } = entry;
      const content = { number, madeAt: packet.wireTime(sample.madeAtMs), name: sample.name, json: sample.json };
      if (!packet.add({ type: retained ? "retained" : "sample", ...content }, this.#ackHandler(entry, nowMs))) break;
      if (retained) packet.onAck(this.retention.noteSent(retained));
      const waitMs = waitedMs(entry, nowMs);
      if (waitMs !== undefined) this.#delays.noteWait(waitMs, nowMs);
      entry.waitingSinceMs = undefined;
      entry.unsentSinceMs = undefined;
      entry.sentAtMs = nowMs;
    }
    return "telemetry";
  }

  /** Adds retained samples until the packet has `enoughBytes`. It adds none if all have expired. */
  fillBackfill(packet: OutgoingPacket<TelemetryRecord>, enoughBytes: number, nowMs: number): void {
    for (let next = this.retention.next(nowMs); next; next = this.retention.next(nowMs)) {
      const { number, name, json, madeAtMs } = next;
      if (!packet.add({ type: "backfill", number, madeAt: packet.wireTime(madeAtMs), name, json })) return;
      packet.onAck(this.retention.noteSent(next));
      if (packet.bytes >= enoughBytes) return;
    }
  }

  /** Returns the least time between two transmissions of a name that its rule and low-bandwidth mode allow. */
  capMs(name: string): number {
    const { lowBandwidth, maxHz = Number.POSITIVE_INFINITY } = this.#rules.get(name) ?? {};
    return 1000 / (lowBandwidth === "keep" ? maxHz : Math.min(maxHz, this.#maxHz));
  }

  #ackHandler(sent: Entry, sentAtMs: number): AckHandler {
    // Delay that the ceiling itself causes is not lag. If it counted, low-bandwidth mode would never end.
    const readyAtMs = Math.max(sent.publishedAtMs, dueAtMs(sent));
    return (arrived, ack) => {
      if (ack) this.#delays.noteDelay(ack.arrivedAt - readyAtMs, ack.reportedAtMs);
      if (arrived) sent.sample.onDelivered?.();
      // If a newer sample has been published, this entry is no longer in use, and changing it is harmless.
      if (sent.delivered) return;
      sent.delivered = arrived;
      sent.waitingSinceMs = arrived ? undefined : (sent.waitingSinceMs ?? sentAtMs);
    };
  }
}

function releaseAtMs({ sentAtMs, sample, capMs }: Entry): number {
  return sentAtMs === LONG_AGO ? sentAtMs : sentAtMs + Math.max(capMs, sample.minIntervalMs ?? 0);
}

function dueAtMs(entry: Entry): number {
  return Math.max(entry.waitingSinceMs ?? NEVER, releaseAtMs(entry));
}

/** How long it has waited for the pacer, if it is waiting for that. */
function waitedMs(entry: Entry, nowMs: number): number | undefined {
  const sinceMs = Math.max(entry.unsentSinceMs ?? NEVER, releaseAtMs(entry));
  return sinceMs <= nowMs ? nowMs - sinceMs : undefined;
}
