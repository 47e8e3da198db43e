import { PeerClock } from "../clock/peer-clock.js";
import type { Announce } from "../connection/channel.js";
import type { ChannelSet } from "../connection/channel-set.js";
import { sendClose } from "../connection/close.js";
import type { Established } from "../connection/handshake-initiator.js";
import type { CloseReason, ConnectionRecord } from "../connection/records.js";
import type { OpenedPacket, Session } from "../crypto/session.js";
import type { Transmit } from "../endpoint.js";
import type { Bond } from "../path/bond.js";
import { OutgoingPacket } from "../path/outgoing-packet.js";
import { Path } from "../path/path.js";
import type { PathRecord } from "../path/records.js";
import { RECORDS } from "../record-formats.js";
import { type Outbox, PRIORITY } from "../scheduler/outbox.js";
import { Scheduler } from "../scheduler/scheduler.js";
import { soonest } from "../time.js";
import { IDLE_ALLOWANCE_MS, IDLE_TIMEOUT_MS, MAX_PACKET_BYTES, ROBOT_SILENCE_MS } from "../wire/constants.js";
import { Announcements } from "./announcements.js";
import { Heartbeat } from "./heartbeat.js";
import { ReplyOutbox } from "./reply-outbox.js";
import type { Route } from "./route.js";

/** A restarted operator is silent, as in an outage. So initiations ask whether it still has the connection. */
const RECONNECT_MS = 800;

export interface RobotConnectionSetup {
  readonly channels: ChannelSet;
  readonly bond: Bond;
  readonly routes: readonly Route[];
  state(nowMs: number): ConnectionRecord<"state">;
  hasPixels(): boolean;
  awaitsRoom(): boolean;
  /** Called when a report ends a silence of all paths. */
  onResume(nowMs: number): void;
  /** Called after a path's controller has handled a report. */
  onFeedback(nowMs: number): void;
}

/** The robot's end of one connection: its keys, its paths, its scheduler and its timers. */
export class RobotConnection {
  readonly session: Session;
  /** The operator's clock, by which its commands and messages are dated. */
  readonly clock: PeerClock;
  readonly scheduler: Scheduler;
  readonly #setup: RobotConnectionSetup;
  readonly #startMs: number;
  readonly #paths: readonly Path[];
  readonly #announcements = new Announcements();
  readonly #heartbeats: readonly Heartbeat[];
  #standby = false;

