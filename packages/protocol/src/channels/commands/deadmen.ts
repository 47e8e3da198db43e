import { ageOf } from "../../clock/peer-clock.js";
import type { Channel, RecordHandlers } from "../../connection/channel.js";
import type { PathBodies } from "../../path/records.js";
import { LONG_AGO, NEVER, soonest } from "../../time.js";
import { DEFAULT_BUDGET_MS } from "../../wire/budget.js";
import { MAX_COMMAND_NAMES, ROBOT_SILENCE_MS } from "../../wire/constants.js";
import { type CommandRule, commandBudgetMs } from "./command-rules.js";
import type { CommandRecord, FailsafeReason } from "./records.js";

/** Beyond this many names, the undeclared one that was first used longest ago trips and is forgotten. */
const MAX_DEADMEN = 2 * MAX_COMMAND_NAMES;
/** A program that runs its own timer gets the time rounded down, and so may report the timeout this much early. */
const EARLY_TIMER_MS = 5;

export interface Failsafe {
  readonly name: string;
  readonly reason: FailsafeReason;
}

interface Deadman {
  /** It is `NEVER` for a deadman that trips only when the link is lost. */
  periodMs: number;
  /** The earliest time at which the last accepted command was given, or `undefined` while tripped. */
  fedAtMs: number | undefined;
  /** When its last command came, or a report that was young enough for one. */
  reachedAtMs: number;
  lastTrip: CommandRecord<"failsafe"> | undefined;
}

export interface DeadmenSetup {
  ruleOf(name: string): CommandRule | undefined;
  onTrip(failsafe: Failsafe): void;
  /** Sends the record to the operator, in place of any earlier record of that name. */
  announce(record: CommandRecord<"failsafe">): void;
}

/** Keeps a deadman timer for each command name that declares one or has been used. They trip without the link. */
export class Deadmen implements Channel {
  readonly handlers: RecordHandlers<PathBodies> = {
    report: ({ sentAt }, { date }, nowMs) => this.#handleReport(ageOf(date(sentAt), nowMs).ageMaxMs, nowMs),
  };
  readonly #setup: DeadmenSetup;
  readonly #byName = new Map<string, Deadman>();
  #declared: ReadonlySet<string> = new Set();
  #trips = 0;

  constructor(setup: DeadmenSetup) {
    this.#setup = setup;
  }

  get tripped(): Failsafe[] {
    return this.records.filter(({ active }) => active).map(({ name, reason }) => ({ name, reason }));
  }

