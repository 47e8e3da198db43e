import { HandshakeInitiator } from "../connection/handshake-initiator.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import { type Address, sameAddress } from "../endpoint.js";
import type { Ladder } from "../path/ladder.js";
import { MtuDiscovery } from "../path/mtu-discovery.js";
import type { TrafficClass } from "../path/pacer.js";
import type { PathSettings, PathView } from "../path/path-status.js";
import type { Destination, Destinations } from "../path/peer-address.js";
import { RateController } from "../path/rate-controller.js";

export interface RouteSetup {
  readonly crypto: CryptoSuite;
  readonly key: Uint8Array;
  features(): number;
  readonly ladder: Ladder;
  readonly pinnedRung: number | undefined;
  readonly maxDatagramBytes: number;
  readonly receiverCount: number;
}

/**
 * The part of one of the robot's paths that outlives connections: where the operator is, and what has been measured,
 * since the last rate and MTU are the best guess at the next.
 */
export class Route implements Destinations {
  readonly settings: PathSettings;
  /** One for each receiver, in the order of the list. */
  readonly initiators: readonly HandshakeInitiator[];
  readonly controller: RateController;
  readonly mtu: MtuDiscovery;
  /** These two count IP and UDP headers too. */
  sentBytes = 0;
  receivedBytes = 0;
  /** While this is set, heartbeats try each of the operator's addresses in turn. */
  searching = true;
  #receiver = 0;
  #address: Address | undefined;
  #turn = 0;

  constructor(settings: PathSettings, setup: RouteSetup) {
    const { crypto, key, features, ladder, pinnedRung, maxDatagramBytes, receiverCount } = setup;
    this.settings = settings;
    this.initiators = Array.from({ length: receiverCount }, () => new HandshakeInitiator(crypto, key, features));
    this.controller = new RateController({ ladder, pinnedRung, maxKbps: settings.maxKbps });
    this.mtu = new MtuDiscovery(maxDatagramBytes);
  }

  get validated(): boolean {
    return this.#address !== undefined;
  }

  view(state: PathView["state"]): PathView {
    const { settings, controller, mtu, sentBytes, receivedBytes } = this;
    const { name, backup, maxKbps } = settings;
    const { rung, roundTripMs, queueDelayMs, loss } = controller;
    const { maxDatagramBytes } = mtu;
    return {
      name,
      backup,
      maxKbps,
      state,
      rung,
      roundTripMs,
      queueDelayMs,
      loss,
      maxDatagramBytes,
      sentBytes,
      receivedBytes,
    };
  }

  /** The address in use stays in use while it works, unless there are no addresses at all. */
  setAddresses(addresses: readonly Address[], receiver: number): void {
    this.initiators[receiver]!.addresses = addresses;
    if (receiver !== this.#receiver) return;
    if (addresses.length === 0) this.#address = undefined;
    else this.#address ??= addresses[0];
  }

  /** Sends the packets of connections to this receiver from now on. */
  moveTo(receiver: number): void {
    this.#receiver = receiver;
    this.#address = this.#addresses[0];
  }

  /** The operator has responded at this address. */
  confirm(address: Address): void {
    if (this.#addresses.length > 0) this.#address = address;
  }

  list(trafficClass: TrafficClass): Destination[] {
    const addresses = this.#addresses;
    const known = this.#address;
    if (!known) return [];
    if (!this.searching || trafficClass !== "control") return [{ address: known }];
    const address = addresses[this.#turn++ % addresses.length]!;
    const tried = { address, onAck: (arrived: boolean) => arrived && this.confirm(address) };
    return sameAddress(address, known) ? [tried] : [{ address: known }, tried];
  }

  get #addresses(): readonly Address[] {
    return this.initiators[this.#receiver]!.addresses;
  }
}
