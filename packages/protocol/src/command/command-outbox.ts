import { checkBudget, DEFAULT_BUDGET_MS, OUTCOME_PATIENCE_MS } from "../budget.js";
import { EmberlinkError } from "../error.js";
import { RecentMap } from "../recent-map.js";
import type { Outgoing } from "../sender/outgoing.js";
import type { Pacer } from "../sender/pacer.js";
import { utf8 } from "../wire/bytes.js";
import type { OrderHead, Verdict } from "../wire/command-records.js";
import { MAX_COMMAND_NAMES, MAX_OPEN_COMMANDS, REPORT_INTERVAL_MS } from "../wire/constants.js";
import type { RecordOf } from "../wire/packet.js";
import { ByCommandName, DEFAULT_TERMS, type Terms } from "./command-rules.js";
import { Withdrawals } from "./withdrawals.js";

const NEVER = Number.POSITIVE_INFINITY;
/** A repeat rides in the first report this long after the last copy, which saves it a datagram's headers. */
const RIDE_AFTER_MS = 25;
/** If no report had room for it, it goes alone. */
const REPEAT_AFTER_MS = RIDE_AFTER_MS + REPORT_INTERVAL_MS + 5;
/** How much longer than a round trip a verdict may take. */
const VERDICT_MARGIN_MS = 150;
const MAX_INQUIRIES = 16;
/** A command's type, length and numbers, each at its longest. */
export const COMMAND_HEAD_BYTES = 1 + 2 + 7 + 7 + 4 + 5 + 4 + 1 + 1;
/** No command has this name, so releases replace only each other. */
const RELEASE = "";

type Body = Omit<RecordOf<"command">, keyof OrderHead> | Omit<RecordOf<"release">, keyof OrderHead>;

export type RefusalReason =
  "stopped" | "old_picture" | "no_picture" | "no_listener" | "failsafe" | "wrong_stop" | "clash";

export type Outcome =
  | { readonly outcome: "delivered" | "expired" | "replaced" | "unknown" }
  | { readonly outcome: "refused"; readonly reason: RefusalReason };

export interface Order {
  readonly body: Body;
  readonly madeAtMs: number;
  readonly budgetMs: number | undefined;
  /** Called once, perhaps before `add` returns. */
  onOutcome(outcome: Outcome): void;
  /** Called if it has left and is no longer repeated, and yet has no outcome. */
  onOverdue?(): void;
}

interface Open extends Order {
  readonly number: number;
  readonly name: string;
  readonly bytes: number;
  readonly feedsDeadman: boolean;
  /** When it, or an inquiry after it, last left. */
  sentAtMs: number | undefined;
  /** Set once it is no longer repeated: what became of it, if it turns out never to have arrived. */
  closed: { readonly as: Outcome; readonly atMs: number } | undefined;
}

/** Repeats the newest command of each name while it can still be in time, and finds out what became of every one. */
export class CommandOutbox {
  /** By number, oldest first: all that have no outcome yet. */
  readonly #open = new Map<number, Open>();
  /** By name, oldest first: those of them that are still repeated. */
  readonly #live = new Map<string, Open>();
  readonly #withdrawals = new Withdrawals();
  /** By name: when the newest command so far was made. */
  readonly #newestMadeAtMs = new RecentMap<string, number>(MAX_COMMAND_NAMES);
  #terms = byName(DEFAULT_TERMS);
  #nextNumber = 0;

