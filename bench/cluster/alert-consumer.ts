// An ordinary JetStream consumer that times each alert, and later acknowledges it as an operator would.

import type { AlertEvent } from "@emberlink/api";
import { jetstream } from "@nats-io/jetstream";
import type { NatsConnection } from "@nats-io/transport-node";
import { clockMs } from "../clock.js";
import type { Teardown } from "../teardown.js";
import { whenReady } from "./brokers.js";

export const ACKNOWLEDGE_AFTER_MS = 10_000;
const REQUEST_TIMEOUT_MS = 5000;

export interface ConsumedAlert {
  readonly raisedAtMs: number;
  readonly latencyMs: number;
  /** The part of that until the receiver published it. */
  readonly publishedMs: number;
  /** How many of the stream's messages have it. */
  copies: number;
}

export interface Consumed {
  /** By id. */
  readonly alerts: Map<string, ConsumedAlert>;
  /** How many acknowledgements were refused or not answered. */
  failedAcknowledgements: number;
}

/** The result fills as alerts come. */
export async function consumeAlerts(client: NatsConnection, teardown: Teardown): Promise<Consumed> {
  const consumed: Consumed = { alerts: new Map(), failedAcknowledgements: 0 };
  const acknowledge = async (robot: string, id: string): Promise<void> => {
    const reply = await client
      .request(`emberlink-request.${robot}.acknowledge`, JSON.stringify({ id }), { timeout: REQUEST_TIMEOUT_MS })
      .catch(() => undefined);
    if (reply?.json<{ type: string }>().type !== "applied") consumed.failedAcknowledgements += 1;
  };
  const consumer = await whenReady("the stream of alerts", async () => {
    const ordered = await jetstream(client).consumers.get("EMBERLINK_ALERTS", { filter_subjects: "emberlink.*.alert" });
    await ordered.info();
    return ordered;
  });
  const messages = await consumer.consume({
    callback(message) {
      const atMs = clockMs();
      const { robot, id, data, monotonicMs } = message.json<AlertEvent & { data: { raisedAtMs: number } }>();
      const { raisedAtMs } = data;
      const known = consumed.alerts.get(id);
      if (known) {
        known.copies += 1;
        return;
      }
      consumed.alerts.set(id, {
        raisedAtMs,
        latencyMs: atMs - raisedAtMs,
        publishedMs: monotonicMs - raisedAtMs,
        copies: 1,
      });
      setTimeout(() => void acknowledge(robot, id), ACKNOWLEDGE_AFTER_MS).unref();
    },
  });
  teardown.defer(() => messages.stop());
  return consumed;
}
