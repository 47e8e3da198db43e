import type { CommandInbox } from "../command/command-inbox.js";
import { EmberlinkError } from "../error.js";
import type { Outgoing } from "../sender/outgoing.js";
import { sameBytes } from "../wire/bytes.js";
import { DATAGRAM_OVERHEAD_BYTES, FEATURE } from "../wire/constants.js";
import { ControlDeadman } from "./control-deadman.js";
import type { MavFrame } from "./frame.js";
import { carriageOf } from "./from-vehicle.js";
import { type AutopilotEvent, GroundInbox } from "./ground-inbox.js";
import { Readings } from "./readings.js";
import type { LinkState } from "./sequence-outbox.js";
import { StatusAlerts } from "./status-alerts.js";
import type { StopAction } from "./stop-plan.js";
import { Uplink } from "./uplink.js";
import { VehicleStop } from "./vehicle-stop.js";
import { isGroundHeartbeat, Vehicles } from "./vehicles.js";

/** A datagram's headers outweigh most frames, so frames wait until those take only this share of the rung. */
const HEADER_SHARE = 0.08;
const MAX_GATHER_MS = 100;
const MAX_WATCHED_TOPICS = 256;
/** What ground stations use, and ArduPilot expects, by default. */
const USUAL_GROUND_SYSTEM = 255;
/** A frame of the robot's own that could not be written for this long was made for a vehicle that may have changed. */
const OWN_FRAME_LIFETIME_MS = 1000;

/** What MAVLink shares with the rest of the robot's end. */
export interface MavlinkHost {
  /** What a stop commands. With "none", the autopilot is given no frame but the ground station's. */
  readonly onStop: StopAction | "none";
  /** Throws an `EmberlinkError` if the alert is refused. */
  raiseAlert(name: string, json: string, madeAtMs: number, nowMs: number): void;
  /** For the watch on stalls. */
  noteSample(topic: string, madeAtMs: number, nowMs: number): void;
  hasTopicRule(topic: string): boolean;
  /** The least time between two sendings that the low-bandwidth mode allows. */
  capMs(topic: string): number;
}

/** The robot's side of MAVLink: what the autopilot sends, and what it may be given. */
export class RobotMavlink {
  readonly inbox: GroundInbox;
  readonly #host: MavlinkHost;
  readonly #commands: CommandInbox;
  readonly #uplink: Uplink;
  readonly #stop: VehicleStop;
  readonly #controls: ControlDeadman;
  readonly #alerts = new StatusAlerts((...alert) => this.#raise("mavlink.status_text", ...alert));
  readonly #vehicles = new Vehicles();
  /** For the names, which stall with the frames that the site reads them from. */
  readonly #readings = new Readings(this.#vehicles);
  readonly #watched = new Set<string>();
  #gatherUntilMs = Number.NEGATIVE_INFINITY;
  #understood: boolean | undefined;

