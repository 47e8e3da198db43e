import { EventEmitter } from "node:events";
import { frameBytes } from "@emberlink/codec";
import { type Address, ReceiverEndpoint, type ReceiverEvent } from "@emberlink/protocol";
import { Clock } from "../clock.js";
import { Driver } from "../driver.js";
import { formatAddress } from "../net/address.js";
import { UdpSocket } from "../net/udp-socket.js";
import { nodeCrypto } from "../node-crypto.js";
import { parseSettings, receiverSettings } from "../settings.js";
import { Bell } from "./bell.js";
import { describePicture, describeStatus } from "./describe.js";
import { alertEvent, EventLog, telemetryEvent } from "./event-log.js";
import { Screen } from "./screen.js";
import type { LinkEvent, Picture, Receiver, ReceiverEvents, ReceiverOptions, StatusEvent } from "./types.js";

const STATUS_INTERVAL_MS = 250;
/** Each announcement copies the whole picture, so a large one is announced no faster than this: 1080p every 60 ms. */
const ANNOUNCED_BYTES_PER_MS = 50_000;

/** Starts the operator's end, and resolves once it listens. */
export async function createReceiver(options: ReceiverOptions): Promise<Receiver> {
  const { listen, key } = parseSettings(receiverSettings, options);
  const receiver = new UdpReceiver(key);
  await receiver.open(listen);
  return receiver;
}

class UdpReceiver extends EventEmitter<ReceiverEvents> implements Receiver {
  readonly #clock = new Clock();
  readonly #endpoint: ReceiverEndpoint;
  readonly #driver: Driver<ReceiverEvent>;
  readonly #screen = new Screen(
    () => this.#announcePictureSoon(),
    (warning) => this.emit("warning", warning),
  );
  readonly #log = new EventLog();
  readonly #eventBell = new Bell();
  readonly #pictureBell = new Bell();
  #socket: UdpSocket | undefined;
  #ticker: NodeJS.Timeout | undefined;
  #robot: string | undefined;
  #picturesAnnounced = 0;
  #announcing = false;
  #announcedAtMs = Number.NEGATIVE_INFINITY;
  #closed = false;

  constructor(key: Uint8Array) {
    super();
    this.#endpoint = new ReceiverEndpoint({ crypto: nodeCrypto, key }, this.#clock.now());
    this.#driver = new Driver(this.#endpoint, this.#clock, {
      // A report that cannot be sent is a report lost, and the robot says so.
      onTransmit: ({ datagram, to }) => void this.#socket?.send(datagram, to).catch(() => {}),
      onEvent: (event) => this.#handleEvent(event),
    });
  }

  get address(): string {
    return formatAddress(this.#socket!.address);
  }

  async open(listen: Address): Promise<void> {
    this.#socket = await UdpSocket.open(listen, (datagram, from) => {
      this.#driver.receive(datagram, from);
      // A robot with no camera may connect without giving rise to any event.
      this.#followRobot();
    });
    this.#ticker = setInterval(() => {
      this.#log.noteStatusDue();
      this.#eventBell.ring();
      this.emit("status", this.status());
    }, STATUS_INTERVAL_MS);
  }

  status(): StatusEvent {
    const nowMs = this.#clock.now();
    const ignored = this.#endpoint.refused.total + this.#screen.undecodable;
    return describeStatus(this.#endpoint.view(nowMs), this.#screen.composite, ignored, nowMs);
  }

  picture(): Picture | undefined {
    const nowMs = this.#clock.now();
    const view = this.#endpoint.view(nowMs);
    const { composite } = this.#screen;
    return composite?.painted && view.link !== "waiting" ? describePicture(view.robot, composite, nowMs) : undefined;
  }

  pictures({ signal }: { signal?: AbortSignal } = {}): AsyncIterableIterator<Picture> {
    let seen = 0;
    return this.#pictureBell.follow(() => {
      if (seen === this.#picturesAnnounced) return undefined;
      seen = this.#picturesAnnounced;
      return this.picture();
    }, signal);
  }

  events({ signal }: { signal?: AbortSignal } = {}): AsyncIterableIterator<LinkEvent> {
    const next = this.#log.reader(
      () => this.#clock.now(),
      () => this.status(),
    );
    return this.#eventBell.follow(next, signal);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#ticker);
    this.#driver.stop();
    this.#eventBell.close();
    this.#pictureBell.close();
    await this.#socket?.close();
  }

  /** One robot's picture must never stand under another's name. */
  #followRobot(): void {
    const view = this.#endpoint.view(this.#clock.now());
    if (view.link === "waiting" || view.robot === this.#robot) return;
    this.#robot = view.robot;
    this.#screen.clear();
  }

  #handleEvent(event: ReceiverEvent): void {
    // First, since this event may be the new robot's layout.
    this.#followRobot();
    switch (event.type) {
      case "strip":
        this.#screen.addStrip(event);
        break;
      case "piece":
        this.#screen.addPiece(event);
        break;
      case "layout":
        this.#screen.setLayout(event.description);
        break;
      case "alert":
        this.#log.addAlert(event);
        this.#eventBell.ring();
        this.emit("alert", alertEvent(event, this.#clock.now()));
        break;
      case "sample":
        this.#log.addSample(event);
        this.#eventBell.ring();
        this.emit("telemetry", telemetryEvent(event, this.#clock.now()));
        break;
      case "stranger": {
        const message = `datagrams from ${formatAddress(event.from)} match no key; if that is your robot, give both ends the same key file`;
        this.emit("warning", { code: "unknown_key", message });
      }
    }
  }

  /** Strips that arrive together make one announcement. */
  #announcePictureSoon(): void {
    if (this.#announcing) return;
    this.#announcing = true;
    const announce = (): void => {
      this.#announcing = false;
      if (this.#closed) return;
      this.#announcedAtMs = this.#clock.now();
      this.#picturesAnnounced += 1;
      this.#pictureBell.ring();
      const picture = this.listenerCount("picture") > 0 && this.picture();
      if (picture) this.emit("picture", picture);
    };
    const waitMs =
      this.#announcedAtMs + frameBytes(this.#screen.composite!.layout) / ANNOUNCED_BYTES_PER_MS - this.#clock.now();
    if (waitMs < 1) setImmediate(announce);
    else setTimeout(announce, waitMs);
  }
}
