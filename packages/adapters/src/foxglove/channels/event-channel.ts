import { KEPT_ALERTS } from "@emberlink/link";
import { MAX_ROBOTS, MAX_STREAMS, RecentMap } from "@emberlink/protocol";
import { jsonBytes } from "../../mcap/channels/json-bytes.js";
import type { ChannelDescription } from "../protocol/server-messages.js";
import { type Channel, enlist, type Subscriber, type Take } from "./channel.js";

const CAPACITIES = { alerts: KEPT_ALERTS, lines: 1024, subjects: MAX_ROBOTS * MAX_STREAMS } as const;
/** The fields of an event that grow while it waits. */
const AGEING = ["ageMs", "ageMaxMs", "monotonicMs"] as const;

/** Every alert and every line of the log is sent. Of anything else, only the newest of each subject is. */
export type Retention = "alerts" | "lines" | { readonly subject: string };

interface Entry {
  readonly serial: number;
  readonly atMs: number;
  readonly content: object;
}

/** Holds small JSON messages. A subscription is only a cursor into them, so a late or slow one costs no memory. */
export class EventChannel implements Channel {
  readonly description: ChannelDescription;
  readonly bulk = false;
  readonly #now: () => number;
  readonly #subscribers = new Set<Subscriber>();
  /** Alerts are kept apart, so that a flood of other lines cannot evict them from the log. */
  readonly #kept = new Map<keyof typeof CAPACITIES, RecentMap<string | number, Entry>>();
  #serial = 0;
  #evictedSerial = 0;

  constructor(description: ChannelDescription, now: () => number) {
    this.description = description;
    this.#now = now;
  }

  add(content: object, retention: Retention): void {
    const serial = ++this.#serial;
    const [kind, key] =
      typeof retention === "string" ? [retention, serial] : (["subjects", retention.subject] as const);
    if (!this.#kept.has(kind)) {
      const noteEvicted = (entry: Entry): void => {
        this.#evictedSerial = Math.max(this.#evictedSerial, entry.serial);
      };
      this.#kept.set(kind, new RecentMap(CAPACITIES[kind], noteEvicted));
    }
    this.#kept.get(kind)!.set(key, { serial, atMs: this.#now(), content });
    for (const subscriber of this.#subscribers) subscriber.wake();
  }

  subscribe(subscriber: Subscriber): Take {
    enlist(this.#subscribers, subscriber);
    subscriber.wake();
    let takenSerial = 0;
    return () => {
      if (takenSerial > 0 && this.#evictedSerial > takenSerial)
        subscriber.warn(`this viewer fell so far behind that it missed messages on ${this.description.topic}`);
      const entries = [...this.#kept.values()].flatMap((kept) =>
        kept.values().filter(({ serial }) => serial > takenSerial),
      );
      takenSerial = this.#serial;
      const nowMs = this.#now();
      return entries
        .sort((a, b) => a.serial - b.serial)
        .map(({ content, atMs }) => jsonBytes(agedBy(content, nowMs - atMs)));
    };
  }
}

function agedBy(content: object, elapsedMs: number): object {
  const aged: Record<string, unknown> = { ...content };
  if (!("ageMs" in aged)) return content;
  for (const field of AGEING) if (typeof aged[field] === "number") aged[field] += Math.round(elapsedMs);
  return aged;
}