  /** The last trip of each name, and whether it still holds. */
  get records(): CommandRecord<"failsafe">[] {
    return [...this.#byName.values()].flatMap(({ lastTrip }) => lastTrip ?? []);
  }

  get timerAtMs(): number {
    return soonest(this.#byName.values(), (deadman) => Math.min(tripsAtMs(deadman), unreachedAtMs(deadman)));
  }

  /** Returns `undefined` unless that command has a timed deadman that is being fed. */
  tripsAtMs(name: string): number | undefined {
    const deadman = this.#byName.get(name);
    return deadman && tripsAtMs(deadman) < NEVER ? tripsAtMs(deadman) : undefined;
  }

  /** Call this when the rules have changed. A newly declared deadman starts tripped. One that loses its timer trips. */
  configure(declared: Iterable<string>): void {
    this.#declared = new Set(declared);
    for (const [name, deadman] of this.#byName) {
      const periodMs = this.#periodMsOf(name);
      if (periodMs === undefined || (periodMs === NEVER && deadman.periodMs < NEVER)) this.#remove(name);
      else deadman.periodMs = periodMs;
    }
    for (const name of this.#declared) {
      const periodMs = this.#periodMsOf(name) ?? NEVER;
      if (periodMs < NEVER && !this.#byName.has(name)) this.#signal(name, this.#add(name, periodMs), "startup");
    }
  }

  feed(name: string, earliestMs: number, nowMs: number): void {
    const periodMs = this.#periodMsOf(name);
    if (periodMs === undefined) return;
    const deadman = this.#byName.get(name) ?? this.#add(name, periodMs);
    deadman.fedAtMs = earliestMs;
    deadman.reachedAtMs = nowMs;
    this.#endFailsafe(deadman);
  }

  handleRefusal(name: string): void {
    if (this.tripsAtMs(name) !== undefined) this.#trip(name, "refused");
  }

  /** A program on the robot has halted by itself, for one name or for all. */
  handleProgramHalt(name: string | undefined, nowMs: number): void {
    for (const [each, deadman] of this.#byName) {
      if (name === undefined || each === name)
        this.#trip(each, nowMs + EARLY_TIMER_MS >= tripsAtMs(deadman) ? "timeout" : "program");
    }
  }

  /** A timed deadman does not trip in an outage that is shorter than its period. */
  handleLinkLost(): void {
    for (const [name, { periodMs }] of this.#byName) if (periodMs === NEVER) this.#trip(name, "link_lost");
  }

  handleTimeout(nowMs: number): void {
    for (const [name, deadman] of this.#byName) {
      if (nowMs >= tripsAtMs(deadman)) this.#trip(name, "timeout");
      if (nowMs >= unreachedAtMs(deadman)) this.#trip(name, "link_lost");
    }
  }

  tripAll(reason: "stop" | "closed" | "refused", except: readonly string[] = []): void {
    for (const name of this.#byName.keys()) if (!except.includes(name)) this.#trip(name, reason);
  }

  close(): void {
    this.tripAll("closed");
  }

  /** A path that is too slow for a command may keep the link up, but the operator cannot take a command back by it. */
  #handleReport(ageMaxMs: number, nowMs: number): void {
    for (const [name, deadman] of this.#byName) {
      if (ageMaxMs <= Math.max(DEFAULT_BUDGET_MS, commandBudgetMs(this.#setup.ruleOf(name))))
        deadman.reachedAtMs = nowMs;
    }
  }

  #periodMsOf(name: string): number | undefined {
    const { deadmanMs = NEVER } = this.#setup.ruleOf(name) ?? {};
    return deadmanMs === "off" ? undefined : deadmanMs;
  }

  #add(name: string, periodMs: number): Deadman {
    if (this.#byName.size >= MAX_DEADMEN)
      this.#remove([...this.#byName.keys()].find((each) => !this.#declared.has(each))!);
    const deadman = { periodMs, fedAtMs: undefined, reachedAtMs: LONG_AGO, lastTrip: undefined };
    this.#byName.set(name, deadman);
    return deadman;
  }

  #remove(name: string): void {
    this.#trip(name, "closed");
    this.#endFailsafe(this.#byName.get(name)!);
    this.#byName.delete(name);
  }

  #trip(name: string, reason: FailsafeReason): void {
    const deadman = this.#byName.get(name)!;
    if (deadman.fedAtMs !== undefined) this.#signal(name, deadman, reason);
  }

  #signal(name: string, deadman: Deadman, reason: FailsafeReason): void {
    deadman.fedAtMs = undefined;
    deadman.lastTrip = { type: "failsafe", serial: this.#trips++, name, reason, active: true };
    this.#setup.announce(deadman.lastTrip);
    this.#setup.onTrip({ name, reason });
  }

  #endFailsafe(deadman: Deadman): void {
    if (!deadman.lastTrip?.active) return;
    deadman.lastTrip = { ...deadman.lastTrip, active: false };
    this.#setup.announce(deadman.lastTrip);
  }
}

function unreachedAtMs({ fedAtMs, periodMs, reachedAtMs }: Deadman): number {
  return fedAtMs !== undefined && periodMs === NEVER ? reachedAtMs + ROBOT_SILENCE_MS : NEVER;
}

function tripsAtMs({ fedAtMs = NEVER, periodMs }: Deadman): number {
  return fedAtMs + periodMs;
}
