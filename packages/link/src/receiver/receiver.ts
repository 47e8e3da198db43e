import { EventEmitter, once } from "node:events";
import type { ReceiverSettings } from "@emberlink/config";
import { formatAddress, parseKeys, parseOneKey, parseSettings, receiverSettings } from "@emberlink/config";
import type { Address, StreamChange } from "@emberlink/protocol";
import {
  EmberlinkError,
  isRequestId,
  MAX_NAME_BYTES,
  MAX_ROBOTS,
  newStopId,
  toJson,
  WarnOnce,
} from "@emberlink/protocol";
import { exactRequestId } from "../events/describe.js";
import { MessageListeners } from "../events/message-listeners.js";
import type { MessageOptions } from "../events/types.js";
import { RemoteFiles } from "../files/operator/remote-files.js";
import { reportSendFailure } from "../net/outbound-socket.js";
import { UdpSocket } from "../net/udp-socket.js";
import { RelayClient } from "../relay/relay-client.js";
import { Clock, elapsedSince } from "../runtime/clock.js";
import type { Host } from "../runtime/host.js";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { TurnLimiter } from "../runtime/turn-limiter.js";
import { WakeSignal } from "../runtime/wake-signal.js";
import { readStopFile, StopFile, type Stops } from "../state/stop-file.js";
import type { CreateReceiverAdapter, ReceiverAdapter } from "./adapter.js";
import { AuditLog } from "./audit.js";
import { type ChannelEvent, describeChannelEvent } from "./describe.js";
import type { AlertEvent, LinkEvent, Picture, ReceiverEvents, StatusEvent } from "./events.js";
import { FleetTopics } from "./fleet-topics.js";
import { issueCommand } from "./issue-command.js";
import { ChangeJournal } from "./log/change-journal.js";
import { fleetReader } from "./log/fleet-reader.js";
import { StopLog } from "./log/stop-log.js";
import { RequestServer } from "./request-server.js";
import { RobotRegistry } from "./robot-registry.js";
import type { RobotSession } from "./robot-session.js";
import type {
  CommandOptions,
  DeclaredCommand,
  KeyChanges,
  PictureChoice,
  PicturesOptions,
  Receiver,
  ReleaseOptions,
  RequestHandler,
  RobotKeys,
  ServeOptions,
} from "./types.js";

const STATUS_INTERVAL_MS = 250;
/** With several robots, one successful send does not show that a failure is over. This long without it does. */
const SEND_FAILURE_CLEAR_MS = 10_000;

/** Starts the operator's end, and resolves once it listens. `options` are checked against `receiverSettings`. */
export async function createReceiver(options: object, adapters: CreateReceiverAdapter[] = []): Promise<Receiver> {
  const settings = parseSettings(receiverSettings, options);
  const { listen, relay, key, keys, stopFile } = settings;
  if (!listen && !relay)
    throw new EmberlinkError("bad_option", "listen must be a HOST:PORT of this host, unless relay is a relay's");
  if ((key === undefined) === (keys === undefined)) {
    const remedy = "give key, the 32 bytes that readKey gives, or else keys, as readKeys gives for a fleet";
    throw new EmberlinkError("bad_option", `${key ? "there are both key and keys" : "there is no key"}; ${remedy}`);
  }
  const receiver = new UdpReceiver(settings, await readStopFile(stopFile), adapters);
  await receiver.open(listen).catch((error) => receiver.close().then(() => Promise.reject(error)));
  return receiver;
}

/** Gives an adapter the sessions and their counters, which are not part of the public interface. */
export function registryOf(receiver: Receiver): RobotRegistry {
  return UdpReceiver.registryOf(receiver as UdpReceiver);
}

/** Gives an adapter single attempts at a transfer, for a client that keeps the file and resumes by itself. */
export function filesOf(receiver: Receiver): RemoteFiles {
  return UdpReceiver.filesOf(receiver as UdpReceiver);
}

