import { type Control, formatAddress, readDeclaredControls } from "@emberlink/config";
import { frameBytes, pictureStatus, StreamDecoders } from "@emberlink/media";
import type {
  Address,
  CloseReason,
  Key,
  OperatorChannels,
  OperatorEvent,
  ReceivedUnit,
  TopicEvent,
  TopicLimits,
  Transmit,
} from "@emberlink/protocol";
import { ANY_ROBOT, OperatorEndpoint, TokenBucket, UNKNOWN_KEY_ACTIVE_MS, WarnOnce } from "@emberlink/protocol";
import { describeAge, describePath } from "../events/describe.js";
import { describeOtherVersion } from "../net/other-version.js";
import { type Clock, monotonicMs } from "../runtime/clock.js";
import { Driver } from "../runtime/driver.js";
import type { Host } from "../runtime/host.js";
import { nodeCrypto } from "../runtime/node-crypto.js";
import type { TurnLimiter } from "../runtime/turn-limiter.js";
import type { OperatorStorage } from "../state/operator-storage.js";
import type { TopicPeer } from "../topics/topic-subscribers.js";
import { zlibCompression } from "../topics/zlib-compression.js";
import type { ReceiverAdapter } from "./adapter.js";
import { type ChannelEvent, describeBackfill, describeFinding, describeSample } from "./describe.js";
import type { ControlsEvent, EncodedEvent, LinkEvent, Picture, StatusEvent } from "./events.js";
import { readFinding } from "./findings.js";
import { AlertLog } from "./log/alert-log.js";
import type { LogEntry } from "./log/bounded-log.js";
import type { ChangeJournal } from "./log/change-journal.js";
import { EventLog } from "./log/event-log.js";
import { RemoteSettings } from "./remote-settings.js";
import type { SessionKey } from "./session-key.js";

/** The share of the receiver's time that one of several robots may take. Beyond it, its datagrams are dropped. */
const MAX_TIME_SHARE = 0.5;
const TIME_BURST_MS = 250;
/** No datagram takes longer than this. Any excess is a pause of the process, and is not charged to the robot. */
const MAX_CHARGE_MS = 50;
/** A robot that has been within its share for this long draws a new warning if it exceeds it again. */
const NOISY_CLEAR_MS = 60_000;
/** How much each robot's messages may take up while they wait for a reader. */
const HOLD_LIMITS = { count: 4096, bytes: 8 << 20 } as const;

/** The services that a receiver offers to all of its sessions. */
export interface SessionHost extends Host {
  readonly clock: Clock;
  readonly adapters: readonly ReceiverAdapter[];
  /** The sessions whose logs have changed. */
  readonly journal: ChangeJournal<RobotSession>;
  /** It runs the timers of a fleet. */
  readonly timers: TurnLimiter;
  /** Returns the parts of a status that are the same for every robot. */
  sharedStatus(): { stateError: string | undefined; unknownKeyFrom: string | undefined; unclaimed: number };
  transmit(transmit: Transmit): void;
  /** Wakes the readers of the logs, and emits `event` if there is one. */
  emit(event: LinkEvent | undefined): void;
  onChannelEvent(event: ChannelEvent): void;
  onPicture(session: RobotSession, stream: string): void;
  onControls(event: ControlsEvent): void;
  onEncoded(event: EncodedEvent): void;
  onTopicEvent(event: TopicEvent & { readonly robot: string }): void;
  demandFor(topic: string, robot: string | undefined): TopicLimits | undefined;
}

export interface RobotSessionSetup {
  readonly key: SessionKey;
  /** It is `undefined` if the robot may name itself. */
  readonly name: string | undefined;
  readonly slot: number;
  /** The name that the stop in the key's state was given with, if that is known. */
  readonly stopLabel?: string | undefined;
}

/** A receiver's state for one robot. It has its own timer, buffers and limits, so no robot can use up another's. */
export class RobotSession {
  readonly endpoint: OperatorEndpoint;
  readonly alerts: AlertLog;
  readonly log: EventLog;
  readonly decoders: StreamDecoders;
  readonly settings: RemoteSettings;
  /** The connected robot's controls, by command name. */
  controls: ReadonlyMap<string, Control> = new Map();
  readonly #name: string | undefined;
  readonly #host: SessionHost;
  readonly #driver: Driver<OperatorEvent>;
  readonly #timeBudget: TokenBucket;
  readonly #warnings: WarnOnce;
  #key: SessionKey;
  #shownRobot: string | undefined;
  #shownInstance: string | undefined;
  /** The last reported state of a clash. It is still true when the takeover that ends the clash is first seen. */
  #clash = false;
  #otherVersion: { readonly version: number; readonly heardAtMs: number } | undefined;
  #shed = 0;

