import type { Receiver } from "@emberlink/link";
import { jetstreamManager } from "@nats-io/jetstream";
import type { NatsConnection } from "@nats-io/transport-node";
import { onTestFinished } from "vitest";
import type { Broker } from "../../broker/broker.js";
import { startBroker } from "../../testing/nats-server.js";
import { type SharedEvents, type SharingOptions, shareEvents } from "../share-events.js";

export interface Sharing {
  readonly shared: SharedEvents;
  readonly broker: Broker;
  /** The broker's own. Those about a queue are the receiver's. */
  readonly warnings: string[];
  /** What `shared.alerts` has emitted, as "TYPE ID". */
  readonly emitted: string[];
}

export function share(receiver: Receiver, url: string, name: string, options: Partial<SharingOptions> = {}): Sharing {
  const { broker, warnings } = startBroker(url, name);
  const shared = shareEvents(receiver, broker, { folder: undefined, speaksFor: () => true, ...options });
  onTestFinished(() => shared.close());
  const emitted: string[] = [];
  const note = ({ type, id }: { type: string; id: string }): void => void emitted.push(`${type} ${id}`);
  shared.alerts.on("alert", note).on("acknowledged", note);
  return { shared, broker, warnings, emitted };
}

/** Returns every message of a stream, parsed. */
export async function readStream(client: NatsConnection, name: string): Promise<unknown[]> {
  const { streams } = await jetstreamManager(client);
  const { first_seq: first, messages } = (await streams.info(name)).state;
  const read = Array.from({ length: messages }, (_, index) => streams.getMessage(name, { seq: first + index }));
  return (await Promise.all(read)).map((message) => message?.json());
}
