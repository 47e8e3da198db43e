import { type EventForwarder, postAlerts } from "@emberlink/adapters/webhook";
import type { Receiver } from "@emberlink/api";
import type { RecvCommandSettings } from "@emberlink/config";
import type { Display } from "../terminal/display.js";
import { fateOfQueue, queueFolder } from "./queue-folder.js";

export interface OpenWebhook {
  readonly forwarder: EventForwarder;
  close(): Promise<void>;
}

/** Starts `--webhook`, if it is set. Call this before anything can acknowledge an alert. */
export function openWebhook(
  receiver: Receiver,
  settings: RecvCommandSettings,
  display: Display,
): OpenWebhook | undefined {
  const { webhook } = settings;
  if (!webhook) return undefined;
  const folder = queueFolder(settings, "webhook");
  const forwarder = postAlerts(receiver, webhook, { folder });
  const backlog = forwarder.waiting > 0 ? `; waiting from an earlier run: ${forwarder.waiting}` : "";
  display.log(`posting alerts to ${webhook.name}${backlog}`);
  return {
    forwarder,
    async close() {
      await forwarder.close();
      const outcome = fateOfQueue(folder, forwarder.stateError);
      if (forwarder.waiting > 0) display.log(`alerts that were not posted, and ${outcome}: ${forwarder.waiting}`);
    },
  };
}
