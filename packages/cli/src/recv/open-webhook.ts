import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { type EventForwarder, postAlerts } from "@emberlink/adapters/webhook";
import type { Receiver } from "@emberlink/api";
import type { RecvCommandSettings } from "@emberlink/config";
import { stateDirOf } from "@emberlink/link";
import type { Display } from "../terminal/display.js";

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
  const stateDir = stateDirOf(settings.stateDir);
  const forwarder = postAlerts(receiver, webhook, {
    folder: stateDir && join(stateDir, "webhook", queueName(settings)),
  });
  const backlog = forwarder.waiting > 0 ? `; waiting from an earlier run: ${forwarder.waiting}` : "";
  display.log(`posting alerts to ${webhook.name}${backlog}`);
  return {
    forwarder,
    async close() {
      await forwarder.close();
      const kept = forwarder.stateError ? `may be lost (${forwarder.stateError})` : "are kept for the next run";
      const outcome = stateDir ? kept : "are lost";
      if (forwarder.waiting > 0) display.log(`alerts that were not posted, and ${outcome}: ${forwarder.waiting}`);
    },
  };
}

/** It distinguishes receivers on one host. The URL has no part in it, so that mending the URL loses no alert. */
function queueName({ listen, key }: RecvCommandSettings): string {
  if (!listen?.port) return `key-${createHash("sha256").update(resolve(key)).digest("hex").slice(0, 16)}`;
  const everywhere = listen.host === "0.0.0.0" || listen.host === "::";
  return `port-${listen.port}${everywhere ? "" : `-${encodeURIComponent(listen.host)}`}`;
}
