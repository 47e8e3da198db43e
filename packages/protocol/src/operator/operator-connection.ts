import type { CommandBodies, CommandRecord } from "../channels/commands/records.js";
import type { VideoReceiver } from "../channels/video/video-receiver.js";
import { PeerClock } from "../clock/peer-clock.js";
import type { Piggyback, RecordHandlers } from "../connection/channel.js";
import { ChannelSet } from "../connection/channel-set.js";
import { sendClose } from "../connection/close.js";
import type { HalfOpen } from "../connection/handshake-responder.js";
import type { CloseReason, ConnectionBodies, ConnectionRecord } from "../connection/records.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import type { OpenedPacket, Session } from "../crypto/session.js";
import type { Address, Transmit } from "../endpoint.js";
import { Bond } from "../path/bond.js";
import { LADDERS } from "../path/ladder.js";
import { MtuDiscovery } from "../path/mtu-discovery.js";
import { OutgoingPacket } from "../path/outgoing-packet.js";
import { Path } from "../path/path.js";
import { type LinkMeasurements, type PathView, summarise, viewOf } from "../path/path-status.js";
import { PeerAddress } from "../path/peer-address.js";
import { RateController } from "../path/rate-controller.js";
import type { PathBodies } from "../path/records.js";
import { ASSUMED_PERIOD_MS } from "../path/send-window.js";
import { RECORDS } from "../record-formats.js";
import { Scheduler } from "../scheduler/scheduler.js";
import { MAX_PACKET_BYTES } from "../wire/constants.js";
import { IdleDetector } from "./idle-detector.js";
import type { OperatorChannels } from "./operator-channels.js";
import { ReportOutbox } from "./report-outbox.js";

/** This covers three of an idle robot's heartbeats, and some jitter. */
export const SILENCE_MS = 1500;
/** A robot that has not been heard for this long gets only reports and the stop, so no command can move it unseen. */
const UNHEARD_AFTER_MS = 10_000;
/** Commands may take this share of the way back's rate, and reports about as much. */
const COMMAND_SHARE = 0.6;
/** So a rung that either of them fills is used by less than one that pixels fill. */
const USABLE_SHARE = 0.6;
/** For this long after a command, messages leave room as they do for pixels, so that they build no queue before it. */
const DRIVING_MS = 10_000;

export interface OperatorConnectionSetup {
  readonly crypto: CryptoSuite;
  readonly robot: string;
  readonly instance: string;
  readonly hello: ConnectionRecord<"hello">;
  /** The path that carried `hello`. */
  readonly firstPath: number;
  readonly channels: OperatorChannels;
  /** It is higher than the `order` of every strip of earlier connections. */
  readonly firstOrder: number;
}

/** The robot's own account of the link. */
export interface RobotState extends LinkMeasurements {
  readonly lowBandwidth: boolean;
  readonly paths: readonly PathView[];
}

/**
 * The operator's end of one connection. The way back may be narrower than the uplink, so each of its paths has a
 * controller like the robot's, which the reports in the robot's heartbeats feed.
 */
export class OperatorConnection {
  readonly session: Session;
  readonly robot: string;
  readonly instance: string;
  /** The robot's clock. */
  readonly clock: PeerClock;
  readonly video: VideoReceiver;
  readonly #setup: OperatorConnectionSetup;
  readonly #startMs: number;
  /** These two have an entry for each path. */
  readonly #addresses: readonly PeerAddress[];
  readonly #reports: readonly ReportOutbox[];
  readonly #idle: IdleDetector;
  readonly #bond: Bond;
  readonly #scheduler: Scheduler;
  readonly #alertReceipts: Piggyback;
  readonly #own = new ChannelSet([{ handlers: this.#handlers() }]);
  #channels: ChannelSet;
  /** Those of `#channels`, or none while the robot is unheard. */
  #piggybacks: readonly Piggyback[];
  #standby = false;
  #unheard = false;
  #state: (RobotState & { readonly packetNumber: number }) | undefined;
  #latch: CommandRecord<"latch"> | undefined;
  #heardAtMs: number;