  constructor(host: MavlinkHost, commands: CommandInbox, emit: (event: AutopilotEvent) => void) {
    const send = (frame: Uint8Array, nowMs: number): void => {
      if (host.onStop !== "none") emit({ type: "mavlink", frame, expiresAtMs: nowMs + OWN_FRAME_LIFETIME_MS });
    };
    this.#host = host;
    this.#commands = commands;
    this.#uplink = new Uplink(host.capMs);
    this.#controls = new ControlDeadman(this.#vehicles, send);
    this.#stop = new VehicleStop({
      action: host.onStop,
      vehicles: this.#vehicles,
      heldStop: () => commands.latch.held,
      groundSystem: () => this.#groundSystem,
      send,
      report: (state) => commands.latch.reportVehicle(state),
      alert: (alert, nowMs) => this.#raise("mavlink.stop", alert, nowMs, nowMs),
    });
    this.inbox = new GroundInbox(commands, this.#vehicles, this.#controls, this.#stop, emit);
  }

  /** How many reliable frames and answers found no room. */
  get dropped(): number {
    return this.#uplink.dropped;
  }

  get timerAtMs(): number {
    return Math.min(this.#alerts.timerAtMs, this.#stop.timerAtMs, this.#controls.timerAtMs);
  }

  get dueAtMs(): number {
    if (!this.#understood) return Number.POSITIVE_INFINITY;
    return Math.max(Math.min(this.#uplink.dueAtMs, this.inbox.verdicts.dueAtMs), this.#gatherUntilMs);
  }

  /**
   * Whether a frame from the autopilot's side is a heartbeat that keeps its failsafe for a lost ground station from
   * firing. PX4 counts any ground station's, and ArduPilot any from its ground station's system id.
   */
  isOtherGroundStation(frame: MavFrame): boolean {
    const ours = this.inbox.heartbeat;
    if (frame.name !== "HEARTBEAT" || (ours && sameBytes(frame.bytes, ours.bytes))) return false;
    return isGroundHeartbeat(frame) || frame.system === this.#groundSystem;
  }

  /** Takes a frame from the autopilot. */
  offer(frame: MavFrame, madeAtMs: number, nowMs: number): void {
    const vehicle = this.#vehicles.note(frame);
    if (this.#stop.handleFrame(frame, vehicle, madeAtMs, nowMs)) return;
    this.#alerts.note(frame, madeAtMs, nowMs);
    const carriage = carriageOf(frame);
    this.#uplink.add(carriage, frame, madeAtMs);
    if (carriage.kind === "state") this.#watch(carriage.topic, frame, madeAtMs, nowMs);
    const reading = this.#readings.of(frame, vehicle);
    if (reading) this.#host.noteSample(reading.name, madeAtMs, nowMs);
  }

  handleConnect(site: string, features: number): void {
    this.#understood = (features & FEATURE.mavlink) !== 0;
    this.inbox.handleConnect(site);
    this.#uplink.handleConnect();
  }

  handleTimeout(nowMs: number): void {
    this.#alerts.handleTimeout(nowMs);
    if (this.#commands.latch.held === undefined) this.#controls.handleTimeout(nowMs);
    else this.#controls.tripAll(nowMs);
    this.#stop.handleTimeout(nowMs);
  }

  /** No further frame of the ground station's will come. */
  close(nowMs: number): void {
    this.#controls.tripAll(nowMs);
  }

  /** `outgoing` must be empty. It stays so if all that was due has expired. */
  fill(outgoing: Outgoing, bytesPerMs: number, link: LinkState, nowMs: number): void {
    const gatherMs = Math.min(MAX_GATHER_MS, DATAGRAM_OVERHEAD_BYTES / (HEADER_SHARE * bytesPerMs));
    this.#uplink.fill(outgoing, bytesPerMs, gatherMs, link, nowMs);
    this.inbox.verdicts.fill(outgoing, nowMs);
    if (!outgoing.packet.empty) this.#gatherUntilMs = nowMs + gatherMs;
  }

  get #groundSystem(): number {
    return this.inbox.heartbeat?.system ?? USUAL_GROUND_SYSTEM;
  }

  /** The heartbeat stands for its component, so that an autopilot that dies is not reported once for each message. */
  #watch(topic: string, { name }: MavFrame, madeAtMs: number, nowMs: number): void {
    const wanted = name === "HEARTBEAT" || this.#host.hasTopicRule(topic);
    if (wanted && this.#watched.size < MAX_WATCHED_TOPICS) this.#watched.add(topic);
    if (this.#watched.has(topic)) this.#host.noteSample(topic, madeAtMs, nowMs);
  }

  /** The operator is told of a refused alert by the outbox, and what it says also crosses as a frame or as the stop's state. */
  #raise(name: string, data: object, madeAtMs: number, nowMs: number): void {
    try {
      this.#host.raiseAlert(name, JSON.stringify(data), madeAtMs, nowMs);
    } catch (error) {
      if (!(error instanceof EmberlinkError)) throw error;
    }
  }
}
