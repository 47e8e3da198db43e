import type { WireRecord } from "../wire/packet.js";
import type { RobotState } from "../wire/records.js";
import type { Outgoing } from "./outgoing.js";

/** Keeps the receiver's clock estimate fresh, at 1.3 kbps. */
const INTERVAL_MS = 450;
/** From this long after the last, a heartbeat goes just ahead of the next large datagram. */
const LEAD_AFTER_MS = 250;
/** While waiting to hear that something has arrived. */
const BRISK_INTERVAL_MS = 150;

interface Announcement {
  readonly record: WireRecord;
  readonly onArrived: (() => void) | undefined;
}

/**
 * The small datagram that carries the clock, the robot's state and whatever the receiver must be told before it can
 * use the rest. Sent just ahead of a large datagram, it finds the link idle, which is best for the clock, and the two
 * make a pair that measures the link's rate.
 */
export class Heartbeat {
  /** By subject: what is repeated in each heartbeat until it has arrived. */
  readonly #announcements = new Map<string, Announcement>();
  /** The fastest report since the last heartbeat. */
  #echo: { readonly sentAt: number; readonly heardAtMs: number } | undefined;
  #sentAtMs = Number.NEGATIVE_INFINITY;

  /** It takes the place of an earlier record of its subject, whose `onArrived` is then never called. */
  announce(record: WireRecord, onArrived?: () => void): void {
    this.#announcements.set(subjectOf(record), { record, onArrived });
    this.hasten();
  }

  hasten(): void {
    this.#sentAtMs = Number.NEGATIVE_INFINITY;
  }

  noteReport(sentAt: number, nowMs: number): void {
    if (!this.#echo || nowMs - sentAt <= this.#echo.heardAtMs - this.#echo.sentAt)
      this.#echo = { sentAt, heardAtMs: nowMs };
  }

  dueAtMs(blocked: boolean): number {
    return this.#sentAtMs + (blocked || this.#announcements.size > 0 ? BRISK_INTERVAL_MS : INTERVAL_MS);
  }

  mayLead(nowMs: number): boolean {
    return nowMs - this.#sentAtMs >= LEAD_AFTER_MS || this.#announcements.size > 0;
  }

  fill(outgoing: Outgoing, state: RobotState, nowMs: number): void {
    const echo = this.#echo && { reportSentAt: this.#echo.sentAt, heldMs: Math.floor(nowMs - this.#echo.heardAtMs) };
    outgoing.add({ type: "clock", sentAt: outgoing.wireTime(nowMs), echo });
    for (const [subject, announcement] of this.#announcements) {
      outgoing.add(announcement.record, (arrived) => {
        if (!arrived || this.#announcements.get(subject) !== announcement) return;
        this.#announcements.delete(subject);
        announcement.onArrived?.();
      });
    }
    outgoing.add({ type: "state", ...state });
    this.#echo = undefined;
    this.#sentAtMs = nowMs;
  }
}

function subjectOf(record: WireRecord): string {
  if (record.type === "failsafe") return `failsafe ${record.name}`;
  return "stream" in record ? `${record.type} ${record.stream}` : record.type;
}
