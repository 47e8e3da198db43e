import type { CameraState, StreamState } from "../channels/video/stream-records.js";
import { closeReasonIn } from "../connection/close.js";
import type { HalfOpen } from "../connection/handshake-responder.js";
import type { CloseReason, ConnectionRecord } from "../connection/records.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import type { Key } from "../crypto/key.js";
import type { OpenedPacket, Session } from "../crypto/session.js";
import type { Address, Endpoint, Transmit } from "../endpoint.js";
import type { PathView } from "../path/path-status.js";
import { ProbeResponder } from "../probe/probe-responder.js";
import type { ProbeRecord, RobotSummary } from "../probe/records.js";
import { RECORDS } from "../record-formats.js";
import { NEVER, soonest } from "../time.js";
import { hex } from "../wire/bytes.js";
import { DEFAULT_STREAM, IDLE_TIMEOUT_MS } from "../wire/constants.js";
import { type EnvelopeOf, readEnvelope } from "../wire/datagram.js";
import { countRefusal, noRefusals, type Refusal, type RefusalCounts } from "../wire/refusals.js";
import { TrafficMeters } from "../wire/traffic-meter.js";
import { AcceptedKeys } from "./accepted-keys.js";
import { DuplicateSenders } from "./duplicate-senders.js";
import { type OperatorChannelOptions, OperatorChannels, type OperatorEvent } from "./operator-channels.js";
import { OperatorConnection, type RobotState, SILENCE_MS } from "./operator-connection.js";
import { TopicHistory } from "./topic-history.js";

/** A running robot finds a restarted operator within this time, even on a bad link. */
const RECONNECT_MS = 3000;

const NO_STREAMS = { first: DEFAULT_STREAM, all: [] } as const;
const NO_STATE = { rung: 0, roundTripMs: 0, loss: 0, camera: "none" } as const;

export interface OperatorEndpointSetup extends OperatorChannelOptions {
  readonly crypto: CryptoSuite;
  readonly key: Key;
  /** The robot has already changed over from `key.old`. */
  readonly oldKeyRetired?: boolean;
  /** The name to use for the robot that holds the key, in place of the name that it gives itself. */
  readonly name?: string | undefined;
  /** Its slot in the `ConnectionTable`, if the port is shared. */
  readonly slot?: number;
  /** The robot that was connected to an earlier run. It counts as lost unless it soon connects. */
  readonly knownRobot?: string | undefined;
}

export type RobotView =
  | { readonly link: "waiting" }
  | { readonly link: "lost"; readonly robot: string; readonly closeReason?: CloseReason | undefined }
  | {
      readonly link: "up";
      readonly robot: string;
      readonly address: Address;
      readonly state: (RobotState & { readonly camera: CameraState }) | undefined;
    };

/** The operator's end of the link, for one robot. */
export class OperatorEndpoint implements Endpoint<OperatorEvent> {
  readonly channels: OperatorChannels;
  readonly traffic = new TrafficMeters();
  /** How many datagrams were ignored, by reason. */
  readonly refused: RefusalCounts = noRefusals();
  readonly #crypto: CryptoSuite;
  readonly #name: string | undefined;
  readonly #known: { readonly robot: string; readonly lostAtMs: number } | undefined;
  readonly #keys: AcceptedKeys;
  readonly #duplicates = new DuplicateSenders();
  readonly #probes = new ProbeResponder();
  readonly #topics = new TopicHistory();
  // The driver empties these two after every call, which bounds them.
  readonly #transmits: Transmit[] = [];
  readonly #events: OperatorEvent[] = [];
  #connection: OperatorConnection | undefined;
  /** Why the last connection was closed, by either end, if it was. */
  #closeReason: CloseReason | undefined;
  /** The session that a robot closed last. Further copies of its close are not refusals (RFC 9000, 10.2.2). */
  #draining: Session | undefined;
  #lastPaths: readonly PathView[] = [];
  #nextOrder = 0;
  #polledAtMs: number;
  /** The streams of this robot's earlier connections. They are used until the current one has announced its own. */
  #lastStreams: { readonly first: string; readonly all: readonly StreamState[] } = NO_STREAMS;

  constructor(setup: OperatorEndpointSetup, nowMs: number) {
    const { crypto, key, oldKeyRetired = false, name, slot, knownRobot, ...options } = setup;
    this.#crypto = crypto;
    this.channels = new OperatorChannels(crypto, options, (event) =>
      this.#events.push(...this.#topics.handleEvent(event)),
    );
    this.#keys = new AcceptedKeys(crypto, this.channels.instance, slot);
    this.#keys.set(key, oldKeyRetired, nowMs);
    this.#name = name;
    this.#known = knownRobot === undefined ? undefined : { robot: name ?? knownRobot, lostAtMs: nowMs + RECONNECT_MS };
    this.#polledAtMs = nowMs;
  }

