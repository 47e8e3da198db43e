import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  checkReceivers,
  MAX_MTU,
  type PlannedPath,
  parseOneKey,
  parseSettings,
  planPaths,
  type SenderSettings,
  senderSettings,
  unnamedPathWarning,
} from "@emberlink/config";
import {
  checkEncoders,
  checkThresholds,
  type EncodedFrame,
  type EncodedSource,
  type FrameOptions,
  type HeldFrame,
  type InputFrame,
  type NewestFrame,
  type PlayOptions,
  type Source,
  StreamPipelines,
  unusedEncoderWarning,
} from "@emberlink/media";
import type { EncoderAdvice, StreamChange } from "@emberlink/protocol";
import {
  alertJson,
  EmberlinkError,
  MAX_DATAGRAM_BYTES,
  MAX_JSON_BYTES,
  RobotEndpoint,
  type RobotEvent,
  sameKey,
  type TopicEvent,
  toJson,
} from "@emberlink/protocol";
import { describeMessage, describeMessageOutcome } from "../events/describe.js";
import { MessageListeners } from "../events/message-listeners.js";
import type { MadeAt, MessageOptions } from "../events/types.js";
import { FileServer } from "../files/robot/file-server.js";
import { Clock, elapsedSince } from "../runtime/clock.js";
import { Driver } from "../runtime/driver.js";
import type { Host, SenderHost } from "../runtime/host.js";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { readStopFile, type Stops } from "../state/stop-file.js";
import { describeTopicEvent } from "../topics/describe.js";
import { TopicSubscribers } from "../topics/topic-subscribers.js";
import type { PublishOptions, SubscribeOptions, TopicDescription, TopicInfo, TopicValue } from "../topics/types.js";
import { zlibCompression } from "../topics/zlib-compression.js";
import type { CreateSenderAdapter, SenderAdapter } from "./adapter.js";
import { describeCommand, describeStatus, describeStop, type ReceivedCommand } from "./describe.js";
import { LiveRules } from "./live-rules.js";
import { PendingRequests } from "./pending-requests.js";
import { SenderStorage } from "./sender-storage.js";
import type { FlushOptions, Reply, RequestOptions, Sender, SenderEvents, SenderRules, SenderStatus } from "./types.js";
import { Uplinks } from "./uplinks.js";

const STATUS_INTERVAL_MS = 250;
const FLUSH_TIMEOUT_MS = 10_000;
const FLUSH_POLL_MS = 20;
/** The messages that wait for a reader fit in what the robot's JSON socket buffers for one client. */
const HOLD_LIMITS = { count: 256, bytes: 768 * 1024 } as const;

/**
 * Starts the robot's end, which connects and reconnects by itself. `options` are checked against `senderSettings`.
 * `paths` replace those of the options, for emulated radios, which have addresses and no interfaces.
 */
export async function createSender(
  options: object,
  adapters: CreateSenderAdapter[] = [],
  paths?: readonly PlannedPath[],
): Promise<Sender> {
  const settings = parseSettings(senderSettings, options);
  checkDestination(settings);
  checkThresholds(settings);
  await checkEncoders(settings);
  const sender = new UdpSender(settings, paths ?? planPaths(settings), await readStopFile(settings.stopFile), adapters);
  await sender.open().catch((error) => sender.close().then(() => Promise.reject(error)));
  return sender;
}

export function checkDestination(
  settings: Pick<SenderSettings, "to" | "relay"> & Parameters<typeof planPaths>[0],
): void {
  const { to, relay } = settings;
  if (!to && !relay)
    throw new EmberlinkError("bad_option", "to must be the receiver's HOST:PORT, unless relay is a relay's");
  if (to && relay)
    throw new EmberlinkError("bad_option", "there are both a receiver's address and a relay; give one of the two");
  checkReceivers(planPaths(settings), settings);
}

type SenderInternals = Pick<Host, "now"> & { readonly robot: string; readonly endpoint: RobotEndpoint<HeldFrame> };

/** Gives an adapter the endpoint and its counters, which are not part of the public interface. */
export function internalsOf(sender: Sender): SenderInternals {
  return UdpSender.internalsOf(sender as UdpSender);
}

