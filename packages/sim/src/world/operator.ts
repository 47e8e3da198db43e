import { readLayout } from "@emberlink/media";
import {
  type Address,
  type Age,
  ageOf,
  type Channel,
  ConnectionTable,
  type CryptoSuite,
  type Finding,
  type GroundEvent,
  type Key,
  type OperatorChannelEvent,
  type OperatorChannels,
  OperatorEndpoint,
  type OperatorEndpointSetup,
  type OperatorEvent,
  OperatorMavlink,
  type ReceivedUnit,
  type RobotView,
  uncertaintyOf,
} from "@emberlink/protocol";
import type { CaptureLog } from "./capture-log.js";
import type { EventScheduler } from "./event-scheduler.js";
import type { Radio } from "./radio.js";
import { SimDecoder } from "./sim-decoder.js";
import { TopicLog } from "./topic-log.js";
import { type ClockError, VirtualDriver } from "./virtual-driver.js";

type LoggedEvent =
  | OperatorChannelEvent
  | Extract<OperatorEvent | GroundEvent, { type: "clash" | "mavlink_refused" | "old_key_retired" | "old_key_refused" }>;

export interface OperatorSetup extends Pick<OperatorEndpointSetup, "heldStop" | "storedAlerts"> {
  readonly scheduler: EventScheduler;
  readonly radio: Radio;
  readonly address: Address;
  readonly clock: ClockError;
  readonly crypto: CryptoSuite;
  readonly key: Uint8Array;
  readonly captures: CaptureLog;
}

/** An alert or a sample as the operator delivered it, with the true time of delivery. */
interface Received extends Age {
  readonly id?: string;
  readonly name: string;
  readonly value: unknown;
  readonly atMs: number;
}

/** One instance of an operator in virtual time. It knows both the operator's estimates and the true values. */
export class Operator {
  readonly alerts: Received[] = [];
  readonly samples: Received[] = [];
  readonly backfill: Received[] = [];
  /** No simulated camera makes access units, but a test may offer them. They are logged, and not decoded. */
  readonly units: (ReceivedUnit & Age & { readonly atMs: number })[] = [];
  /** The bytes of video payload received, by stream. */
  readonly pixelBytes = new Map<string, number>();
  readonly unknownKeyAddresses: Address[] = [];
  /** Its events of commands, stops, requests, messages and notices, with their true times. */
  readonly events: (LoggedEvent & { readonly atMs: number })[] = [];
  /** Set it to react to those events as they occur. */
  onEvent: ((event: OperatorChannelEvent) => void) | undefined;
  readonly topics: TopicLog;
  mavlink!: OperatorMavlink;
  /** Set it to receive the frames for the ground station. */
  onMavlink: ((frame: Uint8Array) => void) | undefined;
  /** Replace it to model a disk that takes time, or fails. */
  storeAlert = (id: string): void => this.endpoint.channels.alerts.handleStored(id);
  readonly #setup: OperatorSetup;
  readonly #host: VirtualDriver<OperatorEvent, OperatorEndpoint>;
  readonly #table = new ConnectionTable((from) => this.unknownKeyAddresses.push(from));
  /** By stream. */
  readonly #pictures = new Map<string, { readonly description: string; readonly screen: SimDecoder }>();