  constructor(setup: OperatorConnectionSetup, { session, address, answeredAtMs }: HalfOpen, nowMs: number) {
    const { robot, instance, hello, channels, firstOrder } = setup;
    this.session = session;
    this.robot = robot;
    this.instance = instance;
    this.#setup = setup;
    this.#startMs = answeredAtMs;
    this.#heardAtMs = nowMs;
    this.clock = new PeerClock(answeredAtMs, nowMs);
    this.#addresses = hello.paths.map(() => new PeerAddress(address));
    const paths = hello.paths.map((_, id) => this.#openPath(id, nowMs));
    const first = paths[setup.firstPath]!;
    const bond = new Bond(first.pacer.pace, COMMAND_SHARE, nowMs);
    bond.setPaths(paths, first);
    this.#bond = bond;
    this.#idle = new IdleDetector(nowMs);
    const reportSetup = {
      bond,
      detector: this.#idle,
      commanded: () => channels.commanded,
      pendingStop: () => this.#pendingStop(),
      flags: () => ({ standby: this.#standby, clash: this.#standby || channels.clash }),
      piggybacks: () => this.#piggybacks,
    };
    this.#reports = paths.map((path) => new ReportOutbox(path, reportSetup));
    const opened = channels.open({ robot, instance, firstOrder, reportSoon: () => this.#reportSoon() });
    this.video = opened.video;
    this.#alertReceipts = opened.alertReceipts;
    this.#channels = opened.set;
    this.#piggybacks = opened.set.piggybacks;
    this.#scheduler = new Scheduler(
      {
        bond,
        controls: this.#reports,
        newPacket: (roomBytes) => new OutgoingPacket(RECORDS, roomBytes, answeredAtMs),
        prefix: (packet) => this.#addStop(packet),
      },
      this.#channels.outboxes,
    );
    this.#updatePace(nowMs);
  }

  /** The newest state of the robot's stop. */
  get latch(): CommandRecord<"latch"> | undefined {
    return this.#latch;
  }

  get heardAtMs(): number {
    return this.#heardAtMs;
  }

  /** The robot's address on the path that delivers first. */
  get address(): Address {
    return this.#addresses[this.#bond.primary.id]!.address;
  }

  get state(): RobotState | undefined {
    return this.#state;
  }

  holds(stop: string): boolean {
    return this.#latch?.id === stop && this.#latch.holding;
  }

  /** Call this when a duplicate sender has displaced the robot. It keeps only the `standby` part of each channel. */
  standBy(): void {
    if (this.#standby) return;
    this.#standby = true;
    this.#channels = new ChannelSet(this.#channels.all.flatMap(({ standby }) => standby ?? []));
    this.#scheduleChannels();
    for (const { sent } of this.#bond.paths) sent.abandon();
  }

  handlePacket(packet: OpenedPacket, from: Address, nowMs: number): void {
    const reports = this.#reports[packet.path];
    if (!reports) return;
    this.#heardAtMs = nowMs;
    this.#setUnheard(false);
    this.#addresses[packet.path]!.observe(packet.number, from, this.#setup.crypto, nowMs);
    reports.notePacket(packet.records[0]?.type !== "report", nowMs);
    this.#idle.notePacket(packet, nowMs);
    this.#detectSilence(nowMs);
    const wasSilent = this.#bond.silent;
    if (reports.path.handlePacket(packet, nowMs)) this.#updatePace(nowMs);
    if (wasSilent && !this.#bond.silent) this.#channels.handleResume(nowMs);
    this.#own.handlePacket(packet, this.clock, nowMs);
    this.#channels.handlePacket(packet, this.clock, nowMs);
  }

  close(reason: CloseReason, nowMs: number): Transmit[] {
    return sendClose(
      this.#bond,
      new OutgoingPacket(RECORDS, MAX_PACKET_BYTES, this.#startMs),
      reason,
      nowMs,
      (packet) => {
        this.#addStop(packet);
        this.#alertReceipts.fill(packet, this.#bond, nowMs);
      },
    );
  }

  readyAtMs(nowMs: number): number {
    return this.#scheduler.readyAtMs(nowMs);
  }

  poll(nowMs: number): Transmit[] {
    this.#setUnheard(nowMs - this.#heardAtMs > UNHEARD_AFTER_MS);
    this.#detectSilence(nowMs);
    if (this.#bond.update(ASSUMED_PERIOD_MS, nowMs)) this.#updatePace(nowMs);
    return this.#scheduler.poll(nowMs);
  }

  #openPath(id: number, nowMs: number): Path {
    const { paths, maxDatagramBytes } = this.#setup.hello;
    const { backup = false, maxKbps } = paths[id]!;
    const controller = new RateController({ ladder: LADDERS.wide, maxKbps, usableShare: USABLE_SHARE });
    controller.handleConnect(nowMs - this.#startMs, nowMs);
    const shared = { session: this.session, clock: this.clock, startMs: this.#startMs, silenceMs: SILENCE_MS };
    const mtu = new MtuDiscovery(maxDatagramBytes);
    return new Path({ ...shared, id, backup, destinations: this.#addresses[id]!, controller, mtu }, nowMs);
  }

  #handlers(): RecordHandlers<PathBodies & ConnectionBodies & CommandBodies> {
    return {
      state: ({ lowBandwidth, paths: measured }, { number }) => {
        const settings = this.#setup.hello.paths;
        if (number < (this.#state?.packetNumber ?? 0) || measured.length !== settings.length) return;
        const paths = measured.map((each, id) => viewOf(settings[id]!, each));
        this.#state = { lowBandwidth, paths, packetNumber: number, ...summarise(paths) };
      },
      response: ({ token }) => {
        for (const address of this.#addresses) address.handleResponse(token);
      },
      latch: (latch) => {
        if (latch.version > (this.#latch?.version ?? -1)) this.#latch = latch;
      },
    };
  }

  /** The rate stays as it was, since the robot's way out of a silence is to hear a report. */
  #detectSilence(nowMs: number): void {
    for (const { liveness } of this.#bond.paths) if (nowMs >= liveness.silentAtMs) liveness.handleSilence();
  }

  #setUnheard(unheard: boolean): void {
    if (unheard === this.#unheard) return;
    this.#unheard = unheard;
    this.#scheduleChannels();
  }

  #scheduleChannels(): void {
    this.#scheduler.setOutboxes(this.#unheard ? [] : this.#channels.outboxes);
    this.#piggybacks = this.#unheard ? [] : this.#channels.piggybacks;
  }

  #reportSoon(): void {
    for (const reports of this.#reports)
      if (reports.path.received.unreported > 0 || reports.path === this.#bond.primary) reports.sendEarly();
  }

  #pendingStop(): string | undefined {
    const stop = this.#setup.channels.stops.current;
    return stop && !(this.#standby ? this.holds(stop.id) : stop.confirmed) ? stop.id : undefined;
  }

  /** The stop goes first, so that it applies to every command in the same packet. */
  #addStop(packet: OutgoingPacket<CommandRecord>): void {
    const id = this.#pendingStop();
    if (id !== undefined) packet.add({ type: "stop", id });
  }

  #updatePace(nowMs: number): void {
    const { pacer, pace } = this.#bond;
    pacer.setPace(pace, nowMs - pacer.alertSentAtMs < DRIVING_MS, nowMs);
  }
}
