import type { EventForwarder } from "../alert-queue/event-forwarder.js";
import type { Instruments } from "./instruments.js";

/** Returns a function that fills the metrics for one scrape. */
export function webhookMetrics(make: Instruments): (webhook: EventForwarder) => void {
  const up = make.gauge("emberlink_webhook_up", "0 from a failed post until the webhook works again.");
  const waiting = make.gauge("emberlink_webhook_waiting_alerts", "The alerts that have yet to be posted.");
  const oldest = make.gauge("emberlink_webhook_oldest_age_seconds", "The age of the alert that has waited longest.");
  const posts = make.counter("emberlink_webhook_posts_total", "Attempts to post an alert.", "result");
  const dropped = make.counter("emberlink_webhook_dropped_total", "Alerts that will never be posted.", "reason");
  return (webhook) => {
    const { delivered, failed, overflow, refused } = webhook.counts;
    up.set({}, Number(!webhook.failing));
    waiting.set({}, webhook.waiting);
    oldest.set({}, webhook.oldestAgeMs / 1000);
    posts.inc({ result: "delivered" }, delivered);
    posts.inc({ result: "failed" }, failed);
    dropped.inc({ reason: "overflow" }, overflow);
    dropped.inc({ reason: "refused" }, refused);
  };
}
