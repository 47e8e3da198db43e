import { type SchemaName, schemaOf } from "../../mcap/channels/schemas.js";
import type { ChannelDescription } from "../protocol/server-messages.js";

/** One client's subscription, as its channel sees it. */
export interface Subscriber {
  /** The same object for all subscriptions of one client. */
  readonly client: object;
  /** Aborts when the subscription ends. */
  readonly signal: AbortSignal;
  /** Says that there is something to take. */
  wake(): void;
  warn(message: string): void;
}

/** Returns the messages that a subscriber has yet to get, as of now. It is called when the client has read all else. */
export type Take = () => Uint8Array[] | Promise<Uint8Array[]>;

export interface Channel {
  readonly description: ChannelDescription;
  /** Its messages may be large, so they go after the others and take turns. */
  readonly bulk: boolean;
  subscribe(subscriber: Subscriber): Take;
}

/** There are a few dozen names, and a fleet has thousands of channels. */
const schemaTexts = new Map<SchemaName, string>();

export function describeJson(topic: string, schemaName: SchemaName): ChannelDescription {
  if (!schemaTexts.has(schemaName)) schemaTexts.set(schemaName, JSON.stringify(schemaOf(schemaName)));
  return { topic, encoding: "json", schemaName, schemaEncoding: "jsonschema", schema: schemaTexts.get(schemaName)! };
}

/** Keeps `subscriber` in `subscribers` until its subscription ends. */
export function enlist(subscribers: Set<Subscriber>, subscriber: Subscriber): void {
  subscribers.add(subscriber);
  subscriber.signal.addEventListener("abort", () => subscribers.delete(subscriber));
}
