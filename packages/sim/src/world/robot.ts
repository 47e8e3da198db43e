import { stripLayout } from "@emberlink/media";
import {
  type Address,
  type Channel,
  DEFAULT_STREAM,
  type RobotChannelEvent,
  type RobotChannels,
  RobotEndpoint,
  type RobotEndpointSetup,
  type RobotEndpointView,
  type RobotEvent,
  RobotMavlink,
  type RobotMavlinkOptions,
  type Rules,
  type TopicRules,
} from "@emberlink/protocol";
import type { Camera } from "./camera.js";
import type { CaptureLog } from "./capture-log.js";
import type { EventScheduler } from "./event-scheduler.js";
import { addressOnRadio, type Radio } from "./radio.js";
import { TopicLog } from "./topic-log.js";
import { type ClockError, VirtualDriver } from "./virtual-driver.js";

interface Capture {
  readonly index: number;
  readonly capturedAtMs: number;
}

export interface RobotSetup extends RobotEndpointSetup {
  readonly scheduler: EventScheduler;
  readonly radio: Radio;
  readonly address: Address;
  /** One address for each receiver. */
  readonly receivers: readonly Address[];
  readonly clock: ClockError;
  readonly camera: Camera | undefined;
  /** Further cameras, by stream. */
  readonly cameras?: Readonly<Record<string, Camera>>;
  readonly captures: CaptureLog;
  readonly rules?: Rules;
  /** Whether the robot has the MAVLink channel. */
  readonly mavlink?: boolean;
  readonly mavlinkStop?: RobotMavlinkOptions["onStop"];
}

/** One instance of a robot, with its cameras, in virtual time. */
export class Robot {
  /** The ids of the alerts that were acknowledged, in that order. */
  readonly delivered: string[] = [];
  /** Its events of commands, stops, requests, messages, notices and moves, with their true times. */
  readonly events: ((RobotChannelEvent | Extract<RobotEvent<Capture>, { type: "moved" }>) & {
    readonly atMs: number;
  })[] = [];
  readonly topics: TopicLog;
  mavlink: RobotMavlink | undefined;
  /** Set it to receive the frames for the autopilot. */
  onMavlink: ((frame: Uint8Array) => void) | undefined;
  /** While set, the camera delivers nothing. */
  cameraPaused = false;
  readonly #setup: RobotSetup;
  readonly #host: VirtualDriver<RobotEvent<Capture>, RobotEndpoint<Capture>>;
  readonly #cameras = new Map<string, { readonly camera: Camera; stop(): void }>();
  readonly #pathIds: readonly number[];
  #address: Address;
  #stopListening: (() => void)[] = [];

  constructor(setup: RobotSetup) {
    const { scheduler, radio, camera } = setup;
    this.#setup = setup;
    this.#address = setup.address;
    this.topics = new TopicLog(scheduler, () =>
      this.act(({ channels }) => channels.topics.inbox.updateSubscriptions()),
    );
    const paths = setup.paths ?? radio.paths;
    this.#pathIds = [...(paths ?? [undefined]).keys()];
    const createMavlink = (channels: RobotChannels): Channel => {
      const onStop = setup.mavlinkStop ?? "hold";
      this.mavlink = new RobotMavlink(channels, { onStop, onFrame: ({ frame }) => this.onMavlink?.(frame) });
      return this.mavlink;
    };
    this.#host = new VirtualDriver({
      scheduler,
      clock: setup.clock,
      create: (nowMs) =>
        new RobotEndpoint<Capture>(
          {
            ...setup,
            paths,
            receiverCount: setup.receivers.length,
            topicsHost: this.topics,
            extensions: setup.mavlink ? [createMavlink] : [],
          },
          nowMs,
        ),
      onTransmit: ({ to, datagram, path = 0 }) =>
        radio.send({ direction: "up", from: addressOnRadio(this.#address, path), to, bytes: datagram }),
      onEvent: (event: RobotEvent<Capture>) => this.#handleEvent(event),
    });
    this.moveTo(setup.address);
    for (const path of this.#pathIds)
      for (const [receiver, address] of setup.receivers.entries())
        this.act((endpoint) => endpoint.setAddresses([address], path, receiver));
    this.act((endpoint, nowMs) => setup.rules && endpoint.channels.configure(setup.rules, nowMs));
    if (camera) this.startCamera(DEFAULT_STREAM, camera);
    for (const [stream, each] of Object.entries(setup.cameras ?? {})) this.startCamera(stream, each);
  }

  get endpoint(): RobotEndpoint<Capture> {
    return this.#host.endpoint;
  }

  get view(): RobotEndpointView {
    return this.endpoint.view(this.#host.nowMs);
  }

  /** Calls into the endpoint, with the time on the robot's own clock. */
  act<Result>(action: (endpoint: RobotEndpoint<Capture>, nowMs: number) => Result): Result {
    return this.#host.act(action);
  }

  startCamera(stream: string, camera: Camera): void {
    const { scheduler } = this.#setup;
    const layout = stripLayout(camera.layout);
    const stop = scheduler.every(1000 / camera.fps, () => {
      const capture = { index: Math.round((scheduler.nowMs * camera.fps) / 1000), capturedAtMs: scheduler.nowMs };
      if (!this.cameraPaused)
        this.act((endpoint, nowMs) =>
          endpoint.channels.video.offer(stream, capture, layout, nowMs, nowMs, camera.headerOf?.(capture.index)),
        );
    });
    this.#cameras.set(stream, { camera, stop });
  }

  stopCamera(stream: string): void {
    this.#cameras.get(stream)?.stop();
  }

  configureTopics(rules: TopicRules): void {
    this.act((endpoint, nowMs) => endpoint.configureTopics(rules, nowMs));
  }

  raiseAlert(name: string, data: unknown = null): string {
    return this.act((endpoint, nowMs) => endpoint.channels.alerts.raise(name, JSON.stringify(data), nowMs, nowMs));
  }

  publish(name: string, value: unknown): void {
    this.act((endpoint, nowMs) =>
      endpoint.channels.publish({ name, json: JSON.stringify(value), madeAtMs: nowMs }, nowMs),
    );
  }

  /** Changes its address, as a modem or a NAT may. Nothing reaches the old one. */
  moveTo(address: Address): void {
    for (const stop of this.#stopListening) stop();
    this.#address = address;
    this.#stopListening = this.#pathIds.map((path) =>
      this.#setup.radio.listen(addressOnRadio(address, path), (bytes, from) => this.#host.deliver(bytes, from)),
    );
  }

  kill(): void {
    for (const { stop } of this.#cameras.values()) stop();
    this.#host.kill();
  }

  #handleEvent(event: RobotEvent<Capture>): void {
    if (event.type === "delivered") this.delivered.push(event.id);
    else if (event.type === "deferred") event.deliver();
    else if (event.type === "encode") this.#encode(event);
    else if (event.type === "topic" || event.type === "advertised") this.topics.note(event, this.#host.nowMs);
    else this.events.push({ atMs: this.#setup.scheduler.nowMs, ...event });
  }

  #encode(request: Extract<RobotEvent<Capture>, { type: "encode" }>): void {
    const encoded = this.#cameras.get(request.stream)!.camera.encode(request.frame.index, request);
    for (const payload of encoded.payloads) this.#setup.captures.note(payload, request.frame.capturedAtMs);
    this.endpoint.channels.video.finishEncode(request.stream, encoded, this.#host.nowMs);
  }
}