  constructor({ key, name, slot, stopLabel }: RobotSessionSetup, host: SessionHost) {
    const { now } = host;
    this.#key = key;
    this.#name = name;
    this.#host = host;
    this.#timeBudget = new TokenBucket(MAX_TIME_SHARE, TIME_BURST_MS, now());
    this.#warnings = new WarnOnce(host.warn, NOISY_CLEAR_MS);
    const { state } = key;
    const { id } = state.stop;
    const heldStop = id === undefined ? undefined : { id, robot: name ?? state.robot ?? stopLabel ?? ANY_ROBOT };
    const restored = {
      heldStop,
      storedAlerts: state.alerts.ids,
      knownRobot: state.robot,
      oldKeyRetired: key.oldRetired,
    };
    const extensions = host.adapters.map(
      (adapter) => (channels: OperatorChannels) => adapter.createChannel(channels, this),
    );
    const topicsHost = {
      compression: zlibCompression(() => this.wake()),
      demandFor: (topic: string) => host.demandFor(topic, this.endpoint.robot),
    };
    this.endpoint = new OperatorEndpoint(
      { crypto: nodeCrypto, key: key.key, name, slot, extensions, topicsHost, ...restored },
      now(),
    );
    const confirm = (alert: string): void => {
      this.endpoint.channels.alerts.handleStored(alert);
      this.wake();
    };
    this.alerts = new AlertLog(state.alerts, confirm, now());
    this.log = new EventLog(
      () => this.robot!,
      this.alerts,
      () => host.journal.add(this),
    );
    this.endpoint.channels.requests.claimId = (request) => this.#key.claimRequestId(request);
    this.endpoint.channels.messages.inbox.holdUntilRead(HOLD_LIMITS, () => this.wake());
    this.#driver = new Driver(this.endpoint, host.clock, {
      onTransmit: host.transmit,
      onEvent: (event) => this.#handleEvent(event),
      ...(name !== undefined && { runTimer: (task) => host.timers.run(task) }),
    });
    this.decoders = new StreamDecoders({
      now,
      warn: ({ code, message }) => host.warn({ code, robot: this.robot, message: `${this.robot}: ${message}` }),
      announce: (stream) => host.onPicture(this, stream),
    });
    this.settings = new RemoteSettings({
      robot: () => this.endpoint.robot,
      send: (notice) => {
        this.endpoint.channels.reliable.notices.send(notice, now());
        this.wake();
      },
    });
  }

  get key(): Key {
    return this.#key.key;
  }

  get state(): OperatorStorage {
    return this.#key.state;
  }

  /**
   * The robot's name. It is `undefined` until the robot connects, or until one known from an earlier run is overdue.
   */
  get robot(): string | undefined {
    const robot = this.#name ?? this.endpoint.robot;
    if (robot !== undefined) return robot;
    const view = this.endpoint.view(this.#host.now());
    return view.link === "lost" ? view.robot : undefined;
  }

  /** It is `undefined` until the robot has connected. */
  get topicPeer(): TopicPeer<{ readonly robot: string }> | undefined {
    const { robot, channels } = this.endpoint;
    return robot === undefined
      ? undefined
      : { label: { robot }, inbox: channels.topics.inbox, wake: () => this.wake() };
  }

  /** How many datagrams were dropped to leave time for other robots. */
  get shed(): number {
    return this.#shed;
  }

  /** `alone` is true if no other robot competes for the receiver's time. */
  receive(datagram: Uint8Array, from: Address, alone: boolean): void {
    const startMs = this.#host.now();
    if (!alone && this.#timeBudget.tokens(startMs) < 0) {
      this.#noteShed(startMs);
      return;
    }
    const refusedBefore = this.endpoint.refused.total;
    this.#driver.receive(datagram, from);
    // A robot with no camera may connect without giving rise to any event.
    this.#followRobot();
    // A forgery must not use up the time of the robot that it poses as.
    if (alone || this.endpoint.refused.total > refusedBefore) return;
    const endMs = this.#host.now();
    this.#timeBudget.spend(Math.min(MAX_CHARGE_MS, endMs - startMs), endMs);
  }

  /** Call this after giving the endpoint something to send or emit. */
  wake(): void {
    this.#driver.wake();
  }

  status(): StatusEvent {
    const { endpoint, decoders } = this;
    const nowMs = this.#host.now();
    const shared = this.#host.sharedStatus();
    const view = endpoint.view(nowMs);
    const up = view.link === "up";
    const state = up ? view.state : undefined;
    const first = pictureStatus(decoders.composite(endpoint.firstStream), nowMs);
    return {
      type: "status",
      robot: this.robot ?? null,
      link: view.link,
      closeReason: (view.link === "lost" && view.closeReason) || null,
      camera: state?.camera ?? "unknown",
      lowBandwidth: state?.lowBandwidth ?? null,
      stop: endpoint.channels.stops.current ?? null,
      failsafes: endpoint.channels.commands.failsafes,
      stateError: this.#key.error ?? shared.stateError ?? null,
      stranger: up ? null : (shared.unknownKeyFrom ?? null),
      otherVersion: up ? null : (this.#otherVersionAt(nowMs) ?? null),
      clash: endpoint.channels.clash,
      ...this.#key.status(up, nowMs),
      ...first,
      monotonicMs: Math.floor(monotonicMs()),
      rung: state?.rung ?? null,
      roundTripMs: state?.roundTripMs ?? null,
      queueDelayMs: state?.queueDelayMs ?? null,
      loss: state?.loss ?? null,
      paths: endpoint.paths(nowMs).map(describePath),
      ignoredDatagrams: shared.unclaimed + this.#shed + endpoint.refused.total + decoders.undecodable,
      streams: endpoint.streams.map((stream) => ({
        ...stream,
        camera: up ? stream.camera : "unknown",
        limit: up ? stream.limit : null,
        delivery: up ? stream.delivery : null,
        ...(stream.name === endpoint.firstStream ? first : pictureStatus(decoders.composite(stream.name), nowMs)),
      })),
    };
  }

  /** The pixels go in `spare` if it has the right size. */
  picture(stream: string = this.endpoint.firstStream, spare?: Uint8Array): Picture | undefined {
    const composite = this.decoders.composite(stream);
    if (!composite?.painted) return undefined;
    const { picture: format, ...ages } = pictureStatus(composite, this.#host.now());
    const hostMs = Math.floor(monotonicMs());
    const source = { robot: this.robot!, stream, receivedBytes: this.decoders.receivedBytes(stream) };
    const frame = composite.snapshot(spare?.length === frameBytes(composite.layout) ? spare : undefined);
    const { stamp = null, frameId = null } = composite.ages.header() ?? {};
    const [oldest, newest] = [composite.ages.oldest(), composite.ages.newest()];
    const stampLeadMs = stamp && oldest && newest ? Math.round(newest.atMs - oldest.atMs) : 0;
    const header = { stamp, frameId, ...(stampLeadMs > 0 && { stampLeadMs }) };
    const depth = composite.layout.codec === "depth";
    return { ...source, ...format!, ...frame, ...ages, depth, ...header, monotonicMs: hostMs };
  }

  requestKeyframe(stream: string = this.endpoint.firstStream): void {
    this.endpoint.requestKeyframe(stream);
  }

  /** Returns an upper bound on the age of the picture that was shown at `atMs`, or `undefined` if there was none. */
  pictureAgeMaxMsAt(stream: string | undefined, atMs: number): number | undefined {
    return this.decoders.ageMaxMsAt(stream ?? this.endpoint.firstStream, this.endpoint.instance, atMs);
  }

  /** The first copy leaves before this returns. */
  sendStop(label: string | undefined, id: string): void {
    this.endpoint.channels.stop(this.#name ?? label ?? this.robot, this.#host.now(), id);
    this.#driver.transmit();
  }

  /** Call this when the robot was released at another receiver. If it is stopped after all, it says so when it connects. */
  forgetStop(): void {
    const { stops } = this.endpoint.channels;
    if (stops.current) stops.handleRelease(stops.current.id);
    this.wake();
  }

  acknowledge(id: string): boolean {
    const robot = this.alerts.acknowledge(id);
    if (robot !== undefined) this.addNotice(() => ({ type: "acknowledged", robot, id }));
    return robot !== undefined;
  }

  /** Adds an event that every reader gets once. */
  addNotice(entry: LogEntry): void {
    this.log.addNotice(entry);
    this.#host.emit(entry(this.#host.now()));
  }

  /** The session goes on with this key, to which its state has been moved. A close is sent before this returns. */
  setKey(key: SessionKey): void {
    this.#key = key;
    this.state.noteRobot(this.endpoint.robot);
    this.alerts.useStore(this.state.alerts, this.#host.now());
    this.log.noteAlert();
    this.endpoint.setKey(key.key, key.oldRetired, this.#host.now());
    // An earlier run may have left a stop under this key.
    const { id } = this.state.stop;
    if (id !== undefined && id !== this.endpoint.channels.stops.current?.id) this.sendStop(undefined, id);
    this.#driver.transmit();
  }

  /** The close and its reason are sent before this returns. */
  closeConnections(reason: CloseReason): void {
    this.endpoint.closeConnections(reason, this.#host.now());
    this.#driver.transmit();
  }

  /** Stops sending, and gives everything that is pending its outcome. */
  close(): void {
    this.closeConnections("shutdown");
    this.endpoint.channels.set.close(this.#host.now());
    this.#driver.stop();
    this.settings.close();
    void this.decoders.close();
  }

  #otherVersionAt(nowMs: number): number | undefined {
    const last = this.#otherVersion;
    return last && nowMs - last.heardAtMs < UNKNOWN_KEY_ACTIVE_MS ? last.version : undefined;
  }

  #noteShed(nowMs: number): void {
    this.#shed += 1;
    const message = `${this.robot} takes over half of the receiver's time, so some of its datagrams are dropped; send less, or give it a receiver of its own`;
    this.#warnings.report("noisy", { code: "noisy_robot", robot: this.robot, message }, nowMs);
  }

  /**
   * Clears the pictures when the robot changes, so that none is shown under another robot's name or for a duplicate.
   */
  #followRobot(): void {
    const { robot, instance } = this.endpoint;
    if (instance === this.#shownInstance && robot === this.#shownRobot) return;
    if (robot !== this.#shownRobot || this.#clash) this.decoders.clear();
    this.#shownRobot = robot;
    this.#shownInstance = instance;
    this.state.noteRobot(robot);
  }

  #emitEncoded({ stream, payload: data, keyframe, captured, header }: ReceivedUnit): void {
    const layout = this.decoders.layout(stream);
    if (layout?.codec !== "h264") return;
    const { codec, width, height, pixelFormat } = layout;
    const shape = { width, height, pixelFormat };
    const { stamp = null, frameId = null } = header ?? {};
    const age = describeAge(captured, this.#host.now());
    this.#host.onEncoded({ robot: this.robot!, stream, codec, ...shape, keyframe, data, ...age, stamp, frameId });
  }

  #handleEvent(event: OperatorEvent): void {
    const { now, emit } = this.#host;
    // This comes first, because the event may be the new robot's layout.
    this.#followRobot();
    switch (event.type) {
      case "slice": {
        // A slice may be decoded on another thread, and then nothing else is running the endpoint.
        const reportSoon = (): void => {
          event.reportSoon();
          this.wake();
        };
        this.decoders.handleEvent({ ...event, reportSoon });
        break;
      }
      case "unit":
        // The decoder comes first, so that a listener cannot delay the picture.
        this.decoders.handleEvent(event);
        this.#emitEncoded(event);
        break;
      case "strip":
      case "layout":
        this.decoders.handleEvent(event);
        break;
      case "alert":
        this.alerts.add(event, now(), (alert) => {
          this.log.noteAlert();
          emit(alert);
        });
        break;
      case "sample":
        this.log.addSample(event);
        emit(describeSample(event, now()));
        break;
      case "backfill":
        this.log.addBackfill(event);
        emit(describeBackfill(event, now()));
        break;
      case "topic":
      case "advertised":
        this.#host.onTopicEvent(event);
        break;
      case "clash":
        this.#clash = event.active;
        if (event.active) this.decoders.keepOnly(this.endpoint.instance);
        this.addNotice(() => ({ ...event, addresses: event.addresses.map(formatAddress) }));
        break;
      case "notice": {
        this.settings.handleNotice(event.value);
        const finding = readFinding(event.value);
        if (finding) this.addNotice((nowMs) => describeFinding(event.robot, finding, event.made, nowMs));
        break;
      }
      case "controls": {
        this.controls = readDeclaredControls(event.declared);
        const controls = [...this.controls].map(([name, control]) => ({ name, ...control }));
        this.#host.onControls({ type: "controls", robot: event.robot, controls });
        break;
      }
      case "notices_dropped":
      case "misses_dropped": {
        const of = event.type === "misses_dropped" ? "miss" : "notice";
        this.addNotice(() => ({ type: "missed_events", robot: event.robot, of, count: event.count }));
        break;
      }
      case "deferred":
        event.deliver();
        break;
      case "old_key_retired":
        this.#key.retireOld();
        break;
      case "old_key_refused": {
        const warning = this.#key.noteRefusal(this.robot ?? this.state.robot, event.from, now());
        if (warning) this.#host.warn(warning);
        break;
      }
      case "other_version": {
        const message = describeOtherVersion("the robot", event.version, formatAddress(event.from));
        if (event.version !== this.#otherVersionAt(now()))
          this.#host.warn({ code: "other_version", robot: this.#name, message });
        this.#otherVersion = { version: event.version, heardAtMs: now() };
        break;
      }
      default:
        if (event.type === "stop" || event.type === "release")
          this.state.stop.save(this.endpoint.channels.stops.current?.id);
        else this.log.addChannelEvent(event);
        this.#host.onChannelEvent(event);
    }
  }
}
