import { nanos } from "@nats-io/transport-node";
import type { StreamPlan } from "../broker/streams.js";
import { EVENT_ROOT } from "../broker/subjects.js";

const DAY_MS = 86_400_000;
/** A receiver may come back days later with events that it cannot know were stored. The server keeps ids in memory. */
const DUPLICATE_WINDOW_MS = 30 * DAY_MS;
/** The server reserves this much. At the limit it removes the oldest messages, so that a new alert is never refused. */
const MAX_BYTES = 256 << 20;

export const ALERTS_STREAM: StreamPlan = {
  name: "EMBERLINK_ALERTS",
  description: "Emberlink's alerts and their acknowledgements",
  subjects: [`${EVENT_ROOT}.*.alert`, `${EVENT_ROOT}.*.acknowledged`],
  max_age: nanos(DUPLICATE_WINDOW_MS),
  max_bytes: MAX_BYTES,
  duplicate_window: nanos(DUPLICATE_WINDOW_MS),
};

export const AUDIT_STREAM: StreamPlan = {
  name: "EMBERLINK_AUDIT",
  description: "Emberlink's audit log",
  subjects: [`${EVENT_ROOT}.*.audit`],
  max_age: nanos(365 * DAY_MS),
  max_bytes: MAX_BYTES,
  duplicate_window: nanos(DUPLICATE_WINDOW_MS),
};
