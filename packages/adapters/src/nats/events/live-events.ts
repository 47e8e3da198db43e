// Which events are published without a stream, and how. They come from plain listeners: a reader of `events()` would
// visit every robot for each event.

import type { EventEmitter } from "node:events";
import {
  deferReceipt,
  type LinkEvent,
  monotonicMs,
  type Receiver,
  registryOf,
  type TelemetryEvent,
} from "@emberlink/link";
import type { DurableEvent } from "../../alert-queue/stored-event.js";
import type { Broker } from "../broker/broker.js";
import type { LivePublisher } from "./live-publisher.js";
import { RecentKeys } from "./recent-keys.js";
import { StatusThrottle } from "./status-throttle.js";

const REMEMBERED_MESSAGES = 16_384;

/** Only a reader that falls behind gets `missed_alerts`. */
type LiveType = Exclude<LinkEvent["type"], DurableEvent["type"] | "missed_alerts">;
type Listeners = { readonly [Type in LiveType]: (event: LinkEvent & { readonly type: Type }) => void };

/** Gives the receiver's events to `publisher` until `signal` aborts. */
export function publishLiveEvents(
  receiver: Receiver,
  broker: Broker,
  publisher: LivePublisher,
  speaksFor: (robot: string) => boolean,
  signal: AbortSignal,
): void {
  const throttle = new StatusThrottle();
  const messages = new RecentKeys(REMEMBERED_MESSAGES);
  const isOurs = (robot: string | null): boolean => robot === null || speaksFor(robot);
  const publish = (event: LinkEvent): void => void publisher.publishEvent(event);
  const publishIfOurs = (event: LinkEvent): void => void (isOurs(event.robot) && publish(event));
  const listeners: Listeners = {
    status(status) {
      const { robot } = status;
      if (!isOurs(robot) || !throttle.passes(status)) return;
      const statusNow = (): LinkEvent | undefined =>
        registryOf(receiver)
          .find(robot ?? undefined)
          ?.status();
      publisher.publishState(JSON.stringify([robot]), status, () => (isOurs(robot) ? statusNow() : undefined));
    },
    telemetry(sample) {
      const { robot, name } = sample;
      // A value that has waited must not follow the newer ones of the receiver that has the robot now.
      publisher.publishState(JSON.stringify([robot, name]), sample, () => (isOurs(robot) ? aged(sample) : undefined));
    },
    message(message) {
      // NATS does not say whether anything subscribes, so the message goes on waiting for a reader here.
      deferReceipt(message)(false);
      const key = `${message.id} ${message.robot}`;
      if (broker.connection && !messages.has(key) && publisher.publishEvent(message)) messages.add(key);
    },
    stop: publishIfOurs,
    release: publishIfOurs,
    backfill: publish,
    clash: publish,
    failsafe: publish,
    miss: publish,
    missed_events: publish,
    outcome: publish,
    refusal: publish,
    request: publish,
    revoked: publish,
    stall: publish,
    resumed: publish,
    never_seen: publish,
    dropout: publish,
    low_bandwidth: publish,
    backfill_dropped: publish,
  };
  for (const [type, listener] of Object.entries(listeners)) (receiver as EventEmitter).on(type, listener);
  // The messages that wait are emitted again whenever a listener is added.
  const offerWaiting = (): void => void receiver.off("message", listeners.message).on("message", listeners.message);
  broker.on("connect", offerWaiting);
  signal.addEventListener("abort", () => {
    broker.off("connect", offerWaiting);
    for (const [type, listener] of Object.entries(listeners)) (receiver as EventEmitter).off(type, listener);
  });
}

function aged(sample: TelemetryEvent): TelemetryEvent {
  const waitedMs = Math.floor(monotonicMs()) - sample.monotonicMs;
  const { ageMs, ageMaxMs } = sample;
  return {
    ...sample,
    ageMs: ageMs + waitedMs,
    ageMaxMs: ageMaxMs + waitedMs,
    monotonicMs: sample.monotonicMs + waitedMs,
  };
}