  /** `first` is the route that carried the handshake. Call `start` once the channels know of the connection. */
  constructor(setup: RobotConnectionSetup, { session, handshakeMs }: Established, first: Route, nowMs: number) {
    const { bond, routes, state, hasPixels, awaitsRoom } = setup;
    this.session = session;
    this.clock = new PeerClock(nowMs - handshakeMs, nowMs);
    this.#setup = setup;
    this.#startMs = nowMs;
    const shared = { session, clock: this.clock, startMs: nowMs, silenceMs: ROBOT_SILENCE_MS };
    this.#paths = routes.map((route, id) => {
      const { settings, controller, mtu } = route;
      route.searching = route !== first;
      controller.handleConnect(handshakeMs, nowMs);
      mtu.handleResume(nowMs);
      return new Path({ ...shared, id, backup: settings.backup === true, destinations: route, controller, mtu }, nowMs);
    });
    const firstPath = this.#paths[routes.indexOf(first)]!;
    firstPath.liveness.expectReport(nowMs + handshakeMs);
    bond.setPaths(this.#paths, firstPath);
    this.#heartbeats = this.#paths.map((path) => new Heartbeat(path, this.#announcements, state));
    const newPacket = (roomBytes: number): OutgoingPacket => new OutgoingPacket(RECORDS, roomBytes, nowMs);
    this.scheduler = new Scheduler(
      { bond, controls: this.#heartbeats, newPacket, measuresIdlePaths: hasPixels, awaitsRoom },
      [],
    );
  }

  /** Some path has had a report, and has not fallen silent since. */
  get up(): boolean {
    return this.#paths.some(({ liveness }) => liveness.up);
  }

  /** Reports have stopped on every path. */
  get silent(): boolean {
    return this.#setup.bond.silent;
  }

  /** When to call `detectSilence`. */
  get silentAtMs(): number {
    return soonest(this.#paths, ({ liveness }) => liveness.silentAtMs);
  }

  get reconnectAtMs(): number {
    return Math.max(...this.#paths.map(({ liveness }) => liveness.silenceFromMs)) + RECONNECT_MS;
  }

  get expiresAtMs(): number {
    return this.#heardAtMs + IDLE_TIMEOUT_MS;
  }

  start(): void {
    this.#setOutboxes(this.#setup.channels.outboxes);
  }

  readonly announce: Announce = (...announcement) => {
    this.#announcements.add(...announcement);
    this.sendState();
  };

  sendState(): void {
    for (const heartbeat of this.#heartbeats) heartbeat.sendEarly();
  }

  /** Returns whether a path has just fallen silent. */
  detectSilence(nowMs: number): boolean {
    const fallen = this.#paths.filter(({ liveness }) => nowMs >= liveness.silentAtMs);
    for (const { id, liveness, controller, pacer } of fallen) {
      liveness.handleSilence();
      controller.handleSilence();
      pacer.setPace(controller.pace, nowMs);
      this.#setup.routes[id]!.searching = true;
    }
    return fallen.length > 0;
  }

  handlePacket(packet: OpenedPacket, nowMs: number): void {
    const { channels, routes, onResume, onFeedback } = this.#setup;
    const [path, heartbeat] = [this.#paths[packet.path], this.#heartbeats[packet.path]];
    if (!path || !heartbeat) return;
    // `standby` is handled before the report, whose acknowledgements must not be taken for deliveries.
    for (const record of packet.records as readonly (PathRecord | ConnectionRecord)[]) {
      if (record.type === "standby") this.#standBy();
      if (record.type === "challenge") this.announce(`response ${path.id}`, { ...record, type: "response" });
      if (RECORDS.formatOf(record.type).ackEliciting) heartbeat.reportSoon();
    }
    const [wasSilent, pathWasSilent] = [this.silent, path.liveness.silent];
    const isIdle = packet.records.some(({ type }) => type === "idle");
    // Any other packet may hold a command, whose failsafe must not wait for an idle connection's silence.
    if (!isIdle) for (const { liveness } of this.#paths) liveness.endAllowance(nowMs);
    if (path.handlePacket(packet, nowMs)) {
      if (isIdle) path.liveness.allow(IDLE_ALLOWANCE_MS);
      routes[path.id]!.searching = false;
      if (pathWasSilent) heartbeat.sendEarly();
      onFeedback(nowMs);
      if (wasSilent) onResume(nowMs);
    }
    // If one of the clocks has jumped, no command can be dated.
    if (!this.clock.broken(nowMs)) channels.handlePacket(packet, this.clock, nowMs);
  }

  close(reason: CloseReason, nowMs: number): Transmit[] {
    return sendClose(this.#setup.bond, new OutgoingPacket(RECORDS, MAX_PACKET_BYTES, this.#startMs), reason, nowMs);
  }

  get #heardAtMs(): number {
    return Math.max(...this.#paths.map(({ liveness }) => liveness.heardAtMs));
  }

  #setOutboxes(outboxes: readonly Outbox[]): void {
    this.scheduler.setOutboxes([new ReplyOutbox(this.#setup.channels.piggybacks), ...outboxes]);
  }

  /** The operator discards all but urgent records from now on, so the rest waits for the next connection. */
  #standBy(): void {
    if (this.#standby) return;
    this.#standby = true;
    for (const { sent } of this.#paths) sent.abandon();
    this.#setOutboxes(this.#setup.channels.outboxes.filter(({ priority }) => priority < PRIORITY.data));
  }
}