  get keyHints(): readonly number[] {
    return this.#keys.hints;
  }

  /** Replaces the keys. Only the connections whose key is no longer accepted end. */
  setKey(key: Key, oldKeyRetired: boolean, nowMs: number): void {
    this.#keys.set(key, oldKeyRetired, nowMs);
    this.#enforceKeys(nowMs);
    this.#updateClashAndStop(nowMs);
  }

  /** The name of the robot that connected last. */
  get robot(): string | undefined {
    return this.channels.robot;
  }

  /** The instance of the robot that connected last. */
  get instance(): string | undefined {
    return this.channels.robotInstance;
  }

  /** The stream that is meant where none is named. */
  get firstStream(): string {
    return this.#connection?.video.streams.first ?? this.#lastStreams.first;
  }

  /** The streams as the robot last announced them, in its order. */
  get streams(): readonly StreamState[] {
    const announced = this.#connection?.video.streams.states;
    return announced?.length ? announced : this.#lastStreams.all;
  }

  /** Does nothing unless the stream is sent as access units. */
  requestKeyframe(stream: string): void {
    this.#connection?.video.requestKeyframe(stream);
  }

  /** The robot's paths as it last described them. While the link is not up, they are all down. */
  paths(nowMs: number): readonly PathView[] {
    const paths = this.#connection?.state?.paths;
    return paths && this.#isUp(nowMs) ? paths : (paths ?? this.#lastPaths).map((path) => ({ ...path, state: "down" }));
  }