  constructor(setup: OperatorSetup) {
    const { scheduler, radio, address } = setup;
    this.#setup = setup;
    this.topics = new TopicLog(scheduler, () =>
      this.act(({ channels }) => channels.topics.inbox.updateSubscriptions()),
    );
    const createMavlink = (channels: OperatorChannels): Channel => {
      this.mavlink = new OperatorMavlink(channels, (event) => this.#handleEvent(event));
      return this.mavlink;
    };
    this.#host = new VirtualDriver({
      scheduler,
      clock: setup.clock,
      create: (nowMs) =>
        new OperatorEndpoint({ ...setup, topicsHost: this.topics, extensions: [createMavlink] }, nowMs),
      onTransmit: ({ to, datagram }) => radio.send({ direction: "down", from: address, to, bytes: datagram }),
      onEvent: (event: OperatorEvent) => this.#handleEvent(event),
    });
    // The table only detects unknown keys here. The one endpoint gets every datagram, and so counts every refusal.
    this.#table.add(() => this);
    radio.listen(address, (bytes, from) => {
      this.#table.route(bytes, from, this.#host.nowMs);
      this.#host.deliver(bytes, from);
    });
  }

  get endpoint(): OperatorEndpoint {
    return this.#host.endpoint;
  }

  get view(): RobotView {
    return this.endpoint.view(this.#host.nowMs);
  }

  get screen(): SimDecoder | undefined {
    return this.screenOf(this.endpoint.firstStream);
  }

  screenOf(stream: string): SimDecoder | undefined {
    return this.#pictures.get(stream)?.screen;
  }

  /** The monitor's findings, each dated on the operator's own clock. */
  get findings(): (Finding & { readonly atMs: number; readonly uncertaintyMs: number })[] {
    return this.events
      .filter((event) => event.type === "notice")
      .map(({ value, made }) => ({ ...(value as Finding), atMs: made.atMs, uncertaintyMs: uncertaintyOf(made) }));
  }

  /** The picture age that the operator would show. */
  get pictureAge(): Age | undefined {
    const captured = this.screen?.ages.oldest();
    return captured && ageOf(captured, this.#host.nowMs);
  }

  /** `Infinity` until every part has arrived. */
  get truePictureAgeMs(): number {
    return this.#setup.scheduler.nowMs - (this.screen?.oldestMs ?? Number.NEGATIVE_INFINITY);
  }

  /** Calls into the endpoint, with the time on the operator's own clock. */
  act<Result>(action: (endpoint: OperatorEndpoint, nowMs: number) => Result): Result {
    return this.#host.act(action);
  }

  setKey(key: Key): void {
    this.act((endpoint, nowMs) => endpoint.setKey(key, false, nowMs));
    this.#table.update(this);
  }

  kill(): void {
    this.#host.kill();
  }

  #handleEvent(event: OperatorEvent | GroundEvent): void {
    if (event.type === "strip" || event.type === "slice")
      this.pixelBytes.set(event.stream, (this.pixelBytes.get(event.stream) ?? 0) + event.payload.length);
    switch (event.type) {
      case "alert":
      case "sample":
      case "backfill": {
        const received = { ...event, ...ageOf(event.made, this.#host.nowMs), atMs: this.#setup.scheduler.nowMs };
        ({ alert: this.alerts, sample: this.samples, backfill: this.backfill })[event.type].push(received);
        if (event.type === "alert") this.storeAlert(event.id);
        break;
      }
      case "layout": {
        const description = event.description.join();
        const shown = this.#pictures.get(event.stream);
        const layout = readLayout(event.description)!;
        if (description === shown?.description) shown.screen.forgetReferences();
        else if (layout.codec !== "h264")
          this.#pictures.set(event.stream, { description, screen: new SimDecoder(layout) });
        break;
      }
      case "strip":
        this.screenOf(event.stream)!.addStrip(event, this.#setup.captures.capturedAtMs(event.payload));
        break;
      case "slice":
        this.screenOf(event.stream)!.addSlice(event, this.#setup.captures.capturedAtMs(event.payload));
        break;
      case "unit":
        this.units.push({ ...event, ...ageOf(event.captured, this.#host.nowMs), atMs: this.#setup.scheduler.nowMs });
        break;
      case "topic":
      case "advertised":
        this.topics.note(event, this.#host.nowMs);
        break;
      case "mavlink":
        this.onMavlink?.(event.frame);
        break;
      case "deferred":
        event.deliver();
        break;
      case "other_version":
        break;
      case "clash":
      case "mavlink_refused":
      case "old_key_retired":
      case "old_key_refused":
        this.events.push({ atMs: this.#setup.scheduler.nowMs, ...event });
        break;
      default:
        this.events.push({ atMs: this.#setup.scheduler.nowMs, ...event });
        this.onEvent?.(event);
    }
  }
}