class UdpSender extends EventEmitter<SenderEvents> implements Sender {
  #settings: SenderSettings;
  readonly #clock = new Clock();
  readonly #host: SenderHost = {
    now: () => this.#clock.now(),
    wake: () => this.#driver.wake(),
    warn: (warning) => this.emit("warning", warning),
  };
  readonly #endpoint: RobotEndpoint<HeldFrame>;
  readonly #driver: Driver<RobotEvent<HeldFrame>>;
  readonly #storage: SenderStorage;
  readonly #requests: PendingRequests;
  readonly #rules: LiveRules;
  readonly #cameras: StreamPipelines;
  readonly #files: FileServer;
  readonly #adapters: readonly SenderAdapter[];
  readonly #listeners = new MessageListeners(this, this.#host.now, (count) =>
    this.emit("missed_events", { type: "missed_events", of: "message", count }),
  );
  readonly #subscribers = new TopicSubscribers(
    () => [{ label: {}, inbox: this.#endpoint.channels.topics.inbox, wake: this.#host.wake }],
    this.#host.now,
  );
  readonly #closing = new AbortController();
  readonly #paths: readonly PlannedPath[];
  readonly #uplinks: Uplinks;
  #ticker: NodeJS.Timeout | undefined;

  constructor(
    settings: SenderSettings,
    paths: readonly PlannedPath[],
    inStopFile: Stops,
    adapters: readonly CreateSenderAdapter[],
  ) {
    super();
    const host = this.#host;
    this.#settings = settings;
    this.#paths = paths;
    this.#storage = new SenderStorage(settings, inStopFile, host.warn);
    this.#adapters = adapters.flatMap((create) => create(settings, host) ?? []);
    const endpoint = new RobotEndpoint<HeldFrame>(
      {
        crypto: nodeCrypto,
        key: settings.key,
        name: settings.name,
        ladder: settings.ladder,
        pinnedRung: settings.rung,
        maxDatagramBytes: MAX_DATAGRAM_BYTES - Math.max(0, MAX_MTU - settings.mtu),
        paths: this.#paths.map(({ name, backup, maxKbps }) => ({ name, backup, maxKbps })),
        receiverCount: settings.to?.length,
        heldStop: this.#storage.state.stop.id,
        restoredAlerts: this.#storage.state.alerts(host.now()),
        hasListener: () => this.listenerCount("command") > 0,
        streams: settings.streams,
        topicRules: settings,
        topicsHost: {
          compression: zlibCompression(host.wake),
          demandFor: (topic) => this.#subscribers.demandFor(topic),
        },
        extensions: this.#adapters.map((adapter) => (channels) => adapter.createChannel(channels)),
      },
      host.now(),
    );
    this.#endpoint = endpoint;
    this.#driver = new Driver(endpoint, this.#clock, {
      onTransmit: (transmit) => this.#uplinks.send(transmit),
      onEvent: (event) => this.#handleEvent(event),
      onIdle: () => this.#saveAlerts(),
    });
    const onDatagram = this.#driver.receive.bind(this.#driver);
    this.#uplinks = new Uplinks(paths, settings, { ...host, clock: this.#clock, endpoint, onDatagram });
    const { channels } = endpoint;
    channels.messages.inbox.holdUntilRead(HOLD_LIMITS, host.wake);
    // The event is deferred, because the endpoint is in the middle of a datagram.
    channels.messages.outbox.onHeld = (held) => queueMicrotask(() => this.emit("held", { type: "held", ...held }));
    channels.configure(settings, host.now());
    this.#requests = new PendingRequests(channels.requests, host);
    this.#rules = new LiveRules({ ...host, endpoint }, settings);
    // Node throws an "error" that has no listener, which would end the robot's program.
    const onCodecError = (error: Error): unknown => this.listenerCount("error") > 0 && this.emit("error", error);
    const onAdvice = (stream: string, advice: EncoderAdvice): unknown => this.emit("encoder", { stream, ...advice });
    this.#cameras = new StreamPipelines(endpoint, settings, { ...host, onCodecError, onAdvice }, this.#closing.signal);
    const newestFrame = (stream: string | undefined): Promise<NewestFrame> => this.#cameras.copyNewest(stream);
    this.#files = new FileServer(channels.files, settings, { ...host, newestFrame });
  }

  static internalsOf(sender: UdpSender): SenderInternals {
    return { robot: sender.#settings.name, endpoint: sender.#endpoint, now: sender.#host.now };
  }

  async open(): Promise<void> {
    await this.#files.open();
    for (const adapter of this.#adapters) await adapter.open();
    await this.#uplinks.open(this.#settings.key);
    this.#ticker = setInterval(() => {
      const status = this.status();
      this.#uplinks.poll();
      for (const adapter of this.#adapters) adapter.poll();
      this.emit("status", status);
    }, STATUS_INTERVAL_MS);
    // This waits until the caller has added its listeners.
    setImmediate(() => {
      this.#rules.warnOfConflicts();
      for (const warning of [unnamedPathWarning(this.#paths), unusedEncoderWarning(this.#settings)])
        if (warning) this.#host.warn(warning);
    });
    this.#driver.wake();
  }

  offerFrame(frame: InputFrame, { madeAtMs, ...options }: FrameOptions & MadeAt = {}): void {
    this.#checkOpen();
    this.#cameras.offer(frame, options, elapsedSince(madeAtMs));
  }

  offerEncoded(frame: EncodedFrame, { madeAtMs, ...options }: Omit<FrameOptions, "depth"> & MadeAt = {}): void {
    this.#checkOpen();
    this.#cameras.offerEncoded(frame, options, elapsedSince(madeAtMs));
  }

  inspectFrame(frame: InputFrame, { madeAtMs, ...options }: FrameOptions & MadeAt = {}): boolean {
    this.#checkOpen();
    return this.#cameras.inspect(frame, options, elapsedSince(madeAtMs));
  }

  async play(source: Source<InputFrame> | EncodedSource, options: PlayOptions = {}): Promise<void> {
    this.#checkOpen();
    if (typeof source?.run !== "function") {
      throw new EmberlinkError("bad_input", `play takes a Source, as in play(openSource("walkthrough"))`);
    }
    await this.#cameras.play(source, options);
  }

  setStream(name: string, change: StreamChange): void {
    this.#checkOpen();
    this.#rules.setStream(name, change);
  }

  alert(name: string, data: unknown = null, { madeAtMs, id: ownId }: { id?: string } & MadeAt = {}): string {
    this.#checkOpen();
    const nowMs = this.#clock.now();
    const { json, leftOut } = alertJson(data, MAX_JSON_BYTES);
    // A lone surrogate would get the name refused, and an alert must not be lost over that.
    const wellFormed = typeof name === "string" ? name.replace(/\p{Surrogate}/gu, "\ufffd") : name;
    const id = this.#endpoint.channels.alerts.raise(wellFormed, json, nowMs - elapsedSince(madeAtMs), nowMs, ownId);
    this.#driver.transmit();
    this.#saveAlerts();
    if (leftOut)
      this.emit("warning", { code: "alert_data", message: `the alert "${name}" was sent without ${leftOut}` });
    return id;
  }

  telemetry(name: string, value: unknown, { madeAtMs }: MadeAt = {}): void {
    this.#checkOpen();
    const nowMs = this.#clock.now();
    const json = toJson(value, "a telemetry value");
    this.#endpoint.channels.publish({ name, json, madeAtMs: nowMs - elapsedSince(madeAtMs) }, nowMs);
    this.#driver.wake();
  }

  publish(topic: string, data: Uint8Array, { madeAtMs, ...description }: PublishOptions = {}): void {
    this.#checkOpen();
    const nowMs = this.#clock.now();
    this.#endpoint.channels.publishTopic(topic, { data, madeAtMs: nowMs - elapsedSince(madeAtMs) }, description, nowMs);
    this.#driver.wake();
  }

  advertise(topic: string, description: TopicDescription): void {
    this.#checkOpen();
    this.#endpoint.channels.topics.outbox.advertise(topic, { ...description }, this.#clock.now());
    this.#driver.wake();
  }

  subscribe(topic: string, options: SubscribeOptions = {}): AsyncIterableIterator<TopicValue> {
    this.#checkOpen();
    return this.#subscribers.subscribe(topic, options);
  }

  topics(): TopicInfo[] {
    return this.#endpoint.channels.topics.inbox.topics;
  }

  message(tag: string, data: unknown = null, options: MessageOptions = {}): string {
    this.#checkOpen();
    const { priority, budgetMs } = options;
    const madeAtMs = this.#clock.now() - elapsedSince(options.madeAtMs);
    const json = toJson(data, "a message's data");
    this.#driver.wake();
    return this.#endpoint.channels.messages.outbox.send({ tag, madeAtMs, json, priority, budgetMs });
  }

  request(name: string, data: unknown = null, options: RequestOptions = {}): Promise<Reply> {
    this.#checkOpen();
    return this.#requests.send(name, data, options);
  }

  failsafe(name?: string): void {
    if (name !== undefined && typeof name !== "string")
      throw new EmberlinkError("bad_input", "a failsafe's name must be a command's, or left out for all");
    this.#endpoint.channels.commands.deadmen.handleProgramHalt(name, this.#clock.now());
    this.#driver.wake();
  }

  refuse(command: string | { readonly name: string; readonly id?: string }, reason: string): void {
    this.#checkOpen();
    const { name, id } = typeof command === "string" ? { name: command } : { ...command };
    this.#endpoint.channels.refusals.add({ name, id, reason }, this.#clock.now());
    this.#driver.wake();
  }

  set(key: string, value: unknown): void {
    this.#checkOpen();
    this.#rules.set(key, value);
  }

  configure(rules: SenderRules): void {
    this.#checkOpen();
    this.#rules.replace(rules);
  }

  async setKey(given: Uint8Array): Promise<void> {
    this.#checkOpen();
    const key = parseOneKey(given);
    if (sameKey(key, this.#settings.key)) return;
    this.#storage.setKey(key);
    // An earlier run may have left a stop and alerts under this key.
    const { state } = this.#storage;
    this.#endpoint.channels.alerts.restore(state.alerts(this.#clock.now()));
    if (state.stop.id !== undefined) this.#endpoint.channels.commands.restoreStop(state.stop.id);
    this.#settings = { ...this.#settings, key };
    this.#endpoint.setKey(key, this.#clock.now());
    this.#uplinks.setKey(key);
    this.#driver.transmit();
  }

  status(): SenderStatus {
    return describeStatus(this.#endpoint, this.#settings.to, this.#storage.error, this.#clock.now());
  }

  async flush({ timeoutMs = FLUSH_TIMEOUT_MS, signal }: FlushOptions = {}): Promise<boolean> {
    this.#cameras.flush();
    const endMs = this.#clock.now() + timeoutMs;
    const stopped = (): boolean =>
      this.#clock.now() >= endMs || this.#closing.signal.aborted || signal?.aborted === true;
    while (!this.#endpoint.channels.settled && !stopped()) await sleep(FLUSH_POLL_MS);
    return this.#endpoint.channels.delivered;
  }

  async close(): Promise<void> {
    this.#cameras.flush();
    this.#closing.abort();
    clearInterval(this.#ticker);
    // An alert that was just raised gets one chance before the connection ends.
    this.#driver.transmit();
    this.#endpoint.close(this.#clock.now());
    this.#saveAlerts();
    this.#driver.stop();
    this.#subscribers.close();
    this.#listeners.close(this.#host.warn);
    await this.#files.close();
    await Promise.all([this.#uplinks, this.#storage, this.#cameras, ...this.#adapters].map((part) => part.close()));
  }

  #handleEvent(event: RobotEvent<HeldFrame>): void {
    try {
      this.#dispatch(event);
    } finally {
      // Storing comes after the listeners, which a slow disk must not delay.
      if (event.type === "delivered") this.#storage.state.removeAlert(event.id);
      else if (event.type === "stop" || event.type === "release")
        this.#storage.saveStop(this.#endpoint.channels.commands.latch.held);
    }
  }

  #dispatch(event: RobotEvent<HeldFrame>): void {
    if (event.type === "encode") this.#cameras.encode(event);
    else if (event.type === "command") this.#emitCommand(event);
    else if (event.type === "failsafe") this.emit("failsafe", event);
    else if (event.type === "stop") this.emit("stop", describeStop(this.#endpoint, event.id));
    else if (event.type === "release") this.emit("release", { type: "release", stop: event.id });
    else if (event.type === "delivered") this.emit("delivered", { id: event.id });
    else if (event.type === "message") this.#listeners.add(event.delivery, (nowMs) => describeMessage(event, nowMs));
    else if (event.type === "message_outcome") this.emit("outcome", describeMessageOutcome(event));
    else if (event.type === "answer" || event.type === "miss") this.#requests.handleReply(event);
    else if (event.type === "notice") this.#rules.handleNotice(event.value, event.made);
    else if (event.type === "moved") this.#uplinks.warnOfMove(event);
    else if (event.type === "deferred") event.deliver();
    else if (event.type === "topic" || event.type === "advertised") this.#emitTopicEvent(event);
  }

  #emitTopicEvent(event: TopicEvent): void {
    if (event.type === "topic") this.#subscribers.notify(event.value.info.topic);
    (this as EventEmitter).emit(event.type, describeTopicEvent(event, this.#clock.now()));
  }

  #emitCommand(event: ReceivedCommand): void {
    const { commands } = this.#endpoint.channels;
    const nowMs = this.#clock.now();
    // An earlier listener may have blocked since the endpoint checked the deadline.
    if (nowMs > event.expiresAtMs) commands.retract(event);
    else this.emit("command", describeCommand(event, commands.deadmen.tripsAtMs(event.name), nowMs));
  }

  #saveAlerts(): void {
    const nowMs = this.#clock.now();
    for (const alert of this.#endpoint.channels.alerts.takeUnsaved()) this.#storage.state.addAlert(alert, nowMs);
  }

  #checkOpen(): void {
    if (this.#closing.signal.aborted) throw new EmberlinkError("closed", "the sender has been closed");
  }
}