  get timerAtMs(): number {
    let soonestMs = NEVER;
    for (const order of this.#open.values()) soonestMs = Math.min(soonestMs, this.#timerAtMs(order));
    return soonestMs;
  }

  get terms(): Terms[] {
    return [...this.#terms.listed.values()];
  }

  /** These only guide the site. It is the robot that enforces them. */
  setTerms(terms: readonly Terms[]): void {
    this.#terms = byName(terms);
  }

  /** The stream whose picture the robot wants to know the age of, unless that is the first. */
  streamOf(name: string): string | undefined {
    return this.#terms.get(name)?.[2] || undefined;
  }

  budgetMsOf(name: string): number {
    return this.#terms.get(name)?.[1] ?? DEFAULT_BUDGET_MS;
  }

  add(order: Order, nowMs: number): void {
    const { body } = order;
    const budgetMs = checkBudget(order.budgetMs);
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
      ...order,
      budgetMs,
      number: this.#nextNumber++,
      name,
      bytes,
      feedsDeadman: this.#terms.listed.get(name)?.[3] !== undefined,
      sentAtMs: undefined,
      closed: undefined,
    };
    const newest = order.madeAtMs >= (this.#newestMadeAtMs.get(name) ?? order.madeAtMs);
    if (newest) this.#newestMadeAtMs.set(name, order.madeAtMs);
    // One that is dead on arrival must not displace one that is not, nor halt the robot if a newer one was given.
    if (nowMs >= this.#timerAtMs(open)) {
      if (newest) this.#withdraw(open);
      order.onOutcome({ outcome: "expired" });
      return;
    }
    this.#withdrawals.delete(name);
    if (earlier) this.#close(earlier, { outcome: "replaced" }, nowMs);
    this.#open.set(open.number, open);
    this.#live.set(name, open);
    if (this.#open.size <= MAX_OPEN_COMMANDS) return;
    this.#settle([...this.#open.values()].find(({ closed }) => closed)!, { outcome: "unknown" });
  }

  /** A stop has been given, so nothing that was given before it may be sent after it. */
  withdrawAll(nowMs: number): void {
    for (const order of this.#live.values()) {
      this.#close(order, { outcome: "refused", reason: order.name === RELEASE ? "wrong_stop" : "stopped" }, nowMs);
    }
  }

  /** Two robots have the key, so there is no telling which of them an order was meant for. */
  withdrawForClash(nowMs: number): void {
    for (const order of this.#live.values()) this.#close(order, { outcome: "refused", reason: "clash" }, nowMs);
  }

  /** The run of the robot that could have given verdicts is gone. A command that it may have run must not run again. */
  abandonSent(): void {
    for (const order of this.#open.values())
      if (order.sentAtMs !== undefined) this.#settle(order, { outcome: "unknown" });
  }

  abandonAll(): void {
    this.abandonSent();
    for (const order of this.#open.values()) this.#settle(order, { outcome: "expired" });
  }

  handleVerdict(number: number, verdict: Verdict): void {
    this.#withdrawals.handleVerdict(number);
    const order = this.#open.get(number);
    if (!order) return;
    if (verdict === "delivered") this.#settle(order, { outcome: "delivered" });
    else if (verdict === "late") this.#settle(order, { outcome: "expired" });
    else if (verdict === "absent" || verdict === "overtaken")
      this.#settle(order, order.closed?.as ?? { outcome: "expired" });
    else this.#settle(order, { outcome: "refused", reason: verdict });
  }

  handleTimeout(nowMs: number): void {
    for (const order of this.#open.values()) {
      if (nowMs < this.#timerAtMs(order)) continue;
      if (order.closed) this.#settle(order, { outcome: "unknown" });
      else this.#expire(order, nowMs);
    }
  }

  /** When a command needs a datagram of its own. */
  readyAtMs(pacer: Pacer): number {
    let soonestMs = NEVER;
    for (const order of this.#live.values()) soonestMs = Math.min(soonestMs, readyAtMs(order, pacer, REPEAT_AFTER_MS));
    return soonestMs;
  }

  /** Adds all commands in their order if they fit, so that none overtakes another. If not, those that are due. */
  fill(outgoing: Outgoing, pacer: Pacer, nowMs: number): void {
    const live = [...this.#live.values()];
    const due = (): Open[] =>
      live
        .filter((order) => readyAtMs(order, pacer, REPEAT_AFTER_MS) <= nowMs)
        .sort((a, b) => Number(a.sentAtMs !== undefined) - Number(b.sentAtMs !== undefined));
    this.#write(fit(live, outgoing) ? live : due(), outgoing, nowMs);
  }

  /** Adds to a report the repeats and withdrawals that it has room for, and inquiries after the verdicts that are overdue. */
  ride(outgoing: Outgoing, pacer: Pacer, roundTripMs: number, nowMs: number): void {
    const live = [...this.#live.values()];
    if (live.some((order) => readyAtMs(order, pacer, RIDE_AFTER_MS) <= nowMs) && fit(live, outgoing))
      this.#write(live, outgoing, nowMs);

    this.#withdrawals.fill(outgoing, nowMs);
    const overdue = [...this.#open.values()]
      .filter(({ closed, sentAtMs }) => closed && nowMs >= sentAtMs! + roundTripMs + VERDICT_MARGIN_MS)
      .slice(0, MAX_INQUIRIES);
    if (overdue.length === 0 || !outgoing.add({ type: "inquiry", numbers: overdue.map(({ number }) => number) }))
      return;
    for (const order of overdue) order.sentAtMs = nowMs;
  }

  #write(orders: readonly Open[], outgoing: Outgoing, nowMs: number): void {
    for (const order of orders) {
      const { body, number, budgetMs, madeAtMs } = order;
      const first = outgoing.packet.empty;
      // One that does not fit even alone was given before a smaller MTU was known. It waits its turn until it expires.
      if (!outgoing.add({ ...body, number, budgetMs, madeAt: outgoing.wireTime(madeAtMs) }) && !first) return;
      order.sentAtMs = nowMs;
    }
  }

  #timerAtMs({ closed, name, madeAtMs, budgetMs }: Open): number {
    if (closed) return closed.atMs + OUTCOME_PATIENCE_MS;
    return madeAtMs + Math.min(budgetMs ?? NEVER, this.budgetMsOf(name));
  }

  #expire(order: Open, nowMs: number): void {
    this.#withdraw(order);
    this.#close(order, { outcome: "expired" }, nowMs);
  }

  #withdraw({ name, number, madeAtMs }: Open): void {
    const deadmanMs = this.#terms.get(name)?.[3];
    if (deadmanMs !== undefined) this.#withdrawals.add(name, number, madeAtMs + deadmanMs);
  }

  #close(order: Open, as: Outcome, nowMs: number): void {
    this.#live.delete(order.name);
    order.closed = { as, atMs: nowMs };
    if (order.sentAtMs === undefined) this.#settle(order, as);
    else order.onOverdue?.();
  }

  #settle(order: Open, outcome: Outcome): void {
    this.#open.delete(order.number);
    if (!order.closed) this.#live.delete(order.name);
    order.onOutcome(outcome);
  }
}

function byName(terms: readonly Terms[]): ByCommandName<Terms> {
  return new ByCommandName(new Map(terms.map((each) => [each[0], each])));
}

function readyAtMs({ sentAtMs, feedsDeadman }: Open, pacer: Pacer, waitMs: number): number {
  if (sentAtMs !== undefined) return Math.max(sentAtMs + waitMs, pacer.alertAtMs(false));
  return feedsDeadman ? pacer.driveAtMs() : pacer.alertAtMs(true);
}

function fit(orders: readonly Open[], outgoing: Outgoing): boolean {
  return orders.reduce((sum, { bytes }) => sum + bytes, 0) <= outgoing.packet.freeBytes;
}
