import type { TopicRules } from "../channels/telemetry/rules.js";
import type { CameraState, StreamState } from "../channels/video/stream-records.js";
import type { StreamChange } from "../channels/video/video-outbox.js";
import { closeReasonIn } from "../connection/close.js";
import { ClosingConnection } from "../connection/closing-connection.js";
import type { Established, HandshakeInitiator } from "../connection/handshake-initiator.js";
import type { CloseReason, ConnectionRecord } from "../connection/records.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import { keyHint } from "../crypto/handshake.js";
import type { Key } from "../crypto/key.js";
import type { Address, Endpoint, Transmit } from "../endpoint.js";
import { Bond } from "../path/bond.js";
import { LADDERS, type LadderName, STRIP_WIRE_BYTES } from "../path/ladder.js";
import {
  DEFAULT_PATH,
  type LinkMeasurements,
  type PathSettings,
  type PathView,
  summarise,
} from "../path/path-status.js";
import { RECORDS } from "../record-formats.js";
import { LONG_AGO, NEVER, soonest } from "../time.js";
import { hex } from "../wire/bytes.js";
import { INSTANCE_BYTES, IP_UDP_BYTES, MAX_DATAGRAM_BYTES } from "../wire/constants.js";
import { type EnvelopeOf, readEnvelope } from "../wire/datagram.js";
import { checkName } from "../wire/limits.js";
import { countRefusal, noRefusals, type Refusal, type RefusalCounts } from "../wire/refusals.js";
import { TrafficMeters } from "../wire/traffic-meter.js";
import { Failover } from "./failover.js";
import { type RobotChannelOptions, RobotChannels, type RobotEvent } from "./robot-channels.js";
import { RobotConnection } from "./robot-connection.js";
import { Route } from "./route.js";

/** The share of the rung that alerts may take. */
const ALERT_SHARE = 0.5;
/** A rate below this share of the last has fallen. A smaller change comes from the drifting shares of several paths. */
const FALL_SHARE = 0.92;
/** How long a connection outlives its key, so that it can change over. It covers a handshake by a relay on a bad link. */
const KEY_CHANGE_MS = 3000;
/** Times on the wire are whole milliseconds, so what is made just after a handshake may be dated just before it. */
const ROUNDING_MS = 2;

export interface RobotEndpointSetup extends RobotChannelOptions {
  readonly crypto: CryptoSuite;
  readonly key: Key;
  readonly name: string;
  readonly ladder: LadderName;
  /** Turns the controller off. */
  readonly pinnedRung?: number;
  /** The largest UDP payload to try. */
  readonly maxDatagramBytes?: number;
  /** From 1 to `MAX_PATHS`. By default there is one. */
  readonly paths?: readonly PathSettings[] | undefined;
  /** How many receivers it chooses among, from 1 to `MAX_RECEIVERS`. By default there is one. */
  readonly receiverCount?: number | undefined;
}

/** The initiator of one path for one receiver. */
interface Attempt {
  readonly path: number;
  readonly receiver: number;
  readonly initiator: HandshakeInitiator;
}

export interface RobotEndpointView extends LinkMeasurements {
  readonly lowBandwidth: boolean;
  readonly paths: readonly PathView[];
  /** It is "waiting" until the first report from an operator. */
  readonly link: "waiting" | "up" | "lost";
  /** The place in the list of the receiver that the last connection led to, if there has been one. */
  readonly receiver: number | undefined;
  /** For each receiver: the version of the wire that it speaks, if that is not ours. */
  readonly otherVersions: readonly (number | undefined)[];
  /** Why the operator closed the last connection, if it did and there is no new one. */
  readonly closeReason: CloseReason | undefined;
  /** The state of the first stream's camera. */
  readonly camera: CameraState;
  readonly pendingAlerts: number;
  readonly pendingBackfill: number;
  readonly streams: readonly StreamState[];
}

