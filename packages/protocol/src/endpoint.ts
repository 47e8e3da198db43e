export interface Address {
  readonly host: string;
  readonly port: number;
}

export function sameAddress(a: Address, b: Address): boolean {
  return a.host === b.host && a.port === b.port;
}

export interface Transmit {
  readonly to: Address;
  readonly datagram: Uint8Array;
  /** At the robot, the place in its list of the path to send on. The default is the first. */
  readonly path?: number;
  /** The hint of the pre-shared key that it belongs to. A relay takes each key's datagrams from another socket. */
  readonly keyHint?: number;
}

/**
 * Either end of the link, as a state machine with no socket, clock or timer.
 *
 * After any call that changes it, the driver drains `pollTransmit` and `pollEvent` until both are empty, then waits for
 * a datagram or for `nextDeadline`. Every `nowMs` comes from one clock that never runs backwards.
 */
export interface Endpoint<Event> {
  handleDatagram(datagram: Uint8Array, from: Address, nowMs: number): void;
  handleTimeout(nowMs: number): void;
  /** The host was suspended, so the estimate of the peer's clock is no longer valid. */
  handleSuspend(nowMs: number): void;
  pollTransmit(nowMs: number): Transmit | undefined;
  pollEvent(): Event | undefined;
  /** When to call `handleTimeout`; `Infinity` for never. */
  nextDeadline(): number;
}

/** Passes on every datagram and event that `endpoint` has ready. `onEvent` may call back into the endpoint. */
export function drain<Event>(
  endpoint: Endpoint<Event>,
  now: () => number,
  onTransmit: (transmit: Transmit) => void,
  onEvent: (event: Event) => void,
): void {
  for (;;) {
    const transmit = endpoint.pollTransmit(now());
    if (transmit) {
      onTransmit(transmit);
      continue;
    }
    const event = endpoint.pollEvent();
    if (event === undefined) return;
    onEvent(event);
  }
}
