import { destinationOf, type PlannedPath, type SenderSettings } from "@emberlink/config";
import { type Address, type RobotEndpoint, type Transmit, WarnOnce } from "@emberlink/protocol";
import { describeOtherVersion } from "../net/other-version.js";
import type { Clock } from "../runtime/clock.js";
import type { SenderHost } from "../runtime/host.js";
import { PathUplink } from "./path-uplink.js";
import type { SenderStatus } from "./types.js";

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
  readonly #peerWarnings: WarnOnce;
  /** One for each path, once it is open. */
  readonly #open: PathUplink[] = [];
  #opening: Promise<unknown> = Promise.resolve();

  constructor(paths: readonly PlannedPath[], settings: SenderSettings, host: UplinksHost) {
    this.#paths = paths;
    this.#settings = settings;
    this.#host = host;
    this.#peerWarnings = new WarnOnce(host.warn);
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
  poll({ paths, link }: SenderStatus): void {
    this.#warnOfPeer();
    for (const [id, uplink] of this.#open.entries())
      uplink.poll(paths[id]!.state !== "down", link === "up", this.#host.now());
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
        onAddresses: (addresses) => {
          endpoint.setAddresses(addresses, id);
          wake();
        },
        // If the receiver uses another version or has closed the connection, that explains the silence.
        warn: (warning) => (warning.code !== "no_answer" || !this.#warnOfPeer()) && warn(warning),
      });
    }
  }

  /** Warns once if the receiver uses another version or has closed the connection. Returns whether either holds. */
  #warnOfPeer(): boolean {
    const { otherVersion, closeReason } = this.#host.endpoint.view(this.#host.now());
    if (otherVersion !== undefined) {
      const message = describeOtherVersion("the receiver", otherVersion);
      this.#peerWarnings.report(message, { code: "other_version", message });
    }
    if (closeReason) {
      const cause = closeReason === "key_revoked" ? "has revoked this robot's key" : "has shut down";
      this.#peerWarnings.report(cause, { code: "closed", message: `the receiver ${cause}; trying to connect again` });
    }
    if (otherVersion !== undefined || closeReason) return true;
    this.#peerWarnings.clear();
    return false;
  }
}