/** The robot's end of the link. It holds each `Frame` without looking inside, and asks its driver to encode it. */
export class RobotEndpoint<Frame> implements Endpoint<RobotEvent<Frame>> {
  readonly channels: RobotChannels<Frame>;
  readonly traffic = new TrafficMeters();
  /** How many datagrams were ignored, by reason. */
  readonly refused: RefusalCounts = noRefusals();
  readonly #crypto: CryptoSuite;
  readonly #name: string;
  /** Identifies this run of the robot, so that its numbers are not confused with an earlier run's. */
  readonly #instance: Uint8Array;
  readonly #maxDatagramBytes: number;
  readonly #routes: readonly Route[];
  readonly #attempts: readonly Attempt[];
  readonly #failover: Failover;
  readonly #bond: Bond;
  // The driver empties these two after every call, which bounds them.
  readonly #transmits: Transmit[] = [];
  readonly #events: RobotEvent<Frame>[] = [];
  #keyHint: number;
  #connection: RobotConnection | undefined;
  #oldKeyHint: number | undefined;
  /** When whatever was made with a key that has been removed ends. */
  #keyExpiresAtMs = NEVER;
  /** The run of the operator that the last connection led to. */
  #operator: string | undefined;
  #closeReason: CloseReason | undefined;
  /** See `Peer`. */
  #movedAtMs: number | undefined;
  /** The last connection that the operator closed or that the robot moved from. Its packets are not refusals. */
  #closing: ClosingConnection | undefined;
  #everUp = false;
  /** The time of the last poll, which found nothing more to send. */
  #polledAtMs: number;

  constructor(setup: RobotEndpointSetup, nowMs: number) {
    const { crypto, key, name, ladder, pinnedRung, maxDatagramBytes = MAX_DATAGRAM_BYTES, receiverCount = 1 } = setup;
    checkName(name, "a robot");
    this.#crypto = crypto;
    this.#keyHint = keyHint(crypto, key);
    this.#oldKeyHint = key.old && keyHint(crypto, key.old);
    this.#name = name;
    this.#instance = crypto.randomBytes(INSTANCE_BYTES);
    this.#maxDatagramBytes = maxDatagramBytes;
    const features = (): number => this.channels.set.features;
    const routeSetup = { crypto, key, features, ladder: LADDERS[ladder], pinnedRung, maxDatagramBytes, receiverCount };
    this.#routes = (setup.paths ?? [DEFAULT_PATH]).map((settings) => new Route(settings, routeSetup));
    this.#attempts = this.#routes.flatMap(({ initiators }, path) =>
      initiators.map((initiator, receiver) => ({ path, receiver, initiator })),
    );
    this.#failover = new Failover(receiverCount);
    this.#bond = new Bond(this.#routes[0]!.controller.pace, ALERT_SHARE, nowMs);
    this.channels = new RobotChannels<Frame>(
      {
        instance: hex(this.#instance),
        bond: this.#bond,
        announce: (...announcement) => this.#connection?.announce(...announcement),
        sendState: () => this.#connection?.sendState(),
        linkUp: () => this.#connection?.up ?? false,
        emit: (event) => this.#events.push(event),
      },
      setup,
      nowMs,
    );
    this.#polledAtMs = nowMs;
  }

