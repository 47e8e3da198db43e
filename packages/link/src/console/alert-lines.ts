import { convert, frameBytes } from "@emberlink/codec";
import { MAX_ROBOTS } from "@emberlink/protocol";
import * as z from "zod/mini";
import type { SiteMessageEvent } from "../exchange/types.js";
import type { AlertEvent, MissedAlertsEvent } from "../receiver/types.js";
import { dated } from "./dated.js";
import type { AlertRow, Dated, StillRow } from "./messages.js";
import { type Revisions, Table } from "./table.js";

/** For each robot. Further names share one more line. */
export const MAX_ALERT_NAMES = 32;
const MAX_LINES = (MAX_ROBOTS + 1) * (MAX_ALERT_NAMES + 1);
const MAX_STILLS = 256;
const MAX_STILL_SIDE = 256;
/** A still takes seconds on a deep link, in which more alerts of its name may come. */
const RECENT_ALERTS = 64;

const side = z.int().check(z.gte(1), z.lte(MAX_STILL_SIDE));
const still = z.object({
  alert: z.string(),
  width: side,
  height: side,
  pixelFormat: z.enum(["gray", "gray16le"]),
  pixels: z.string(),
});

interface Arrival extends Dated {
  readonly id: string | undefined;
  readonly through: number;
}

/** The alerts that nobody has acknowledged, a line for each robot and name. */
export class AlertLines {
  readonly lines: Table<AlertRow>;
  readonly stills: Table<StillRow>;
  /** By robot, and then by the key of an open line. */
  readonly #recent = new Map<string, Map<string, Arrival[]>>();
  #opened = 0;

  constructor(revisions: Revisions) {
    this.lines = new Table(revisions, MAX_LINES);
    this.stills = new Table(revisions, MAX_STILLS);
  }

  add(alert: AlertEvent): void {
    const roomy = this.#keyOf(alert.robot, alert.name) || (this.#recent.get(alert.robot)?.size ?? 0) < MAX_ALERT_NAMES;
    const { robot, name, data, id } = alert;
    const content = roomy ? { name, data } : { name: null, data: { name, data } };
    this.#fold({ robot, ...content, ...dated(alert), count: 1 }, id);
  }

  addMissed({ robot, count }: MissedAlertsEvent, nowMs: number): void {
    this.#fold({ robot, name: null, data: { missed: count }, atMs: nowMs, earliestMs: nowMs, count }, undefined);
  }

  /** Passes over a message that is not the still of an open alert. */
  addStill({ robot, data }: SiteMessageEvent): void {
    const given = still.safeParse(data).data;
    if (!given) return;
    const { width, height, pixelFormat } = given;
    const frame = { width, height, pixelFormat, data: Uint8Array.from(Buffer.from(given.pixels, "base64")) };
    if (frame.data.length !== frameBytes(frame)) return;
    for (const [key, arrivals] of this.#recent.get(robot) ?? []) {
      const alert = arrivals.find(({ id }) => id === given.alert);
      if (!alert || alert.atMs < (this.stills.get(key)?.atMs ?? alert.atMs)) continue;
      const tones = Buffer.from(convert(frame, "gray").data).toString("base64");
      this.stills.set(key, { width, height, tones, atMs: alert.atMs, earliestMs: alert.earliestMs });
    }
  }

  acknowledge(key: string, through: number): void {
    const line = this.lines.get(key);
    if (!line) return;
    const open = this.#recent.get(line.robot) ?? new Map<string, Arrival[]>();
    if (through < line.through) {
      const firstAtMs = open.get(key)?.find((arrival) => arrival.through > through)?.atMs ?? line.atMs;
      if (line.through - through < line.count)
        this.lines.set(key, { ...line, count: line.through - through, firstAtMs });
      return;
    }
    this.lines.delete(key);
    this.stills.delete(key);
    open.delete(key);
    if (open.size === 0) this.#recent.delete(line.robot);
  }

  #keyOf(robot: string, name: string | null): string | undefined {
    return [...(this.#recent.get(robot)?.keys() ?? [])].find((key) => this.lines.get(key)?.name === name);
  }

  #fold(news: Omit<AlertRow, "through" | "firstAtMs">, id: string | undefined): void {
    // A key is never used again, so a late acknowledgement cannot clear the next line of that name.
    const key = this.#keyOf(news.robot, news.name) ?? `${++this.#opened}`;
    const line = this.lines.get(key);
    const through = (line?.through ?? 0) + news.count;
    this.lines.set(key, {
      ...(line && line.atMs > news.atMs ? line : news),
      count: (line?.count ?? 0) + news.count,
      through,
      firstAtMs: Math.min(line?.firstAtMs ?? news.atMs, news.atMs),
    });
    const open = this.#recent.get(news.robot) ?? new Map<string, Arrival[]>();
    const arrival = { id, through, atMs: news.atMs, earliestMs: news.earliestMs };
    this.#recent.set(news.robot, open.set(key, [...(open.get(key) ?? []), arrival].slice(-RECENT_ALERTS)));
    // Only robots that keep changing their names get this far.
    if (this.#recent.size > MAX_LINES) this.#recent.delete(this.#recent.keys().next().value!);
  }
}
