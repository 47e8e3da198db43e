import type { Channel, Peer, Piggyback, RecordHandlers } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { Pacer, TrafficClass } from "../../path/pacer.js";
import { RecentMap } from "../../recent-map.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { NEVER, soonest } from "../../time.js";
import { checkBudget, DEFAULT_BUDGET_MS, OUTCOME_TIMEOUT_MS } from "../../wire/budget.js";
import { utf8 } from "../../wire/bytes.js";
import { MAX_COMMAND_NAMES, MAX_OPEN_COMMANDS, REPORT_INTERVAL_MS } from "../../wire/constants.js";
import { ByCommandName, DEFAULT_TERMS, isTerms, type Terms } from "./command-rules.js";
import type { CommandBodies, CommandHead, CommandRecord, Verdict } from "./records.js";
import { Withdrawals } from "./withdrawals.js";

/** A repeat joins the first report that is this long after the last copy, which saves a datagram's headers. */
const PIGGYBACK_AFTER_MS = 25;
/** If no report has had room for a repeat by this time, it is sent alone. */
const REPEAT_AFTER_MS = PIGGYBACK_AFTER_MS + REPORT_INTERVAL_MS + 5;
/** How much longer than a round trip a verdict may take. */
const VERDICT_MARGIN_MS = 150;
const MAX_INQUIRIES = 16;
/** The most bytes that a command's type, length and numbers take. */
const COMMAND_HEAD_BYTES = 1 + 2 + 7 + 7 + 4 + 5 + 4 + 1 + 1;
/** No command has this name, so releases replace only each other. */
const RELEASE = "";

type Body = Omit<CommandRecord<"command">, keyof CommandHead> | Omit<CommandRecord<"release">, keyof CommandHead>;

export type RefusalReason =
  "stopped" | "old_picture" | "no_picture" | "no_listener" | "failsafe" | "wrong_stop" | "clash";

export type Outcome =
  | { readonly outcome: "delivered" | "expired" | "replaced" | "unknown" }
  | { readonly outcome: "refused"; readonly reason: RefusalReason };

export interface OutgoingCommand {
  /** It must be higher than that of any earlier command or release. */
  readonly number: number;
  readonly body: Body;
  readonly madeAtMs: number;
  readonly budgetMs: number | undefined;
  /** Called once, perhaps before `add` returns. */
  onOutcome(outcome: Outcome): void;
  /** Called if the command was sent and is no longer repeated, but still has no outcome. */
  onOverdue?(): void;
}

interface Open extends OutgoingCommand {
  readonly name: string;
  readonly bytes: number;
  readonly feedsDeadman: boolean;
  /** When the command, or an inquiry about it, was last sent. */
  sentAtMs: number | undefined;
  /** It is set once the command is no longer repeated. `as` is its outcome if it never arrived. */
  closed: { readonly as: Outcome; readonly atMs: number } | undefined;
}

