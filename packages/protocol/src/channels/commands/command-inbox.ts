import { ageOf, type Moment } from "../../clock/peer-clock.js";
import {
  type Announce,
  type Channel,
  type Peer,
  type Piggyback,
  predatesMove,
  type RecordHandlers,
} from "../../connection/channel.js";
import type { ConnectionBodies } from "../../connection/records.js";
import { RecentMap } from "../../recent-map.js";
import { LONG_AGO } from "../../time.js";
import { DEFAULT_BUDGET_MS } from "../../wire/budget.js";
import { MAX_RECEIVERS } from "../../wire/constants.js";
import { parseOrKeep } from "../../wire/format.js";
import {
  type ByCommandName,
  type CommandRule,
  type CommandRules,
  commandBudgetMs,
  pictureFault,
  type Terms,
  termsOf,
  withDefaults,
} from "./command-rules.js";
import { Deadmen, type Failsafe } from "./deadmen.js";
import { HeldControls } from "./held-controls.js";
import { type CommandBodies, type CommandHead, type CommandRecord, commandId, type Verdict } from "./records.js";
import { StopLatch } from "./stop-latch.js";
import { VerdictLog } from "./verdict-log.js";

const REMEMBERED_OPERATORS = MAX_RECEIVERS;

export type CommandEvent =
  | {
      readonly type: "command";
      readonly id: string;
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
  /** Returns whether any program would receive a command now. */
  hasListener(): boolean;
  readonly announce: Announce<CommandRecord<"latch" | "failsafe">>;
}

/** Decides which of the operator's commands reach the robot's programs. It uses the upper bound of a command's age. */
export class CommandInbox implements Channel {
  readonly handlers: RecordHandlers<CommandBodies & ConnectionBodies> = {
    stop: ({ id }, { newest }) => this.#handleStop(id, !newest),
    command: (command, { date }, nowMs) =>
      this.#log.judgeOnce(command.number, () => this.#judgeCommand(command, date(command.madeAt), nowMs)),
    release: (release, { date }, nowMs) =>
      this.#log.judgeOnce(release.number, () => this.#judgeRelease(release, date(release.madeAt), nowMs)),
    withdrawal: (withdrawal, _packet, nowMs) => this.#handleWithdrawal(withdrawal, nowMs),
    // The verdict "absent" also rejects any copy of the command that is still in flight.
    inquiry: ({ numbers }) => {
      for (const number of numbers) this.#log.judgeOnce(number, () => "absent");
    },
    clash: () => this.deadmen.tripAll("refused"),
  };
  readonly deadmen: Deadmen;
  readonly latch: StopLatch;
  readonly parts: readonly Channel[];
  readonly #host: CommandHost;
  readonly #emit: (event: CommandEvent) => void;
  readonly #logs = new RecentMap<string, VerdictLog>(REMEMBERED_OPERATORS);
  readonly #held = new HeldControls();
  #log = new VerdictLog("verdicts");
  /** The connected run of the operator. */
  #operator: Peer | undefined;
  #rules = bothCases(new Map());
  #releasedAtMs = LONG_AGO;

