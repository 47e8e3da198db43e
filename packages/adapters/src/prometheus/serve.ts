// Neither prom-client nor an HTTP server is loaded until one of these is called.

import type { Receiver, Sender } from "@emberlink/link";
import type { Address } from "@emberlink/protocol";
import type { EventForwarder } from "../alert-queue/event-forwarder.js";
import type { SharingState } from "../nats/events/index.js";
import type { MetricsServer } from "./server.js";

export async function serveReceiverMetrics(
  local: Address,
  receiver: Receiver,
  recording?: { readonly running: boolean },
  webhook?: EventForwarder,
  nats?: SharingState,
): Promise<MetricsServer> {
  const { receiverMetrics } = await import("./receiver-metrics.js");
  return (await import("./server.js")).serveScrapes(local, receiverMetrics(receiver, recording, webhook, nats));
}

export async function serveSenderMetrics(local: Address, sender: Sender): Promise<MetricsServer> {
  const { senderMetrics } = await import("./sender-metrics.js");
  return (await import("./server.js")).serveScrapes(local, senderMetrics(sender));
}
