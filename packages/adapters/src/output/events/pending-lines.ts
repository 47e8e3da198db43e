import { deferReceipt, type LinkEvent } from "@emberlink/link";
import { jsonLine } from "../json-line.js";

/** Once this much is pending, events of that kind are dropped. The last step holds over 100,000 typical alerts. */
const MAX_BYTES = { other: 8 << 20, audit: 12 << 20, alert: 44 << 20 } as const;
const BATCH_BYTES = 1 << 20;
/** This is enough for every event type of the largest fleet. Beyond it, the counts name no robot. */
const MAX_COUNTS = 8192;

interface Line {
  readonly bytes: Buffer;
  readonly alertId: string | undefined;
  /** Reports to a message's sender whether the line was written. */
  readonly settleReceipt: ((written: boolean) => void) | undefined;
}

/** The lines that wait for an events file. Dropped events are counted in `missed_events` and `missed_alerts` lines. */
export class PendingLines {
  readonly #lines: Line[] = [];
  readonly #alertIds = new Set<string>();
  readonly #missed = new Map<string, { readonly robot: string | null; readonly of: string; count: number }>();
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** How many alerts wait. */
  get alerts(): number {
    return this.#alertIds.size;
  }

  hasAlert(id: string): boolean {
    return this.#alertIds.has(id);
  }

  /** While the file is `failing`, status and telemetry are only counted, since newer ones will follow. */
  add(event: LinkEvent, failing: boolean): void {
    const alertId = event.type === "alert" ? event.id : undefined;
    const settleReceipt = deferReceipt(event);
    const superseded = failing && (event.type === "status" || event.type === "telemetry");
    const kind = event.type === "alert" || event.type === "audit" ? event.type : "other";
    if (superseded || this.#bytes >= MAX_BYTES[kind]) {
      this.#count(event);
      settleReceipt(false);
    } else this.addText(jsonLine(event), alertId, settleReceipt);
  }

  addText(text: string, alertId?: string, settleReceipt?: Line["settleReceipt"]): void {
    const bytes = Buffer.from(text);
    this.#lines.push({ bytes, alertId, settleReceipt });
    this.#bytes += bytes.length;
    if (alertId !== undefined) this.#alertIds.add(alertId);
  }

  /** Adds the lines that report what was left out since the last call, and returns how many events that was. */
  addMissed(): number {
    let total = 0;
    for (const { robot, of, count } of this.#missed.values()) {
      const line =
        of === "alert" ? { type: "missed_alerts", robot, count } : { type: "missed_events", robot, of, count };
      this.addText(jsonLine(line));
      total += count;
    }
    this.#missed.clear();
    return total;
  }

  /** The oldest lines, as many as suit one write. */
  peek(): Buffer {
    let [count, bytes] = [0, 0];
    while (count < this.#lines.length && bytes < BATCH_BYTES) bytes += this.#lines[count++]!.bytes.length;
    return Buffer.concat(this.#lines.slice(0, count).map((line) => line.bytes));
  }

  /** Removes the oldest lines, which add up to `bytes`, and returns the ids of the alerts among them. */
  remove(bytes: number): string[] {
    let count = 0;
    for (let left = bytes; left > 0; count++) left -= this.#lines[count]!.bytes.length;
    this.#bytes -= bytes;
    const lines = this.#lines.splice(0, count);
    for (const { settleReceipt } of lines) settleReceipt?.(true);
    const ids = lines.flatMap(({ alertId }) => alertId ?? []);
    for (const id of ids) this.#alertIds.delete(id);
    return ids;
  }

  /** Gives up on the lines that are still pending. */
  abandon(): void {
    for (const { settleReceipt } of this.#lines.splice(0)) settleReceipt?.(false);
  }

  #count(event: LinkEvent): void {
    // A count that has no room itself is added to the one that will be written.
    const of = event.type === "missed_alerts" ? "alert" : event.type === "missed_events" ? event.of : event.type;
    const count = event.type === "missed_alerts" || event.type === "missed_events" ? event.count : 1;
    const robot = this.#missed.size < MAX_COUNTS ? event.robot : null;
    const key = JSON.stringify([robot, of]);
    this.#missed.set(key, { robot, of, count: (this.#missed.get(key)?.count ?? 0) + count });
  }
}