  view(nowMs: number): RobotEndpointView {
    const { alerts, telemetry, video, monitor } = this.channels;
    const paths = this.#paths;
    const streams = video.states(nowMs);
    return {
      link: this.#connection?.up ? "up" : this.#everUp ? "lost" : "waiting",
      receiver: this.#operator === undefined ? undefined : this.#failover.current,
      otherVersions: Array.from({ length: this.#failover.count }, (_, receiver) =>
        this.#routes.map(({ initiators }) => initiators[receiver]!.otherVersion).find((each) => each !== undefined),
      ),
      closeReason: this.#closeReason,
      camera: streams[0]?.camera ?? "none",
      pendingAlerts: alerts.pendingCount,
      pendingBackfill: telemetry.retention.pendingCount,
      streams,
      lowBandwidth: monitor.lowBandwidth,
      paths,
      ...summarise(paths),
    };
  }

  configureTopics(rules: TopicRules, nowMs: number): void {
    this.channels.monitor.configure(rules, nowMs);
    this.#updatePace(nowMs);
  }

  /** Throws an `EmberlinkError`, and changes nothing, if it is refused. */
  changeStream(stream: string, change: StreamChange, nowMs: number): void {
    this.channels.video.change(stream, change, nowMs);
    this.#updatePace(nowMs);
  }

  /** Sets where a path looks for a receiver. It stays with an address while that works, and is down with none. */
  setAddresses(addresses: readonly Address[], path: number = 0, receiver: number = 0): void {
    this.#routes[path]!.setAddresses(addresses, receiver);
  }

  /**
   * Makes every handshake with this key from now on. The connection goes on, and changes over when the operator responds.
   * If that takes over `KEY_CHANGE_MS` it ends, unless its key is `key.old`. So does the use of the keys that it had before
   * a change, with which a thief who posed as the operator could otherwise go on sending.
   */
  setKey(key: Key, nowMs: number): void {
    const hint = keyHint(this.#crypto, key);
    const oldHint = key.old && keyHint(this.#crypto, key.old);
    const removed = [this.#keyHint, this.#oldKeyHint].some((each) => ![hint, oldHint, undefined].includes(each));
    if (removed) this.#keyExpiresAtMs = Math.min(this.#keyExpiresAtMs, nowMs + KEY_CHANGE_MS);
    this.#oldKeyHint = oldHint;
    if (hint === this.#keyHint) return;
    this.#keyHint = hint;
    this.#closeReason = undefined;
    for (const { initiator } of this.#attempts) initiator.setKey(key);
    this.#failover.forgetResponses();
  }

  /** Ends all that is pending, trips the deadmen and closes the connection. Alerts stay pending for a later run. */
  close(nowMs: number): void {
    this.channels.set.close(nowMs);
    this.#closeConnection("shutdown", nowMs);
    for (const { path, receiver } of this.#attempts) this.setAddresses([], path, receiver);
    this.#abandonInitiations();
  }

  /** The source address is not checked, because an operator with several addresses may respond from any of them. */
  handleDatagram(datagram: Uint8Array, _from: Address, nowMs: number): void {
    const envelope = readEnvelope(datagram);
    let refusal: Refusal | undefined = "malformed";
    if (envelope?.kind === "response") refusal = this.#handleResponse(envelope, nowMs);
    else if (envelope?.kind === "data") refusal = this.#handleData(envelope, nowMs);
    if (envelope?.kind === "response" && !refusal) this.traffic.received.countHandshake(datagram.length);
    countRefusal(this.refused, refusal);
  }

  handleTimeout(nowMs: number): void {
    const connection = this.#connection;
    if (connection?.detectSilence(nowMs)) {
      if (connection.silent) this.#handleLinkLost();
      else connection.sendState();
      this.#updatePace(nowMs);
    }
    if (connection && nowMs >= connection.expiresAtMs) this.#disconnect();
    if (nowMs >= this.#keyExpiresAtMs) this.#expireKeys(nowMs);
    this.channels.set.handleTimeout(nowMs);
  }

  handleSuspend(): void {
    this.#disconnect();
    this.#abandonInitiations();
  }

  pollTransmit(nowMs: number): Transmit | undefined {
    this.#polledAtMs = nowMs;
    // A command that has not been handed to a program may still be retracted, so its verdict must wait.
    if (this.#connection && this.#events.some(({ type }) => type === "command")) return undefined;
    if (this.#transmits.length === 0) this.#transmits.push(...this.#poll(nowMs));
    const transmit = this.#transmits.shift();
    if (transmit) this.#routes[transmit.path!]!.sentBytes += transmit.datagram.length + IP_UDP_BYTES;
    return transmit;
  }

  pollEvent(): RobotEvent<Frame> | undefined {
    return this.#events.shift();
  }

  nextDeadline(): number {
    const connection = this.#connection;
    const timerAtMs = Math.min(
      soonest(this.#attempts, (attempt) => this.#initiateAtMs(attempt)),
      this.channels.set.timerAtMs,
    );
    if (!connection) return timerAtMs;
    const readyAtMs = connection.scheduler.readyAtMs(this.#polledAtMs);
    return Math.min(timerAtMs, connection.silentAtMs, connection.expiresAtMs, this.#keyExpiresAtMs, readyAtMs);
  }

  get #paths(): PathView[] {
    return this.#routes.map((route, id) => {
      const path = this.#connection && this.#bond.paths[id]!;
      if (!path?.liveness.up || !path.usable) return route.view("down");
      return route.view(this.#bond.isActive(path) ? "active" : "idle");
    });
  }

  /** The connection was made with an earlier key. */
  get #changingKey(): boolean {
    return this.#connection !== undefined && this.#connection.session.keyHint !== this.#keyHint;
  }

  #initiateAtMs({ receiver, initiator }: Attempt): number {
    const reconnectAtMs = this.#connection?.reconnectAtMs ?? LONG_AGO;
    if (receiver !== this.#failover.current) return Math.max(this.#failover.retryAtMs(initiator), reconnectAtMs);
    return this.#changingKey ? initiator.readyAtMs : Math.max(initiator.readyAtMs, reconnectAtMs);
  }

  #poll(nowMs: number): Transmit[] {
    const connection = this.#connection;
    const attempt = this.#attempts.find((each) => nowMs >= this.#initiateAtMs(each));
    if (attempt) {
      const { path, receiver, initiator } = attempt;
      // Another entry may be another address of the same operator, which must then respond.
      const silentId = receiver === this.#failover.current ? connection?.session.connectionId : undefined;
      const initiation = initiator.initiate(nowMs, silentId);
      this.traffic.sent.countHandshake(initiation.datagram.length);
      return [{ ...initiation, path, keyHint: this.#keyHint }];
    }
    if (!connection) return [];
    if (this.#bond.update(this.channels.video.frameMs, nowMs)) this.#updatePace(nowMs);
    return connection.scheduler.poll(nowMs);
  }

  #handleResponse(response: EnvelopeOf<"response">, nowMs: number): Refusal | undefined {
    for (const { path, receiver, initiator } of this.#attempts) {
      const established = initiator.handleResponse(response, nowMs);
      if (!established && !initiator.isLate(response)) continue;
      const route = this.#routes[path]!;
      route.receivedBytes += wireBytesOf(response);
      if (established && this.#failover.handleResponse(receiver, established, this.#closeReason !== undefined, nowMs)) {
        if (receiver !== this.#failover.current) this.#moveTo(receiver, established, nowMs);
        this.#handleEstablished(established, route, nowMs);
      }
      return undefined;
    }
    return "unauthentic";
  }

  /** Ends the connection, and turns every path to another receiver. */
  #moveTo(receiver: number, { operator, handshakeMs }: Established, nowMs: number): void {
    const connection = this.#connection;
    if (this.#operator !== undefined)
      this.#events.push({ type: "moved", from: this.#failover.current, to: receiver, closeReason: this.#closeReason });
    // The same operator at another address is only a new way to it.
    if (this.#operator !== undefined && this.#operator !== operator) {
      this.#movedAtMs = nowMs - handshakeMs - ROUNDING_MS;
      const close = connection?.close("moved", nowMs) ?? [];
      this.#transmits.push(...close);
      if (connection) this.#closing = new ClosingConnection(connection.session, close);
    }
    if (connection) this.#disconnect();
    this.#failover.current = receiver;
    for (const route of this.#routes) route.moveTo(receiver);
  }

  #handleEstablished(established: Established, route: Route, nowMs: number): void {
    // If the operator has forgotten the connection, it stays silent, and the next handshake makes a new one.
    if (this.#changingKey && established.operator === this.#operator) {
      this.#connection!.session.rekey(established.session);
      this.#connection!.sendState();
      this.#abandonInitiations();
    } else {
      if (this.#changingKey) this.#closeConnection("key_changed", nowMs);
      this.#connect(established, route, nowMs);
    }
  }

  #expireKeys(nowMs: number): void {
    const session = this.#connection?.session;
    this.#keyExpiresAtMs = NEVER;
    session?.discardPrevious();
    if (this.#changingKey && session!.keyHint !== this.#oldKeyHint) this.#closeConnection("key_changed", nowMs);
  }

  #connect(established: Established, route: Route, nowMs: number): void {
    const { session, operator, address } = established;
    const { set, video, monitor } = this.channels;
    this.#abandonInitiations();
    route.confirm(address);
    session.traffic = this.traffic;
    const connection = new RobotConnection(
      {
        channels: set,
        bond: this.#bond,
        routes: this.#routes,
        state: (atMs) => {
          video.announceStates(atMs);
          return { type: "state", lowBandwidth: monitor.lowBandwidth, paths: this.#paths };
        },
        hasPixels: () => this.#hasPixels,
        awaitsRoom: () => video.awaitsRoom && !monitor.lowBandwidth,
        onResume: (atMs) => this.#handleResume(atMs),
        onFeedback: (atMs) => {
          this.#everUp = true;
          this.#updatePace(atMs);
        },
      },
      established,
      route,
      nowMs,
    );
    this.#connection = connection;
    const hello: ConnectionRecord = {
      type: "hello",
      instance: this.#instance,
      name: this.#name,
      maxDatagramBytes: this.#maxDatagramBytes,
      paths: this.#routes.map(({ settings }) => settings),
    };
    connection.announce("hello", hello);
    const isNewRun = operator !== this.#operator;
    set.handleConnect({ instance: operator, isNewRun, features: session.features, movedAtMs: this.#movedAtMs }, nowMs);
    connection.start();
    this.#operator = operator;
    this.#closeReason = undefined;
    this.#updatePace(nowMs);
    this.#clearDebt(0, nowMs);
  }

  #handleData(data: EnvelopeOf<"data">, nowMs: number): Refusal | undefined {
    const connection = this.#connection;
    const session = connection?.session.has(data.connectionId) ? connection.session : this.#closing?.session;
    if (!session?.has(data.connectionId)) return "unauthentic";
    const packet = session.open(data, RECORDS);
    if (typeof packet === "string") return packet;
    if (session !== connection?.session) {
      this.#transmits.push(...this.#closing!.handlePacket(nowMs));
      return undefined;
    }
    const route = this.#routes[packet.path];
    if (route) route.receivedBytes += wireBytesOf(data);
    connection.handlePacket(packet, nowMs);
    this.#closeReason = closeReasonIn(packet);
    if (this.#closeReason) this.#closing = new ClosingConnection(session);
    // If one of the clocks has jumped, a new connection starts both afresh.
    if (this.#closeReason || connection.clock.broken(nowMs)) this.#disconnect();
    // Commands still arrive while only the uplink is down. No later timer would trip the deadmen that they have fed.
    if (connection.silent) this.channels.commands.deadmen.handleLinkLost();
    return undefined;
  }

  #handleResume(nowMs: number): void {
    this.#abandonInitiations();
    this.channels.set.handleResume(nowMs);
    this.#clearDebt(0, nowMs);
  }

  #handleLinkLost(): void {
    for (const channel of this.channels.set.all) channel.handleLinkLost?.();
  }

  #abandonInitiations(): void {
    for (const { initiator } of this.#attempts) initiator.abandon();
    this.#failover.forgetResponses();
  }

  #closeConnection(reason: CloseReason, nowMs: number): void {
    this.#transmits.push(...(this.#connection?.close(reason, nowMs) ?? []));
    this.#disconnect();
  }

  #disconnect(): void {
    // The operator would take a session from one of these to continue the connection.
    if (this.#changingKey) this.#abandonInitiations();
    this.#connection = undefined;
    this.#keyExpiresAtMs = NEVER;
    for (const { controller } of this.#routes) controller.handleSilence();
    this.#handleLinkLost();
  }

  get #hasPixels(): boolean {
    return this.channels.video.hasPixels && this.channels.monitor.pixelCapBytesPerMs > 0;
  }

  /** Call this when a path's pace or state, the topic rules or a stream's settings may have changed. */
  #updatePace(nowMs: number): void {
    if (!this.#connection) return;
    const { monitor, video } = this.channels;
    const { pacer } = this.#bond;
    const before = pacer.pace;
    this.#bond.update(video.frameMs, nowMs);
    pacer.capPixels(monitor.pixelCapBytesPerMs, nowMs);
    pacer.setPace(this.#bond.pace, this.#hasPixels, nowMs);
    video.divide(nowMs);
    if (pacer.pace.nominal < FALL_SHARE * before.nominal) this.#clearDebt(STRIP_WIRE_BYTES, nowMs);
  }

  #clearDebt(maxBytes: number, nowMs: number): void {
    this.#bond.pacer.clearDebt(maxBytes, nowMs);
    this.channels.video.clearDebt(maxBytes, nowMs);
  }
}

function wireBytesOf({ header, body }: EnvelopeOf<"data" | "response">): number {
  return IP_UDP_BYTES + header.length + body.length;
}
