import type { SharingState } from "../nats/events/index.js";
import type { Instruments } from "./instruments.js";

/** Returns a function that fills the metrics for one scrape. */
export function natsMetrics(make: Instruments): (nats: SharingState) => void {
  const connected = make.gauge("emberlink_nats_connected", "1 while there is a connection to a NATS server.");
  const current = make.gauge("emberlink_nats_alerts_current", "1 while the other receivers' alerts are followed.");
  const waiting = make.gauge("emberlink_nats_waiting_events", "The events that have yet to be published.", "kind");
  const oldest = make.gauge(
    "emberlink_nats_oldest_age_seconds",
    "The age of the event that has waited longest.",
    "kind",
  );
  const published = make.counter("emberlink_nats_published_total", "Events that were published.", "kind");
  const failures = make.counter(
    "emberlink_nats_failures_total",
    "Failed attempts to put an event in a stream.",
    "kind",
  );
  const dropped = make.counter(
    "emberlink_nats_dropped_total",
    "Events that will never be published.",
    "kind",
    "reason",
  );
  const ignored = make.counter(
    "emberlink_nats_ignored_total",
    "Messages of the alerts' stream that were left out.",
    "reason",
  );
  return (nats) => {
    connected.set({}, Number(nats.connected));
    current.set({}, Number(nats.alerts.current));
    for (const [kind, queue] of Object.entries(nats.queues)) {
      const { delivered, failed, overflow, refused } = queue.counts;
      waiting.set({ kind }, queue.waiting);
      oldest.set({ kind }, queue.oldestAgeMs / 1000);
      published.inc({ kind }, delivered);
      failures.inc({ kind }, failed);
      dropped.inc({ kind, reason: "overflow" }, overflow);
      dropped.inc({ kind, reason: "refused" }, refused);
    }
    waiting.set({ kind: "live" }, nats.live.waiting);
    published.inc({ kind: "live" }, nats.live.published);
    for (const [reason, count] of Object.entries(nats.live.dropped)) dropped.inc({ kind: "live", reason }, count);
    for (const [reason, count] of Object.entries(nats.alerts.ignored)) ignored.inc({ reason }, count);
  };
}