class UdpReceiver extends EventEmitter<ReceiverEvents> implements Receiver {
  readonly #clock = new Clock();
  readonly #host: Host = { now: () => this.#clock.now(), warn: (warning) => this.emit("warning", warning) };
  readonly #relay: RelayClient | undefined;
  readonly #registry: RobotRegistry;
  readonly #adapters: readonly ReceiverAdapter[];
  readonly #closing = new AbortController();
  readonly #stops: StopLog;
  readonly #stopFile: StopFile;
  readonly #audit: AuditLog = new AuditLog(this, (event) => this.#emitEvent(event));
  readonly #listeners = new MessageListeners(this, this.#host.now);
  readonly #sendWarnings = new WarnOnce(this.#host.warn, SEND_FAILURE_CLEAR_MS);
  readonly #journal = new ChangeJournal<RobotSession>();
  readonly #eventNotifier = new WakeSignal();
  readonly #pictureNotifier = new WakeSignal();
  readonly #topics = new FleetTopics({
    registry: () => this.#registry,
    now: this.#host.now,
    checkOpen: () => this.#checkOpen(),
    emit: (event) => (this as EventEmitter).emit(event.type, event),
  });
  readonly publish = this.#topics.publish;
  readonly advertise = this.#topics.advertise;
  readonly subscribe = this.#topics.subscribe;
  readonly topics = this.#topics.list;
  readonly #files = new RemoteFiles({ ...this.#host, sessionOf: (robot) => this.#awaitedSession(robot) });
  readonly listFiles = this.#files.listFiles;
  readonly getFile = this.#files.getFile;
  readonly putFile = this.#files.putFile;
  readonly snapshot = this.#files.snapshot;
  #requestServer: RequestServer | undefined;
  #socket: UdpSocket | undefined;
  #ticker: NodeJS.Timeout | undefined;

  constructor(settings: ReceiverSettings, inStopFile: Stops, adapters: readonly CreateReceiverAdapter[]) {
    super();
    const { now, warn } = this.#host;
    const keys = settings.key ?? parseKeys(settings.keys);
    this.#stops = new StopLog(keys instanceof Uint8Array);
    this.#stopFile = new StopFile(settings.stopFile, warn);
    this.#adapters = adapters.map((create) =>
      create(settings, { now, warn, find: (name) => this.#registry.find(name) }),
    );
    this.#relay = settings.relay && new RelayClient(settings.relay, "receiver", this.#clock, warn);
    this.#registry = new RobotRegistry(keys, settings, inStopFile, {
      ...this.#host,
      clock: this.#clock,
      relay: this.#relay,
      adapters: this.#adapters,
      journal: this.#journal,
      timers: new TurnLimiter(),
      sharedStatus: () => {
        const { unkeyedStops, unknownKeyFrom, unclaimed } = this.#registry;
        return { stateError: this.#stopFile.error ?? unkeyedStops.error, unknownKeyFrom, unclaimed };
      },
      transmit: ({ datagram, to }) =>
        void this.#socket?.send(datagram, to).catch((error) => reportSendFailure(this.#sendWarnings, to, error, now())),
      emit: (event) => this.#emitEvent(event),
      onChannelEvent: (event) => this.#handleChannelEvent(event),
      onControls: (event) => this.emit("controls", event),
      onEncoded: (event) => this.emit("encoded", event),
      onPicture: (session, stream) => this.#emitPicture(session, stream),
      onTopicEvent: (event) => this.#topics.handleEvent(event),
      demandFor: (topic, robot) => this.#topics.demandFor(topic, robot),
    });
    for (const [robot, id] of this.#registry.stops) this.#stops.add({ type: "stop", robot, id, confirmed: false });
  }

  static registryOf(receiver: UdpReceiver): RobotRegistry {
    return receiver.#registry;
  }

  static filesOf(receiver: UdpReceiver): RemoteFiles {
    return receiver.#files;
  }

  get address(): string {
    return formatAddress((this.#socket ?? this.#relay!).address);
  }

  get robots(): string[] {
    return this.#registry.sessions.flatMap(({ robot }) => robot ?? []).sort();
  }

  async open(listen: Address | undefined): Promise<void> {
    for (const adapter of this.#adapters) await adapter.open();
    this.#socket = listen && (await UdpSocket.open(listen, (datagram, from) => this.#registry.receive(datagram, from)));
    this.#relay?.poll(this.#clock.now());
    this.#ticker = setInterval(() => {
      for (const adapter of this.#adapters) adapter.poll();
      this.#relay?.poll(this.#clock.now());
      for (const session of this.#registry.sessions) {
        session.log.noteStatusDue();
        this.#emitEvent(this.listenerCount("status") > 0 ? session.status() : undefined);
      }
    }, STATUS_INTERVAL_MS);
  }

  setKeys(keys: RobotKeys): KeyChanges {
    this.#checkOpen();
    const changes = this.#registry.setKeys(parseKeys(keys));
    for (const robot of changes.added) this.#emitHeldStop(this.#registry.require(robot));
    return changes;
  }

  setKey(key: Uint8Array | null): void {
    this.#checkOpen();
    const earlier = this.#registry.sole;
    this.#registry.setKey(key === null ? null : parseOneKey(key));
    if (this.#registry.sole !== earlier) this.#emitHeldStop(this.#registry.sole!);
  }

  openAlerts(robot?: string): AlertEvent[] {
    const { sole, sessions } = this.#registry;
    const chosen = sole || robot === undefined ? sessions : [this.#registry.require(robot)];
    return chosen.flatMap(({ alerts }) => alerts.open(this.#clock.now()));
  }

  acknowledge(robot: string, id: string): boolean {
    this.#checkOpen();
    if (typeof id !== "string") throw new EmberlinkError("bad_input", `acknowledging needs the "id" of the alert`);
    return (this.#registry.sole ?? this.#registry.require(robot)).acknowledge(id);
  }

  status(robot?: string): StatusEvent {
    return this.#registry.require(robot).status();
  }

  picture({ robot, stream }: PictureChoice = {}): Picture | undefined {
    // A named robot may still connect later. Among several robots, omitting the name is an error.
    return (robot === undefined ? this.#registry.require(robot) : this.#registry.find(robot))?.picture(stream);
  }

  requestKeyframe({ robot, stream }: PictureChoice = {}): void {
    (robot === undefined ? this.#registry.require(robot) : this.#registry.find(robot))?.requestKeyframe(stream);
  }

  pictures({ robot, stream, signal, reuse = false }: PicturesOptions = {}): AsyncIterableIterator<Picture> {
    // Keys that come later must not change whose pictures these are.
    const chosen = this.#registry.sole ? robot : (robot ?? this.#registry.require(robot).robot);
    let seen: object | undefined;
    let buffers: (Uint8Array | undefined)[] = [];
    return this.#pictureNotifier.follow(() => {
      const session = this.#registry.find(chosen);
      const edition = session?.decoders.edition(stream ?? session.endpoint.firstStream);
      if (edition === seen) return undefined;
      seen = edition;
      const picture = session?.picture(stream, buffers[0]);
      if (reuse && picture) buffers = [buffers[1], picture.data];
      return picture;
    }, signal);
  }

  events({ signal }: { signal?: AbortSignal } = {}): AsyncIterableIterator<LinkEvent> {
    const sessions = (): readonly RobotSession[] => this.#registry.sessions;
    const next = fleetReader(this.#stops.reader(), this.#audit.reader(), this.#host.now, sessions, this.#journal);
    return this.#eventNotifier.follow(next, signal);
  }

  commands(robot?: string): DeclaredCommand[] {
    const { endpoint, controls } = this.#registry.require(robot);
    return endpoint.channels.commands.outbox.terms.map(([name, budgetMs, stream, deadmanMs = null, duringStop]) => ({
      name,
      budgetMs,
      deadmanMs,
      stream: stream || null,
      ...(duringStop && { duringStop }),
      ...(controls.has(name) && { control: controls.get(name) }),
    }));
  }

  command(robot: string, name: string, data: unknown = null, options: CommandOptions = {}): string {
    const json = toJson(data, "a command's data");
    const event = issueCommand(this.#wake(robot), { robot, name, json }, options, this.#clock.now());
    this.emit("command", event);
    return event.id;
  }

  stop(given?: string): string {
    this.#checkOpen();
    // A stop is never refused, so an argument that cannot be a name stops every robot.
    const robot = typeof given === "string" && given && Buffer.byteLength(given) <= MAX_NAME_BYTES ? given : undefined;
    const id = newStopId(nodeCrypto);
    if (this.#registry.stop(robot, id)) return id;
    if (robot !== undefined) this.#holdUnkeyedStop(robot, id);
    else this.#host.warn({ code: "unknown_robot", message: "there are no keys, so the stop reaches no robot now" });
    return id;
  }

  release(robot: string, stop: string, { budgetMs, madeAtMs }: ReleaseOptions = {}): string {
    this.#checkOpen();
    const { unkeyedStops } = this.#registry;
    if (stop !== undefined && unkeyedStops.all.get(robot) === stop) {
      unkeyedStops.delete(robot);
      this.#handleChannelEvent({ type: "release", robot, id: stop });
      return stop;
    }
    const [{ endpoint }, nowMs] = [this.#wake(robot), this.#clock.now()];
    return endpoint.channels.release(robot, stop, { budgetMs, madeAtMs: nowMs - elapsedSince(madeAtMs) }, nowMs);
  }

  message(robot: string, tag: string, data: unknown = null, options: MessageOptions = {}): string {
    const { priority, budgetMs } = options;
    const json = toJson(data, "a message's data");
    const { channels } = this.#wake(robot).endpoint;
    const madeAtMs = this.#clock.now() - elapsedSince(options.madeAtMs);
    return channels.message(robot, { tag, json, madeAtMs, priority, budgetMs });
  }

  answer(robot: string, given: string | number, data: unknown = null): boolean {
    const id = exactRequestId(given);
    if (!isRequestId(id)) throw new EmberlinkError("bad_input", `an answer needs the "id" of its request`);
    const json = toJson(data, "an answer's data");
    const result = this.#wake(robot).endpoint.channels.answer(robot, id, json, this.#clock.now());
    if (result === "sent" || result === "late") return result === "sent";
    const why = result === "answered" ? "that request has been answered already" : "no request with that id has come";
    throw new EmberlinkError("unknown_request", `the answer was discarded: ${why}`);
  }

  async serve(handler: RequestHandler, options: ServeOptions = {}): Promise<void> {
    this.#checkOpen();
    if (this.#requestServer)
      throw new EmberlinkError("bad_input", "requests are being served already; one handler takes all");
    const server = new RequestServer(handler, options, {
      ...this.#host,
      noteStart: ({ robot, id }, atMs) => this.#registry.find(robot)?.endpoint.channels.noteStart(robot, id, atMs),
      answer: ({ robot, id }, data) => this.answer(robot, id, data),
    });
    const end = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])]);
    if (end.aborted) return;
    this.#requestServer = server;
    await once(end, "abort");
    this.#requestServer = undefined;
    server.stop();
  }

  async set(robot: string, key: string, value: unknown): Promise<void> {
    await this.#registry.addressee(robot).settings.set(robot, key, value);
  }

  async setStream(robot: string, name: string, change: StreamChange): Promise<void> {
    await this.#registry.addressee(robot).settings.setStream(robot, name, change);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#ticker);
    const stored = this.#registry.close();
    this.#listeners.close(this.#host.warn);
    this.#eventNotifier.close();
    this.#pictureNotifier.close();
    this.#topics.close();
    const parts = [this.#socket, this.#relay, ...this.#adapters, this.#stopFile];
    await Promise.all([stored, ...parts.map((part) => part?.close())]);
  }

  /** A new key's stored state may hold a stop, which its robot has yet to confirm. */
  #emitHeldStop({ endpoint }: RobotSession): void {
    const { held } = endpoint.channels.stops;
    if (held) this.#handleChannelEvent({ type: "stop", ...held, confirmed: false });
  }

  #holdUnkeyedStop(robot: string, id: string): void {
    const held = this.#registry.unkeyedStops.all;
    // Evicting would lose a stop that was accepted, while the new one stops no robot yet.
    if (held.size >= MAX_ROBOTS && !held.has(robot)) {
      const cause = `no key has the name "${robot}", and stops are already held for ${held.size} such names`;
      throw new EmberlinkError("too_many_names", `${cause}; check the name, or release some of those`);
    }
    this.#registry.unkeyedStops.set(robot, id);
    this.#handleChannelEvent({ type: "stop", robot, id, confirmed: false });
    const message = `a stop is held for "${robot}", but no key has that name, so no robot is stopped by it`;
    this.#host.warn({ code: "unknown_robot", robot, message });
  }

  /** Returns the robot's session, and schedules it to send what the caller is about to queue. */
  #wake(robot: string): RobotSession {
    this.#checkOpen();
    const session = this.#registry.addressee(robot);
    session.wake();
    return session;
  }

  /** Returns the robot's session. Until the robot of a sole key has connected, any name may be its own. */
  #awaitedSession(robot: string | undefined): RobotSession {
    this.#checkOpen();
    const { sole } = this.#registry;
    return sole && sole.endpoint.robot === undefined ? sole : this.#registry.require(robot);
  }

  #checkOpen(): void {
    if (this.#closing.signal.aborted) throw new EmberlinkError("closed", "the receiver has been closed");
  }

  #handleChannelEvent(event: ChannelEvent): void {
    if (event.type === "request") this.#requestServer?.add(event);
    if (event.type === "stop" || event.type === "release") {
      this.#stops.add(event);
      this.#stopFile.save(this.#registry.stops);
    }
    // A message may have to wait for a listener, so `MessageListeners` emits it.
    if (event.type === "message") this.#listeners.add(event.delivery, (nowMs) => describeChannelEvent(event, nowMs));
    this.#emitEvent(event.type === "message" ? undefined : describeChannelEvent(event, this.#clock.now()));
  }

  #emitEvent(event: LinkEvent | undefined): void {
    this.#eventNotifier.notify();
    // Each is emitted under its own type, which the compiler cannot pair with its shape.
    if (event) (this as EventEmitter).emit(event.type, event);
  }

  #emitPicture(session: RobotSession, stream: string): void {
    if (this.#closing.signal.aborted || this.#registry.find(session.robot) !== session) return;
    this.#pictureNotifier.notify();
    const picture = this.listenerCount("picture") > 0 && session.picture(stream);
    if (picture) this.emit("picture", picture);
  }
}
