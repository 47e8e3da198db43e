import type { WebhookAddress } from "@emberlink/config";
import type { Receiver } from "@emberlink/link";
import { EventForwarder, type ForwarderOptions } from "../alert-queue/event-forwarder.js";
import { followAlerts } from "../alert-queue/follow-alerts.js";
import { httpDestination } from "./http-destination.js";

/** Posts each of the receiver's alerts, until the result is closed. Call it before anything can acknowledge one. */
export function postAlerts(receiver: Receiver, address: WebhookAddress, options: ForwarderOptions): EventForwarder {
  const forwarder = new EventForwarder(receiver, httpDestination(address), options);
  followAlerts(receiver, (alert) => forwarder.add(alert), forwarder.closing);
  return forwarder;
}