  constructor(host: CommandHost, emit: (event: CommandEvent) => void) {
    this.#host = host;
    this.#emit = emit;
    this.deadmen = new Deadmen({
      ruleOf: (name) => this.#rules.withoutCamera.get(name),
      onTrip: (failsafe) => {
        this.#held.halt(failsafe.name);
        emit({ type: "failsafe", ...failsafe });
      },
      announce: (record) => this.#announce(record),
    });
    this.parts = [this.deadmen];
    this.latch = new StopLatch(host.heldStop, (record) => this.#announce(record));
  }

  /** The verdicts that are still to be sent to the connected run of the operator. */
  get piggyback(): Piggyback {
    return this.#log;
  }

  get terms(): Terms[] {
    return termsOf(this.#rules.withoutCamera);
  }

  /** The names of the commands that a stop does not affect. */
  get duringStop(): string[] {
    return [...this.#rules.withoutCamera.listed].flatMap(([name, rule]) => (rule.duringStop ? name : []));
  }

  get hasCamera(): boolean {
    return this.#host.hasCamera();
  }

  ruleOf(name: string): CommandRule | undefined {
    return (this.hasCamera ? this.#rules.withCamera : this.#rules.withoutCamera).get(name);
  }

  /** Returns whether a stop has held at any time since `atMs`. */
  stoppedSince(atMs: number): boolean {
    return this.latch.held !== undefined || atMs <= this.#releasedAtMs;
  }

  configure(rules: CommandRules): void {
    const exemptBefore = this.duringStop;
    this.#rules = bothCases(rules);
    this.deadmen.configure(rules.keys());
    const [id, exempt] = [this.latch.held, this.duringStop];
    // Programs were told that the stop left these names alone, and not every name has a deadman to say otherwise.
    if (id !== undefined && exemptBefore.some((name) => !exempt.includes(name))) this.#applyStop(id);
  }

  handleConnect(peer: Peer, nowMs: number): void {
    // A press may have begun with an earlier run of the robot, which halted when it ended, or before a move.
    if (!this.#operator || peer.movedAtMs !== this.#operator.movedAtMs) this.#held.haltAll(nowMs);
    this.#operator = peer;
    this.#log = this.#logs.touch(peer.instance, () => new VerdictLog("verdicts"));
    for (const record of [this.latch.record ?? [], this.deadmen.records].flat()) this.#announce(record);
  }

  /** A release may have been lost in the outage, and the operator may have stopped asking about it. */
  handleResume(): void {
    this.latch.restate();
  }

  /** Takes back a command that expired before it could be handed over. Its verdict must not have been sent yet. */
  retract({ number, name, made }: Extract<CommandEvent, { type: "command" }>): void {
    this.#log.amend(number, "late");
    if (this.#log.isNewest(name, number)) this.#halt(name, made);
  }

  #announce(record: CommandRecord<"latch" | "failsafe">): void {
    this.#host.announce(record.type === "latch" ? "latch" : `failsafe ${record.name}`, record);
  }

  /** Holds a stop that was stored, unless another holds. */
  restoreStop(id: string): void {
    this.#handleStop(id, true);
  }

  #handleStop(id: string, overtaken: boolean): void {
    if (this.latch.stop(id, overtaken)) this.#applyStop(id);
  }

  #applyStop(id: string): void {
    this.#emit({ type: "stop", id });
    this.deadmen.tripAll("stop", this.duringStop);
  }

  #handleWithdrawal({ number, name }: CommandRecord<"withdrawal">, nowMs: number): void {
    this.#log.judgeOnce(number, () => {
      if (this.#log.noteNewest(name, number)) this.#halt(name, { atMs: nowMs, earliestMs: nowMs });
      return "absent";
    });
  }

  #judgeCommand(command: CommandRecord<"command">, made: Moment, nowMs: number): Verdict {
    const { number, name } = command;
    if (!this.#log.noteNewest(name, number)) return "overtaken";
    const rule = this.ruleOf(name);
    const spareMs = spareMsOf(command, commandBudgetMs(rule), made, nowMs);
    // After a pause, a datagram may be read before the timer that is overdue.
    this.deadmen.handleTimeout(nowMs);
    const refusal = this.#refusalOf(command, rule, made, spareMs);
    if (refusal) {
      this.#halt(name, made);
      return refusal;
    }
    this.#held.noteCommand(name, made);
    this.deadmen.feed(name, made.earliestMs, nowMs);
    const [id, value] = [commandId(this.#operator!.instance, number), parseOrKeep(command.json)];
    this.#emit({ type: "command", id, number, name, value, made, expiresAtMs: nowMs + spareMs });
    return "delivered";
  }

  #refusalOf(
    command: CommandRecord<"command">,
    rule: CommandRule | undefined,
    made: Moment,
    spareMs: number,
  ): Verdict | undefined {
    const { number, name, heldMs } = command;
    if (this.#log.ranAfter(number)) return "overtaken";
    if (spareMs < 0 || predatesMove(made, this.#operator)) return "late";
    const stoppable = !this.#rules.withoutCamera.listed.get(name)?.duringStop;
    if (stoppable && this.latch.held !== undefined) return "stopped";
    const fault = pictureFault(rule, command);
    if (fault) return fault;
    if (!this.#host.hasListener()) return "no_listener";
    if (heldMs === undefined) return undefined;
    const pressedAtMs = made.earliestMs - heldMs;
    const halted = this.#held.isHalted(name, pressedAtMs) || (stoppable && this.stoppedSince(pressedAtMs));
    return halted ? "failsafe" : undefined;
  }

  /** The operator's newest command of that name will not run, so the one before it must not go on. */
  #halt(name: string, made: Moment): void {
    this.#held.noteCommand(name, made);
    this.#held.halt(name);
    this.deadmen.handleRefusal(name);
  }

  #judgeRelease(release: CommandRecord<"release">, made: Moment, nowMs: number): Verdict {
    if (spareMsOf(release, DEFAULT_BUDGET_MS, made, nowMs) < 0 || predatesMove(made, this.#operator)) return "late";
    if (!this.latch.release(release.stop)) return "wrong_stop";
    this.#releasedAtMs = nowMs;
    this.#emit({ type: "release", id: release.stop });
    return "delivered";
  }
}

/** A camera may appear at any time, so the rules are worked out for both cases. */
function bothCases(declared: CommandRules): Record<"withCamera" | "withoutCamera", ByCommandName<CommandRule>> {
  return { withCamera: withDefaults(declared, true), withoutCamera: withDefaults(declared, false) };
}

/** Returns the time that is certainly left of the smaller of the two ends' budgets. */
function spareMsOf({ budgetMs }: CommandHead, ownBudgetMs: number, made: Moment, nowMs: number): number {
  return Math.min(ownBudgetMs, budgetMs ?? ownBudgetMs) - ageOf(made, nowMs).ageMaxMs;
}
