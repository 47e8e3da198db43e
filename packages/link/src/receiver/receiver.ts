import { EventEmitter } from "node:events";
import { type Address, ReceiverEndpoint, type ReceiverEvent, type StreamChange } from "@emberlink/protocol";
import { Clock } from "../clock.js";
import { Driver } from "../driver.js";
import { describeAtSite, type SiteHappening } from "../exchange/describe.js";
import { SiteDesk } from "../exchange/site-desk.js";
import { readStopFile, type Stops } from "../exchange/stop-file.js";
import type {
  CommandOptions,
  MessageOptions,
  ReleaseOptions,
  RequestHandler,
  ServeOptions,
} from "../exchange/types.js";
import { formatAddress } from "../net/address.js";
import { UdpSocket } from "../net/udp-socket.js";
import { nodeCrypto } from "../node-crypto.js";
import { parseSettings, receiverSettings } from "../settings.js";
import { Bell } from "./bell.js";
import { describePicture, describeStatus } from "./describe.js";
import { alertEvent, EventLog, telemetryEvent } from "./event-log.js";
import { backfillEvent, findingEvent, readFinding } from "./findings.js";
import { Gallery } from "./gallery.js";
import { RemoteSettings } from "./remote-settings.js";
import type {
  LinkEvent,
  Picture,
  PictureChoice,
  Receiver,
  ReceiverEvents,
  ReceiverOptions,
  StatusEvent,
} from "./types.js";

const STATUS_INTERVAL_MS = 250;

/** Starts the operator's end, and resolves once it listens. */
export async function createReceiver(options: ReceiverOptions): Promise<Receiver> {
  const { listen, key, stopFile } = parseSettings(receiverSettings, options);
  const receiver = new UdpReceiver(key, stopFile, await readStopFile(stopFile));
  await receiver.open(listen);
  return receiver;
}