/** Repeats the newest command of each name while it can still be in time, and finds the outcome of every command. */
export class CommandOutbox implements Channel, Outbox {
  readonly priority = PRIORITY.alert;
  readonly outboxes = [this];
  readonly piggyback: Piggyback = { fill: (...report) => this.#fillReport(...report) };
  readonly handlers: RecordHandlers<CommandBodies> = {
    verdicts: ({ verdicts }) => {
      for (const [number, verdict] of verdicts) this.#handleVerdict(number, verdict);
    },
  };
  /** The commands that have no outcome yet, by number, oldest first. */
  readonly #open = new Map<number, Open>();
  /** The open commands that are still repeated, by name, oldest first. */
  readonly #live = new Map<string, Open>();
  readonly #withdrawals = new Withdrawals();
  /** When the newest command of each name was made. */
  readonly #newestMadeAtMs = new RecentMap<string, number>(MAX_COMMAND_NAMES);
  #terms = byName(DEFAULT_TERMS);

  get timerAtMs(): number {
    return soonest(this.#open.values(), (command) => this.#timerAtMs(command));
  }

  get terms(): Terms[] {
    return [...this.#terms.listed.values()];
  }

  /** Takes the robot's notice of its rules for commands. They only guide the operator, and the robot enforces them. */
  handleTerms(terms: unknown): void {
    if (Array.isArray(terms)) this.#terms = byName(terms.filter(isTerms));
  }

  /** Returns the stream whose picture age the robot checks for this command, or `undefined` for the first stream. */
  streamOf(name: string): string | undefined {
    return this.#terms.get(name)?.[2] || undefined;
  }

  budgetMsOf(name: string): number {
    return this.#terms.get(name)?.[1] ?? DEFAULT_BUDGET_MS;
  }

  /** Returns whether the robot has said that it takes this command while it is stopped. */
  passesStop(name: string): boolean {
    return name !== RELEASE && this.#terms.listed.get(name)?.[4] === true;
  }

  add(command: OutgoingCommand, nowMs: number): void {
    const { body } = command;
    const budgetMs = checkBudget(command.budgetMs);
    const name = body.type === "command" ? body.name : RELEASE;
    const earlier = this.#live.get(name);
    // A flood of other names must not keep out a release, or a command that the robot has a rule for.
    const reserved = name === RELEASE || this.#terms.listed.has(name);
    if (!earlier && !reserved && this.#live.size >= MAX_COMMAND_NAMES)
      throw new EmberlinkError(
        "too_many_names",
        `the limit of ${MAX_COMMAND_NAMES} commands under way has been reached`,
      );

    const bytes =
      COMMAND_HEAD_BYTES + utf8(body.type === "command" ? body.stream + name + body.json : body.stop).length;
    const open = {
      ...command,
      budgetMs,
      name,
      bytes,
      feedsDeadman: typeof this.#terms.listed.get(name)?.[3] === "number",
      sentAtMs: undefined,
      closed: undefined,
    };
    const newest = command.madeAtMs >= (this.#newestMadeAtMs.get(name) ?? command.madeAtMs);
    if (newest) this.#newestMadeAtMs.set(name, command.madeAtMs);
    // A command that has already expired must not replace a live one, nor halt the robot if a newer one was given.
    if (nowMs >= this.#timerAtMs(open)) {
      if (newest) this.#withdraw(open);
      command.onOutcome({ outcome: "expired" });
      return;
    }
    this.#withdrawals.delete(name);
    if (earlier) this.#close(earlier, { outcome: "replaced" }, nowMs);
    this.#open.set(open.number, open);
    this.#live.set(name, open);
    if (this.#open.size <= MAX_OPEN_COMMANDS) return;
    this.#settle([...this.#open.values()].find(({ closed }) => closed)!, { outcome: "unknown" });
  }

  /** A stop has been given, so nothing that was given before it and that it rules out may be sent after it. */
  withdrawAll(nowMs: number): void {
    for (const command of this.#live.values()) {
      if (this.passesStop(command.name)) continue;
      this.#close(command, { outcome: "refused", reason: command.name === RELEASE ? "wrong_stop" : "stopped" }, nowMs);
    }
  }

  /** Two robots have the key, so it is not known which of them a command was meant for. */
  handleClash(clash: boolean, nowMs: number): void {
    if (!clash) return;
    for (const command of this.#live.values()) this.#close(command, { outcome: "refused", reason: "clash" }, nowMs);
  }

  handleConnect({ isNewRun }: Peer): void {
    if (!isNewRun) return;
    this.#abandonSent();
    this.#terms = byName(DEFAULT_TERMS);
  }

  close(): void {
    this.#abandonSent();
    for (const command of this.#open.values()) this.#settle(command, { outcome: "expired" });
  }

  handleTimeout(nowMs: number): void {
    for (const command of this.#open.values()) {
      if (nowMs < this.#timerAtMs(command)) continue;
      if (command.closed) this.#settle(command, { outcome: "unknown" });
      else this.#expire(command, nowMs);
    }
  }

  /** When a command needs a datagram of its own. */
  readyAtMs({ pacer }: Bond): number {
    return soonest(this.#live.values(), (command) => readyAtMs(command, pacer, REPEAT_AFTER_MS));
  }

  /** Adds all commands in order if they fit, so that none overtakes another. Otherwise it adds those that are due. */
  fill(packet: OutgoingPacket<CommandRecord>, { pacer }: Bond, nowMs: number): TrafficClass {
    const live = [...this.#live.values()];
    const due = (): Open[] =>
      live
        .filter((command) => readyAtMs(command, pacer, REPEAT_AFTER_MS) <= nowMs)
        .sort((a, b) => Number(a.sentAtMs !== undefined) - Number(b.sentAtMs !== undefined));
    this.#write(fit(live, packet) ? live : due(), packet, nowMs);
    return "alert";
  }

  /** Adds to a report the repeats and withdrawals that fit, and an inquiry about overdue verdicts. */
  #fillReport(packet: OutgoingPacket<CommandRecord>, { pacer, paths, roundTripMs }: Bond, nowMs: number): void {
    const bytesBefore = packet.bytes;
    const live = [...this.#live.values()];
    const due = live.some((command) => readyAtMs(command, pacer, PIGGYBACK_AFTER_MS) <= nowMs);
    // A report takes only its own path, which may have just failed, whereas a repeat must take them all.
    if (due && paths.length === 1 && fit(live, packet)) this.#write(live, packet, nowMs);

    this.#withdrawals.fill(packet, nowMs);
    const overdue = [...this.#open.values()]
      .filter(({ closed, sentAtMs }) => closed && nowMs >= sentAtMs! + roundTripMs + VERDICT_MARGIN_MS)
      .slice(0, MAX_INQUIRIES);
    if (overdue.length > 0 && packet.add({ type: "inquiry", numbers: overdue.map(({ number }) => number) }))
      for (const command of overdue) command.sentAtMs = nowMs;
    pacer.spendAlertShare(packet.bytes - bytesBefore, nowMs);
  }

  /** The run of the robot that could have given verdicts is gone. A command that it may have run must not run again. */
  #abandonSent(): void {
    for (const command of this.#open.values())
      if (command.sentAtMs !== undefined) this.#settle(command, { outcome: "unknown" });
  }

  #handleVerdict(number: number, verdict: Verdict): void {
    this.#withdrawals.handleVerdict(number);
    const command = this.#open.get(number);
    if (!command) return;
    if (verdict === "delivered") this.#settle(command, { outcome: "delivered" });
    else if (verdict === "late") this.#settle(command, { outcome: "expired" });
    else if (verdict === "absent" || verdict === "overtaken")
      this.#settle(command, command.closed?.as ?? { outcome: "expired" });
    else this.#settle(command, { outcome: "refused", reason: verdict });
  }

  #write(commands: readonly Open[], packet: OutgoingPacket<CommandRecord>, nowMs: number): void {
    for (const command of commands) {
      const { body, number, budgetMs, madeAtMs } = command;
      if (!packet.add({ ...body, number, budgetMs, madeAt: packet.wireTime(madeAtMs) })) return;
      command.sentAtMs = nowMs;
    }
  }

  #timerAtMs({ closed, name, madeAtMs, budgetMs }: Open): number {
    if (closed) return closed.atMs + OUTCOME_TIMEOUT_MS;
    return madeAtMs + Math.min(budgetMs ?? NEVER, this.budgetMsOf(name));
  }

  #expire(command: Open, nowMs: number): void {
    this.#withdraw(command);
    this.#close(command, { outcome: "expired" }, nowMs);
  }

  #withdraw({ name, number, madeAtMs }: Open): void {
    const deadmanMs = this.#terms.get(name)?.[3];
    if (typeof deadmanMs === "number") this.#withdrawals.add(name, number, madeAtMs + deadmanMs);
  }

  #close(command: Open, as: Outcome, nowMs: number): void {
    this.#live.delete(command.name);
    command.closed = { as, atMs: nowMs };
    if (command.sentAtMs === undefined) this.#settle(command, as);
    else command.onOverdue?.();
  }

  #settle(command: Open, outcome: Outcome): void {
    this.#open.delete(command.number);
    if (!command.closed) this.#live.delete(command.name);
    command.onOutcome(outcome);
  }
}

function byName(terms: readonly Terms[]): ByCommandName<Terms> {
  return new ByCommandName(new Map(terms.map((each) => [each[0], each])));
}

function readyAtMs({ sentAtMs, feedsDeadman }: Open, pacer: Pacer, waitMs: number): number {
  if (sentAtMs !== undefined) return Math.max(sentAtMs + waitMs, pacer.alertAtMs(false));
  return feedsDeadman ? pacer.deadmanCommandAtMs() : pacer.alertAtMs(true);
}

function fit(commands: readonly Open[], packet: OutgoingPacket<CommandRecord>): boolean {
  return commands.reduce((sum, { bytes }) => sum + bytes, 0) <= packet.freeBytes;
}
