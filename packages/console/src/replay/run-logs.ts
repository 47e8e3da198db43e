import { EventFormatter, type RecordedEvent, robotOf, type Timed } from "@emberlink/adapters/mcap";
import { CLOSE_REASONS } from "../server/close-reasons.js";
import { ReplayEventList } from "./event-list.js";
import { shortened, withData } from "./event-text.js";

const ROWS_PER_BURST = 5;
/** A row says so if its event took at least this long to reach the receiver. */
const LATE_MS = 1000;
/** Longer data is listed as the start of its JSON, to keep a page of rows small. A hot spot's data fits. */
const MAX_DATA_LENGTH = 256;
const TONES = { info: "idle", warning: "warn", error: "bad" } as const;
const RESTORED = "still open from an earlier run";

/** Lists a run's alerts, its audit events and its other events apart, in the words of `inspect`. */
export class RunLogs {
  readonly alerts = new ReplayEventList(ROWS_PER_BURST);
  readonly events = new ReplayEventList(ROWS_PER_BURST);
  readonly audit = new ReplayEventList(ROWS_PER_BURST);
  readonly #formatter = new EventFormatter();

  /** Takes every event, in order. */
  add({ atMs, value }: Timed<RecordedEvent>): void {
    const late = "ageMs" in value && value.ageMs >= LATE_MS && value.type !== "receiver_dropout";
    const detail = late ? `happened ${(value.ageMs / 1000).toFixed(1)} s earlier` : "";
    const entry = { atMs, robot: robotOf(value) ?? null, detail };
    if (value.type === "alert") {
      const { name, data = null } = value;
      const content =
        JSON.stringify(data).length <= MAX_DATA_LENGTH ? { text: name, data } : { text: withData(name, data) };
      this.alerts.add(name, { ...entry, ...content, tone: "warn", ...(value.restored && { detail: RESTORED }) });
    } else if (value.type === "missed_alerts") {
      this.alerts.add("", { ...entry, text: `${value.count} missed`, tone: "warn" });
    } else {
      for (const line of this.#formatter.formatEvent(value)) {
        const closeReason = value.type === "status" && value.closeReason;
        const text = closeReason ? `link closed: ${CLOSE_REASONS[closeReason]}` : shortened(line.text);
        const list = value.type === "audit" ? this.audit : this.events;
        list.add(value.type === "acknowledged" ? value.type : text, { ...entry, text, tone: TONES[line.level] });
      }
    }
  }
}