class UdpReceiver extends EventEmitter<ReceiverEvents> implements Receiver {
  readonly #clock = new Clock();
  readonly #endpoint: ReceiverEndpoint;
  readonly #driver: Driver<ReceiverEvent>;
  readonly #desk: SiteDesk;
  readonly #closing = new AbortController();
  readonly #gallery = new Gallery({
    now: () => this.#clock.now(),
    warn: (warning) => this.emit("warning", warning),
    announce: (stream) => this.#announcePicture(stream),
  });
  readonly #settings = new RemoteSettings({
    robot: () => this.#robot,
    post: (notice) => {
      this.#endpoint.notices.post(notice, this.#clock.now());
      this.#driver.wake();
    },
  });
  readonly #log = new EventLog();
  readonly #eventBell = new Bell();
  readonly #pictureBell = new Bell();
  #socket: UdpSocket | undefined;
  #ticker: NodeJS.Timeout | undefined;
  #robot: string | undefined;

  constructor(key: Uint8Array, stopFile: string | undefined, heldStops: Stops) {
    super();
    this.#endpoint = new ReceiverEndpoint({ crypto: nodeCrypto, key, heldStops }, this.#clock.now());
    this.#driver = new Driver(this.#endpoint, this.#clock, {
      // A report that cannot be sent is a report lost, and the robot says so.
      onTransmit: ({ datagram, to }) => void this.#socket?.send(datagram, to).catch(() => {}),
      onEvent: (event) => this.#handleEvent(event),
    });
    this.#desk = new SiteDesk({
      exchange: this.#endpoint.exchange,
      stopFile,
      closing: this.#closing.signal,
      now: () => this.#clock.now(),
      robot: () => this.#robot,
      pictureAgeMaxMsAt: (stream, atMs) => this.#gallery.ageMaxMsAt(stream ?? this.#endpoint.firstStream, atMs),
      wake: () => this.#driver.wake(),
      warn: (warning) => this.emit("warning", warning),
    });
    for (const [robot, id] of heldStops) this.#log.addHappening({ type: "stop", robot, id, confirmed: false });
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
    return describeStatus(this.#endpoint, this.#gallery, this.#clock.now());
  }

  picture({ stream = this.#endpoint.firstStream }: PictureChoice = {}): Picture | undefined {
    const composite = this.#gallery.composite(stream);
    return composite?.painted ? describePicture(this.#robot!, stream, composite, this.#clock.now()) : undefined;
  }

  pictures({ stream, signal }: PictureChoice & { signal?: AbortSignal } = {}): AsyncIterableIterator<Picture> {
    let seen: object | undefined;
    return this.#pictureBell.follow(() => {
      const edition = this.#gallery.edition(stream ?? this.#endpoint.firstStream);
      if (edition === seen) return undefined;
      seen = edition;
      return this.picture({ stream });
    }, signal);
  }

  events({ signal }: { signal?: AbortSignal } = {}): AsyncIterableIterator<LinkEvent> {
    const next = this.#log.reader(
      () => this.#clock.now(),
      () => this.status(),
    );
    return this.#eventBell.follow(next, signal);
  }

  command(robot: string, name: string, data?: unknown, options?: CommandOptions): string {
    return this.#desk.command(robot, name, data, options);
  }

  stop(robot?: string): string {
    return this.#desk.stop(robot);
  }

  release(robot: string, stop: string, options?: ReleaseOptions): string {
    return this.#desk.release(robot, stop, options);
  }

  message(robot: string, tag: string, data?: unknown, options?: MessageOptions): string {
    return this.#desk.message(robot, tag, data, options);
  }

  answer(robot: string, id: string | number, data?: unknown): boolean {
    return this.#desk.answer(robot, id, data);
  }

  serve(handler: RequestHandler, options?: ServeOptions): Promise<void> {
    return this.#desk.serve(handler, options);
  }

  set(robot: string, key: string, value: unknown): Promise<void> {
    return this.#settings.set(robot, key, value);
  }

  setStream(robot: string, name: string, change: StreamChange): Promise<void> {
    return this.#settings.setStream(robot, name, change);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    this.#endpoint.exchange.close();
    this.#driver.stop();
    this.#settings.close();
    this.#eventBell.close();
    this.#pictureBell.close();
    await Promise.all([this.#socket?.close(), this.#desk.saved]);
  }

  /** One robot's picture must never stand under another's name. */
  #followRobot(): void {
    if (this.#endpoint.robot === this.#robot) return;
    this.#robot = this.#endpoint.robot;
    this.#gallery.clear();
  }

  #handleEvent(event: ReceiverEvent): void {
    // First, since this event may be the new robot's layout.
    this.#followRobot();
    switch (event.type) {
      case "strip":
      case "slice":
      case "layout":
        this.#gallery.handleEvent(event);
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
      case "backfill":
        this.#log.addBackfill(event);
        this.#eventBell.ring();
        this.emit("backfill", backfillEvent(event, this.#clock.now()));
        break;
      case "stranger": {
        const message = `datagrams from ${formatAddress(event.from)} match no key; if that is your robot, give both ends the same key file`;
        this.emit("warning", { code: "unknown_key", message });
        break;
      }
      case "notice":
        this.#handleNotice(event);
        break;
      case "notices_dropped":
      case "misses_dropped": {
        const of = event.type === "misses_dropped" ? "miss" : "notice";
        this.#log.keep(() => ({ type: "missed_events", of, count: event.count }));
        this.#eventBell.ring();
        break;
      }
      default:
        this.#handleHappening(event);
    }
  }

  #handleNotice({ robot, value, made }: Extract<ReceiverEvent, { type: "notice" }>): void {
    this.#settings.handleNotice(value);
    const finding = readFinding(value);
    if (!finding) return;
    this.#log.keep((nowMs) => findingEvent(robot, finding, made, nowMs));
    this.#eventBell.ring();
    (this as EventEmitter).emit(finding.type, findingEvent(robot, finding, made, this.#clock.now()));
  }

  #handleHappening(happening: SiteHappening): void {
    this.#desk.handleEvent(happening);
    this.#log.addHappening(happening);
    this.#eventBell.ring();
    const event = describeAtSite(happening, this.#clock.now());
    // Each is emitted under its own type, which the compiler cannot pair with its shape.
    if (event) (this as EventEmitter).emit(event.type, event);
  }

  #announcePicture(stream: string): void {
    if (this.#closing.signal.aborted) return;
    this.#pictureBell.ring();
    const picture = this.listenerCount("picture") > 0 && this.picture({ stream });
    if (picture) this.emit("picture", picture);
  }
}
