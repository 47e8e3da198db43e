import { DEFAULT_BUDGET_MS, type Rules } from "../budget.js";
import { ageOf, type Moment, type PeerClock } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import type { OrderHead, Verdict } from "../wire/command-records.js";
import type { PeerMs } from "../wire/constants.js";
import { parseOrKeep } from "../wire/format.js";
import type { RecordOf } from "../wire/packet.js";
import {
  type ByCommandName,
  type CommandRule,
  commandBudgetMs,
  pictureFault,
  type Terms,
  termsOf,
  withDefaults,
} from "./command-rules.js";
import { Deadmen, type Failsafe } from "./deadmen.js";
import { HeldControls } from "./held-controls.js";
import { StopLatch } from "./stop-latch.js";
import { VerdictBook } from "./verdict-book.js";

const REMEMBERED_SITES = 4;

export type CommandEvent =
  | {
      readonly type: "command";
      readonly number: number;
      readonly name: string;
      readonly value: unknown;
      readonly made: Moment;
      readonly expiresAtMs: number;
    }
  | ({ readonly type: "failsafe" } & Failsafe)
  | { readonly type: "stop" | "release"; readonly id: string };

/** What the inbox must know of the rest of the robot's end. */
export interface CommandHost {
  /** The id of the stop that held when an earlier run ended. */
  readonly heldStop: string | undefined;
  hasCamera(): boolean;
  /** Whether any program would be handed a command now. */
  hasListener(): boolean;
  /** Repeats the record to the site until it has arrived, if there is a connection. */
  announce(record: RecordOf<"latch" | "failsafe">): void;
}

/** Decides which of the site's commands the robot is given. Every doubt about a command's age counts against it. */
export class CommandInbox {
  readonly deadmen: Deadmen;
  readonly latch: StopLatch;
  readonly #host: CommandHost;
  readonly #emit: (event: CommandEvent) => void;
  readonly #books = new RecentMap<string, VerdictBook>(REMEMBERED_SITES);
  readonly #held = new HeldControls();
  #book = new VerdictBook();
  #rules = bothCases(new Map());
  #releasedAtMs = Number.NEGATIVE_INFINITY;

  constructor(host: CommandHost, emit: (event: CommandEvent) => void) {
    this.#host = host;
    this.#emit = emit;
    this.deadmen = new Deadmen({
      ruleOf: (name) => this.#rules.withoutCamera.get(name),
      onTrip: (failsafe) => {
        this.#held.halt(failsafe.name);
        emit({ type: "failsafe", ...failsafe });
      },
      tell: host.announce,
    });
    this.latch = new StopLatch(host.heldStop, host.announce);
  }

  get verdicts(): VerdictBook {
    return this.#book;
  }

