// What the server sends, as specified at github.com/foxglove/ws-protocol.

/** The second is the name that Foxglove's SDK gives to the same messages. */
export const SUBPROTOCOLS = ["foxglove.websocket.v1", "foxglove.sdk.v1"] as const;

const MESSAGE_DATA = 1;
const WARNING = 1;

export interface ChannelDescription {
  readonly topic: string;
  readonly encoding: string;
  readonly schemaName: string;
  readonly schemaEncoding?: string | undefined;
  readonly schema: string;
}

/** With no capabilities, a viewer offers no way to publish, to call a service or to set a parameter. */
export function serverInfo(sessionId: string): string {
  return JSON.stringify({ op: "serverInfo", name: "Emberlink", capabilities: [], sessionId });
}

export function advertise(channels: readonly (ChannelDescription & { readonly id: number })[]): string {
  return JSON.stringify({ op: "advertise", channels });
}

export function unadvertise(channelIds: readonly number[]): string {
  return JSON.stringify({ op: "unadvertise", channelIds });
}

export function warningStatus(message: string): string {
  return JSON.stringify({ op: "status", level: WARNING, message });
}

/** Returns the bytes that go before a message's own. */
export function messageHeader(subscriptionId: number, timeNs: bigint): Uint8Array {
  const header = Buffer.alloc(1 + 4 + 8, MESSAGE_DATA);
  header.writeUInt32LE(subscriptionId, 1);
  header.writeBigUInt64LE(timeNs, 5);
  return header;
}
