import type { WebhookAddress } from "@emberlink/config";
import type { Receiver } from "@emberlink/link";
import { AlertForwarder, type ForwarderOptions } from "../alert-queue/alert-forwarder.js";
import { httpDestination } from "./http-destination.js";

/** Posts each of the receiver's alerts, until the result is closed. */
export function postAlerts(receiver: Receiver, address: WebhookAddress, options: ForwarderOptions): AlertForwarder {
  return new AlertForwarder(receiver, httpDestination(address), options);
}
