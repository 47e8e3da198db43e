import type { CommandInbox } from "../command/command-inbox.js";
import { commandBudgetMs, pictureFault } from "../command/command-rules.js";
import { VerdictBook } from "../command/verdict-book.js";
import { ageOf, type Moment } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import type { Verdict } from "../wire/command-records.js";
import type { RecordOf } from "../wire/packet.js";
import type { ControlDeadman } from "./control-deadman.js";
import { type Effect, effectOf, makesSafer } from "./effect.js";
import type { MavFrame } from "./frame.js";
import { isDriving } from "./neutral.js";
import { SignedOrder } from "./signed-order.js";
import { isDecision, MAVLINK_RULE, subjectOf } from "./to-vehicle.js";
import type { VehicleStop } from "./vehicle-stop.js";
import { isGroundHeartbeat, type Vehicles } from "./vehicles.js";

const REMEMBERED_SITES = 4;
/** Twice what a site may have under way. */
const REMEMBERED_SUBJECTS = 1024;
/** As for the command `drive`. It holds on a robot with a camera, unless the rule gives another. */
const DRIVING_PICTURE_AGE_MS = 2000;

/** A frame for the autopilot. Drop it if it cannot be written by `expiresAtMs`. */
export interface AutopilotEvent {
  readonly type: "mavlink";
  readonly frame: Uint8Array;
  readonly expiresAtMs: number;
}

/** What one run of a site has had handed over. */
class SiteRecord {
  readonly verdicts = new VerdictBook("mavlink_verdicts");
  readonly newest = new RecentMap<string, number>(REMEMBERED_SUBJECTS);
  lastDecision = -1;
  /** Of the decisions. Nothing earlier may move the vehicle after it. */
  lastRescue = -1;
}

/** Decides which of the ground station's frames the autopilot is given. Every doubt counts against a frame. */
export class GroundInbox {
  readonly #commands: CommandInbox;
  readonly #vehicles: Vehicles;
  readonly #controls: ControlDeadman;
  readonly #stop: VehicleStop;
  readonly #emit: (event: AutopilotEvent) => void;
  readonly #sites = new RecentMap<string, SiteRecord>(REMEMBERED_SITES);
  readonly #signed = new SignedOrder();
  #site = new SiteRecord();
  #heartbeat: MavFrame | undefined;

  constructor(
    commands: CommandInbox,
    vehicles: Vehicles,
    controls: ControlDeadman,
    stop: VehicleStop,
    emit: (event: AutopilotEvent) => void,
  ) {
    this.#commands = commands;
    this.#vehicles = vehicles;
    this.#controls = controls;
    this.#stop = stop;
    this.#emit = emit;
  }

  get verdicts(): VerdictBook {
    return this.#site.verdicts;
  }

  /** The last that was handed over from a ground station. */
  get heartbeat(): MavFrame | undefined {
    return this.#heartbeat;
  }

  handleConnect(site: string): void {
    this.#site = this.#sites.set(site, this.#sites.get(site) ?? new SiteRecord());
  }

  handleFrame(record: RecordOf<"mavlink_down">, made: Moment, nowMs: number): void {
    this.verdicts.judgeOnce(record.number, () => this.#judge(record, made, nowMs));
  }

  #judge(record: RecordOf<"mavlink_down">, made: Moment, nowMs: number): Verdict {
    const { number, frame } = record;
    const site = this.#site;
    const [subject, effect] = [subjectOf(frame), effectOf(frame, this.#vehicles)];
    const spareMs = commandBudgetMs(this.#commands.ruleOf(MAVLINK_RULE)) - ageOf(made, nowMs).ageMaxMs;
    if (number < (site.newest.get(subject) ?? -1)) return "overtaken";
    site.newest.set(subject, number);
    const decides = effect !== "none" && isDecision(frame);
    if ((decides && number < site.lastDecision) || (effect === "motion" && number < site.lastRescue))
      return "overtaken";
    const { deadmen, latch } = this.#commands;
    // An unknown message may be mere chatter, which must not hide that the sticks have stopped.
    const steers = effect === "motion" ? frame.name !== undefined : effect === "neutral" && !latch.held;
    // After a pause, a datagram may be read before the timer that is overdue.
    deadmen.handleTimeout(nowMs);
    const refusal = spareMs < 0 ? "late" : this.#refusalOf(record, effect, made);
    if (refusal) {
      this.#controls.handleRefusal(frame, nowMs);
      if (steers) deadmen.handleRefusal(MAVLINK_RULE);
      return refusal;
    }
    if (!this.#signed.admit(frame, nowMs)) return "overtaken";

    if (decides) site.lastDecision = number;
    if (decides && makesSafer(effect)) site.lastRescue = number;
    if (isGroundHeartbeat(frame)) this.#heartbeat = frame;
    if (steers) deadmen.feed(MAVLINK_RULE, made.earliestMs);
    this.#controls.noteDelivery(frame, nowMs);
    this.#stop.handleGroundFrame(frame, effect, nowMs);
    this.#emit({ type: "mavlink", frame: frame.bytes, expiresAtMs: nowMs + spareMs });
    return "delivered";
  }

  #refusalOf(record: RecordOf<"mavlink_down">, effect: Effect, made: Moment): Verdict | undefined {
    if (makesSafer(effect)) return undefined;
    // The site judged it by the vehicle that it shows, and to this one it may mean something else.
    if (record.clash) return "absent";
    if (effect === "none") return undefined;
    if (this.#commands.stoppedSince(made.earliestMs)) return "stopped";
    if (effect === "change") return undefined;
    const rule = this.#commands.ruleOf(MAVLINK_RULE);
    const needsPicture = this.#commands.hasCamera && isDriving(record.frame, this.#vehicles);
    const maxPictureAgeMs = rule?.maxPictureAgeMs ?? (needsPicture ? DRIVING_PICTURE_AGE_MS : "off");
    return pictureFault({ ...rule, maxPictureAgeMs }, record);
  }
}
