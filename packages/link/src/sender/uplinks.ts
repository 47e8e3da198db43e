import { destinationOf, formatAddress, type PlannedPath, type SenderSettings } from "@emberlink/config";
import {
  type Address,
  type CloseReason,
  type RobotEndpoint,
  type RobotEndpointView,
  type RobotEvent,
  type Transmit,
  WarnOnce,
} from "@emberlink/protocol";
import { describeOtherVersion } from "../net/other-version.js";
import type { Clock } from "../runtime/clock.js";
import type { SenderHost } from "../runtime/host.js";
import { PathUplink } from "./path-uplink.js";

export interface UplinksHost extends SenderHost {
  readonly clock: Clock;
  readonly endpoint: Pick<RobotEndpoint<unknown>, "setAddresses" | "view">;
  onDatagram(datagram: Uint8Array, from: Address): void;
}

/** The uplinks of all of a sender's paths, and its warnings of why the receiver does not answer. */
export class Uplinks {
  readonly #paths: readonly PlannedPath[];
  readonly #settings: SenderSettings;
  readonly #host: UplinksHost;
  /** One for each receiver. */
  readonly #peerWarnings: readonly WarnOnce[];
  /** One for each path, once it is open. */
  readonly #open: PathUplink[] = [];
  #opening: Promise<unknown> = Promise.resolve();

  constructor(paths: readonly PlannedPath[], settings: SenderSettings, host: UplinksHost) {
    this.#paths = paths;
    this.#settings = settings;
    this.#host = host;
    this.#peerWarnings = Array.from({ length: settings.to?.length ?? 1 }, () => new WarnOnce(host.warn));
  }

  open(key: Uint8Array): Promise<void> {
    const opened = this.#openAll(key);
    this.#opening = opened.catch(() => {});
    return opened;
  }

  /** A relay registers the robot by its key. */
  setKey(key: Uint8Array): void {
    for (const uplink of this.#open) uplink.setKey(key);
  }

  send(transmit: Transmit): void {
    this.#open[transmit.path!]?.send(transmit);
  }

  /** Call this a few times a second. */
  poll(): void {
    const view = this.#view;
    const receiver = view.link === "up" ? view.receiver : undefined;
    this.#warnOfPeers(view);
    for (const [id, uplink] of this.#open.entries())
      uplink.poll(view.paths[id]!.state !== "down", receiver, this.#host.now());
  }

  warnOfMove({ from, to, closeReason }: Extract<RobotEvent<unknown>, { type: "moved" }>): void {
    const message = `moved to the receiver at ${this.#addressOf(to)}, because ${this.#addressOf(from)} ${causeOf(closeReason)}`;
    this.#host.warn({ code: "moved", message });
  }

  async close(): Promise<void> {
    await this.#opening;
    await Promise.all(this.#open.splice(0).map((uplink) => uplink.close()));
  }

  async #openAll(key: Uint8Array): Promise<void> {
    const { clock, endpoint, onDatagram, wake, warn } = this.#host;
    for (const [id, path] of this.#paths.entries()) {
      this.#open[id] = await PathUplink.open(path, {
        ...destinationOf(path, this.#settings),
        key,
        clock,
        bonded: this.#paths.length > 1,
        onDatagram,
        onAddresses: (addresses, receiver) => {
          endpoint.setAddresses(addresses, id, receiver);
          wake();
        },
        // If every receiver uses another version or has closed the connection, that explains the silence.
        warn: (warning) => (warning.code !== "no_answer" || !this.#warnOfPeers(this.#view)) && warn(warning),
      });
    }
  }

  /**
   * Warns once of each receiver that uses another version or has closed the connection. Returns whether that holds for all
   * of them.
   */
  #warnOfPeers({ receiver: current, otherVersions, closeReason }: RobotEndpointView): boolean {
    const explained = otherVersions.map((otherVersion, receiver) => {
      const warnings = this.#peerWarnings[receiver]!;
      const address = otherVersions.length > 1 ? this.#addressOf(receiver) : undefined;
      const closed = receiver === current && closeReason;
      if (otherVersion !== undefined) {
        const message = describeOtherVersion("the receiver", otherVersion, address);
        warnings.report(message, { code: "other_version", message });
      }
      if (closed) {
        const message = `the receiver ${address ? `at ${address} ` : ""}${causeOf(closed)}; trying to connect again`;
        warnings.report(message, { code: "closed", message });
      }
      if (otherVersion !== undefined || closed) return true;
      warnings.clear();
      return false;
    });
    return explained.every(Boolean);
  }

  #addressOf(receiver: number): string {
    return formatAddress(this.#settings.to![receiver]!);
  }

  get #view(): RobotEndpointView {
    return this.#host.endpoint.view(this.#host.now());
  }
}

function causeOf(closeReason: CloseReason | undefined): string {
  if (!closeReason) return "has stopped answering";
  return closeReason === "key_revoked" ? "has revoked this robot's key" : "has shut down";
}
