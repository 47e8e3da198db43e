import { commandBudgetMs } from "../budget.js";
import { type CommandInbox, pictureFault } from "../command/command-inbox.js";
import { VerdictBook } from "../command/verdict-book.js";
import { ageOf, type Moment } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import type { Verdict } from "../wire/command-records.js";
import type { RecordOf } from "../wire/packet.js";
import { effectOf } from "./effect.js";
import { SignedOrder } from "./signed-order.js";
import { isDecision, MAVLINK_RULE, subjectOf } from "./to-vehicle.js";
import type { Vehicles } from "./vehicles.js";

const REMEMBERED_SITES = 4;
/** Twice what a site may have under way. */
const REMEMBERED_SUBJECTS = 1024;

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
  readonly #emit: (event: AutopilotEvent) => void;
  readonly #sites = new RecentMap<string, SiteRecord>(REMEMBERED_SITES);
  readonly #signed = new SignedOrder();
  #site = new SiteRecord();

  constructor(commands: CommandInbox, vehicles: Vehicles, emit: (event: AutopilotEvent) => void) {
    this.#commands = commands;
    this.#vehicles = vehicles;
    this.#emit = emit;
  }

  get verdicts(): VerdictBook {
    return this.#site.verdicts;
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
    const rule = this.#commands.ruleOf(MAVLINK_RULE);
    const [subject, effect] = [subjectOf(frame), effectOf(frame, this.#vehicles)];
    const spareMs = commandBudgetMs(rule) - ageOf(made, nowMs).ageMaxMs;
    if (number < (site.newest.get(subject) ?? -1)) return "overtaken";
    site.newest.set(subject, number);
    const decides = effect !== "none" && isDecision(frame);
    if ((decides && number < site.lastDecision) || (effect === "motion" && number < site.lastRescue))
      return "overtaken";
    if (spareMs < 0) return "late";
    if ((effect === "change" || effect === "motion") && this.#commands.stoppedSince(made.earliestMs)) return "stopped";
    const fault = effect === "motion" ? pictureFault(rule, record) : undefined;
    if (fault) return fault;
    if (!this.#signed.admit(frame, nowMs)) return "overtaken";

    if (decides) site.lastDecision = number;
    if (decides && effect === "rescue") site.lastRescue = number;
    // An unknown message may be mere chatter, which must not hide that the sticks have stopped.
    if (effect === "motion" && frame.name !== undefined)
      this.#commands.deadmen.feed(MAVLINK_RULE, made.earliestMs, nowMs);
    this.#emit({ type: "mavlink", frame: frame.bytes, expiresAtMs: nowMs + spareMs });
    return "delivered";
  }
}