  view(nowMs: number): RobotView {
    const connection = this.#connection;
    if (this.robot === undefined)
      return this.#known && nowMs >= this.#known.lostAtMs
        ? { link: "lost", robot: this.#known.robot }
        : { link: "waiting" };
    if (!connection || !this.#isUp(nowMs)) return { link: "lost", robot: this.robot, closeReason: this.#closeReason };
    const state = connection.state && { camera: this.streams[0]?.camera ?? "none", ...connection.state };
    return { link: "up", robot: this.robot, address: connection.address, state };
  }

  knowsConnection(id: number): boolean {
    return (this.#findConnection(id) ?? this.#halfOpen(id)) !== undefined || this.#draining?.has(id) === true;
  }

  handleDatagram(datagram: Uint8Array, from: Address, nowMs: number): void {
    const envelope = readEnvelope(datagram);
    let refusal: Refusal | undefined = "malformed";
    if (envelope?.kind === "initiation") refusal = this.#handleInitiation(envelope, from, nowMs);
    else if (envelope?.kind === "data") refusal = this.#handleData(envelope, from, nowMs);
    if (envelope?.kind === "initiation" && !refusal) this.traffic.received.countHandshake(datagram.length);
    countRefusal(this.refused, refusal);
  }

  handleTimeout(nowMs: number): void {
    this.channels.set.handleTimeout(nowMs);
    if (this.#connection && nowMs >= this.#connection.heardAtMs + IDLE_TIMEOUT_MS) this.#disconnect();
    this.#duplicates.expire(nowMs);
    this.#updateClashAndStop(nowMs);
  }

  handleSuspend(): void {
    this.#forgetConnections();
  }

  /** Ends every connection, and sends each robot the reason. */
  closeConnections(reason: CloseReason, nowMs: number): void {
    for (const connection of [this.#connection ?? [], this.#duplicates.heard(nowMs)].flat())
      this.#transmits.push(...connection.close(reason, nowMs));
    if (this.#connection) this.#closeReason = reason;
    this.#forgetConnections();
  }

  pollTransmit(nowMs: number): Transmit | undefined {
    this.#polledAtMs = nowMs;
    for (const duplicate of this.#servedDuplicates(nowMs)) this.#transmits.push(...duplicate.poll(nowMs));
    this.#transmits.push(...(this.#connection?.poll(nowMs) ?? []));
    return this.#transmits.shift();
  }

  pollEvent(): OperatorEvent | undefined {
    return this.#events.shift();
  }

  nextDeadline(): number {
    const nowMs = this.#polledAtMs;
    return Math.min(
      this.channels.set.timerAtMs,
      this.#connection?.readyAtMs(nowMs) ?? NEVER,
      soonest(this.#servedDuplicates(nowMs), (duplicate) => duplicate.readyAtMs(nowMs)),
      this.#duplicates.clashChangesAtMs(nowMs),
    );
  }

  #handleInitiation(initiation: EnvelopeOf<"initiation">, from: Address, nowMs: number): Refusal | undefined {
    const onOtherVersion = (version: number): unknown => this.#events.push({ type: "other_version", version, from });
    const { keyHint } = initiation;
    const current = this.#connection?.session;
    // An initiation that names the connection, but has another key, asks to change the connection's keys.
    const currentId = current?.keyHint === keyHint ? current.connectionId : undefined;
    const responder = this.#keys.responderOf(keyHint);
    if (!responder) return "unauthentic";
    const response = responder.respond(initiation, from, nowMs, onOtherVersion, currentId);
    if (typeof response !== "object") return response;
    if (!this.#keys.accepts(keyHint)) {
      this.#events.push({ type: "old_key_refused", from });
      return "unauthentic";
    }
    this.traffic.sent.countHandshake(response.length);
    this.#transmits.push({ to: from, datagram: response, keyHint });
    return undefined;
  }

  #handleData(data: EnvelopeOf<"data">, from: Address, nowMs: number): Refusal | undefined {
    const id = data.connectionId;
    const known = this.#findConnection(id) ?? this.#rekey(data, nowMs);
    const halfOpen = known ? undefined : this.#halfOpen(id);
    if (halfOpen) halfOpen.session.traffic = this.traffic;
    const draining = this.#draining?.has(id) ? this.#draining : undefined;
    const packet = ((known ?? halfOpen)?.session ?? draining)?.open(data, RECORDS) ?? "unauthentic";
    if (typeof packet === "string") return packet;
    if (!known && !halfOpen) return undefined;

    if (halfOpen) {
      const probe = packet.records.find((record): record is ProbeRecord<"probe"> => record.type === "probe");
      const bytes = data.header.length + data.body.length;
      const datagram = probe && this.#probes.echo(halfOpen, probe, bytes, this.#robotStatus(nowMs), nowMs);
      if (datagram) this.#transmits.push({ to: from, datagram, keyHint: halfOpen.session.keyHint });
      if (this.#probes.find(id)) return undefined;
    }
    const connection = known ?? this.#confirm(halfOpen!, packet, nowMs);
    if (!known) this.#enforceKeys(nowMs);
    connection?.handlePacket(packet, from, nowMs);
    if (connection) this.#duplicates.notePacket(connection, packet, nowMs);
    const closeReason = closeReasonIn(packet);
    if (connection && closeReason) this.#handleClose(connection, closeReason);
    // If a clock has jumped, our silence makes the robot reconnect, which restarts both clocks.
    if (this.#connection?.clock.broken(nowMs)) this.#disconnect();
    this.#updateClashAndStop(nowMs);
    return undefined;
  }

  #findConnection(id: number): OperatorConnection | undefined {
    return this.#connection?.session.has(id) ? this.#connection : this.#duplicates.find(id);
  }

  #halfOpen(id: number): HalfOpen | undefined {
    const halfOpen = this.#probes.find(id) ?? this.#keys.halfOpen(id);
    return halfOpen && this.#keys.accepts(halfOpen.session.keyHint) ? halfOpen : undefined;
  }

  /** If this is a connection's first packet with the keys of a later handshake, gives it those keys and returns it. */
  #rekey(data: EnvelopeOf<"data">, nowMs: number): OperatorConnection | undefined {
    // A probe's session has sent echoes, so its nonces would be used twice.
    const halfOpen = this.#probes.find(data.connectionId) ? undefined : this.#halfOpen(data.connectionId);
    const connection = halfOpen && this.#findConnection(halfOpen.silentId);
    if (!connection || connection.session.keyHint === halfOpen.session.keyHint) return undefined;
    if (!connection.session.isRekeyed(data, halfOpen.session)) return undefined;
    this.#keys.confirm(halfOpen);
    connection.session.rekey(halfOpen.session);
    this.#enforceKeys(nowMs);
    return connection;
  }

  /** Retires the old key once a robot is connected with the new one, and closes each connection whose key is not accepted. */
  #enforceKeys(nowMs: number): void {
    const keys = this.#keys;
    const connections = [this.#connection ?? [], this.#duplicates.all].flat();
    if (keys.awaitsChange && connections.some(({ session }) => session.keyHint === keys.hints[0])) {
      keys.oldRetired = true;
      this.#events.push({ type: "old_key_retired" });
    }
    for (const connection of connections.filter(({ session }) => !keys.accepts(session.keyHint))) {
      this.#transmits.push(...connection.close("key_revoked", nowMs));
      this.#handleClose(connection, "key_revoked");
    }
  }

  #robotStatus(nowMs: number): RobotSummary {
    const view = this.view(nowMs);
    if (view.link !== "up") return { link: view.link };
    return { link: "up", ...(view.state ?? NO_STATE), oldKey: this.#keys.awaitsChange };
  }

  #confirm(halfOpen: HalfOpen, packet: OpenedPacket, nowMs: number): OperatorConnection | undefined {
    // Nothing is acknowledged before the robot's `hello`, so it sends everything again.
    const hello = packet.records.find((record): record is ConnectionRecord<"hello"> => record.type === "hello");
    if (!hello || packet.path >= hello.paths.length) return undefined;
    this.#keys.confirm(halfOpen);
    const [robot, instance] = [this.#name ?? hello.name, hex(hello.instance)];
    const firstOrder = this.#connection?.video.nextOrder ?? this.#nextOrder;
    const setup = {
      crypto: this.#crypto,
      robot,
      instance,
      hello,
      firstPath: packet.path,
      channels: this.channels,
      firstOrder,
    };
    const connection = new OperatorConnection(setup, halfOpen, nowMs);
    // A displaced robot becomes the current one again only if no other is up.
    if (this.#duplicates.has(instance) && this.#isUp(nowMs)) {
      this.#duplicates.add(connection, true, nowMs);
      return connection;
    }

    this.#duplicates.remove(instance);
    if (this.#connection && this.#connection.instance !== instance)
      this.#duplicates.add(this.#connection, false, nowMs);
    this.#disconnect();
    if (robot !== this.robot) this.#lastStreams = NO_STREAMS;
    if (instance !== this.instance) {
      // Another run's cameras are not live in this one, which may have none.
      const { first, all } = this.#lastStreams;
      this.#lastStreams = { first, all: all.map((stream) => ({ ...stream, camera: "none" })) };
    }
    this.channels.handleConnect(robot, instance, halfOpen.session.features, nowMs);
    const expected = this.#topics.handleConnect(robot, instance);
    if (expected) this.channels.reliable.notices.send(expected, nowMs);
    this.#connection = connection;
    this.#closeReason = undefined;
    return connection;
  }

  /** Updates the clash and the stop from the state of the connections. */
  #updateClashAndStop(nowMs: number): void {
    const duplicates = this.#duplicates.clashing(nowMs).map(({ address }) => address);
    const active = duplicates.length > 0;
    if (active !== this.channels.clash) {
      const addresses = this.#connection ? [this.#connection.address, ...duplicates] : duplicates;
      this.#events.push({ type: "clash", robot: this.robot!, active, addresses });
      this.channels.setClash(active, nowMs);
    }
    // A stop is confirmed only when every robot that runs with the key holds it.
    const latch = this.#connection?.latch;
    const waiting =
      latch?.holding && latch.id === this.channels.stops.current?.id && !this.#duplicates.allHold(latch.id, nowMs);
    if (latch && !waiting) this.channels.stops.handleLatch(latch);
  }

  #isUp(nowMs: number): boolean {
    return this.#connection !== undefined && nowMs - this.#connection.heardAtMs <= SILENCE_MS;
  }

  /** While no robot is up, duplicates get no reports, so that one reconnects. A stop cannot wait for that. */
  #servedDuplicates(nowMs: number): OperatorConnection[] {
    if (this.#duplicates.empty) return [];
    const stop = this.channels.stops.current;
    const served = this.#isUp(nowMs) || (stop !== undefined && !this.#duplicates.allHold(stop.id, nowMs));
    return served ? this.#duplicates.heard(nowMs) : [];
  }

  #forgetConnections(): void {
    this.#disconnect();
    this.#duplicates.clear();
    this.#keys.forgetHalfOpen();
  }

  #handleClose(connection: OperatorConnection, reason: CloseReason): void {
    this.#draining = connection.session;
    this.#duplicates.remove(connection.instance);
    if (connection !== this.#connection) return;
    this.#closeReason = reason;
    this.#disconnect();
  }

  #disconnect(): void {
    this.#lastStreams = { first: this.firstStream, all: this.streams };
    this.#lastPaths = this.#connection?.state?.paths ?? this.#lastPaths;
    this.#nextOrder = this.#connection?.video.nextOrder ?? this.#nextOrder;
    this.#connection = undefined;
  }
}