  get terms(): Terms[] {
    return termsOf(this.#rules.withoutCamera);
  }

  get hasCamera(): boolean {
    return this.#host.hasCamera();
  }

  ruleOf(name: string): CommandRule | undefined {
    return (this.hasCamera ? this.#rules.withCamera : this.#rules.withoutCamera).get(name);
  }

  /** Whether a stop has held at any time from then on. */
  stoppedSince(atMs: number): boolean {
    return this.latch.held !== undefined || atMs <= this.#releasedAtMs;
  }

  configure(rules: Rules["commands"]): void {
    this.#rules = bothCases(rules);
    this.deadmen.configure(rules.keys());
  }

  handleConnect(site: string, nowMs: number): void {
    // A press may have begun with an earlier run of the robot, which halted when it ended.
    if (this.#books.values().length === 0) this.#held.haltAll(nowMs);
    this.#book = this.#books.set(site, this.#books.get(site) ?? new VerdictBook());
    for (const record of [this.latch.record ?? [], this.deadmen.records].flat()) this.#host.announce(record);
  }

  handleStop(id: string, overtaken: boolean): void {
    if (!this.latch.stop(id, overtaken)) return;
    this.#emit({ type: "stop", id });
    this.deadmen.tripAll("stop");
  }

  handleOrder(order: RecordOf<"command" | "release">, clock: PeerClock, nowMs: number): void {
    const made = clock.toMoment(order.madeAt as PeerMs, nowMs);
    this.#book.judgeOnce(order.number, () =>
      order.type === "command" ? this.#judgeCommand(order, made, nowMs) : this.#judgeRelease(order, made, nowMs),
    );
  }

  /** Saying that a command never came also keeps out any copy that is still under way. */
  handleInquiry(numbers: readonly number[]): void {
    for (const number of numbers) this.#book.judgeOnce(number, () => "absent");
  }

  handleWithdrawal({ number, name }: RecordOf<"withdrawal">, nowMs: number): void {
    this.#book.judgeOnce(number, () => {
      if (this.#book.noteNewest(name, number)) this.#halt(name, nowMs);
      return "absent";
    });
  }

  /** Takes back a command that expired before it could be handed over. Its verdict must not have been sent yet. */
  retract({ number, name, made }: Extract<CommandEvent, { type: "command" }>): void {
    this.#book.amend(number, "late");
    if (this.#book.isNewest(name, number)) this.#halt(name, made.atMs);
  }

  #judgeCommand(command: RecordOf<"command">, made: Moment, nowMs: number): Verdict {
    const { number, name } = command;
    if (!this.#book.noteNewest(name, number)) return "overtaken";
    const rule = this.ruleOf(name);
    const spareMs = spareMsOf(command, commandBudgetMs(rule), made, nowMs);
    // After a pause, a datagram may be read before the timer that is overdue.
    this.deadmen.handleTimeout(nowMs);
    const refusal = this.#refusalOf(command, rule, made, spareMs);
    if (refusal) {
      this.#halt(name, made.atMs);
      return refusal;
    }
    this.#held.noteCommand(name, made.atMs);
    this.deadmen.feed(name, made.earliestMs);
    this.#emit({ type: "command", number, name, value: parseOrKeep(command.json), made, expiresAtMs: nowMs + spareMs });
    return "delivered";
  }

  #refusalOf(
    command: RecordOf<"command">,
    rule: CommandRule | undefined,
    made: Moment,
    spareMs: number,
  ): Verdict | undefined {
    const { number, name, heldMs } = command;
    if (this.#book.ranAfter(number)) return "overtaken";
    if (spareMs < 0) return "late";
    if (this.latch.held !== undefined) return "stopped";
    const fault = pictureFault(rule, command);
    if (fault) return fault;
    if (!this.#host.hasListener()) return "no_listener";
    return heldMs !== undefined && this.#held.isHalted(name, made.earliestMs - heldMs) ? "failsafe" : undefined;
  }

  /** The operator's newest command of that name will not run, so the one before it must not go on. */
  #halt(name: string, madeAtMs: number): void {
    this.#held.noteCommand(name, madeAtMs);
    this.#held.halt(name);
    this.deadmen.handleRefusal(name);
  }

  #judgeRelease(release: RecordOf<"release">, made: Moment, nowMs: number): Verdict {
    if (spareMsOf(release, DEFAULT_BUDGET_MS, made, nowMs) < 0) return "late";
    if (!this.latch.release(release.stop)) return "wrong_stop";
    this.#releasedAtMs = nowMs;
    this.#held.haltAll(nowMs);
    this.#emit({ type: "release", id: release.stop });
    return "delivered";
  }
}

/** A camera may appear at any time, so the rules are worked out for both cases. */
function bothCases(declared: Rules["commands"]): Record<"withCamera" | "withoutCamera", ByCommandName<CommandRule>> {
  return { withCamera: withDefaults(declared, true), withoutCamera: withDefaults(declared, false) };
}

/** What is provably left of the lesser of the two ends' budgets. */
function spareMsOf({ budgetMs }: OrderHead, ownBudgetMs: number, made: Moment, nowMs: number): number {
  return Math.min(ownBudgetMs, budgetMs ?? ownBudgetMs) - ageOf(made, nowMs).ageMaxMs;
}
