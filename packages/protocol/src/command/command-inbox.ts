import { type CommandRule, commandBudgetMs, DEFAULT_BUDGET_MS, type Rules, type Terms } from "../budget.js";
import { ageOf, type Moment, type PeerClock } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import type { OrderHead, Verdict } from "../wire/command-records.js";
import type { PeerMs } from "../wire/constants.js";
import { parseOrKeep } from "../wire/format.js";
import type { RecordOf } from "../wire/packet.js";
import { Deadmen, type Failsafe } from "./deadmen.js";
import { StopLatch } from "./stop-latch.js";
import { VerdictBook } from "./verdict-book.js";

const REMEMBERED_SITES = 4;

export type CommandEvent =
  | {
      readonly type: "command";
      readonly name: string;
      readonly value: unknown;
      readonly made: Moment;
      readonly expiresAtMs: number;
    }
  | ({ readonly type: "failsafe" } & Failsafe)
  | { readonly type: "stop" | "release"; readonly id: string };

/** Decides which of the site's commands the robot is given. Every doubt about a command's age counts against it. */
export class CommandInbox {
  readonly deadmen: Deadmen;
  readonly latch: StopLatch;
  readonly #emit: (event: CommandEvent) => void;
  readonly #books = new RecentMap<string, VerdictBook>(REMEMBERED_SITES);
  #book = new VerdictBook();
  #rules: Rules["commands"] = new Map();
  #releasedAtMs = Number.NEGATIVE_INFINITY;

  constructor(heldStop: string | undefined, emit: (event: CommandEvent) => void) {
    this.#emit = emit;
    this.deadmen = new Deadmen((failsafe) => emit({ type: "failsafe", ...failsafe }));
    this.latch = new StopLatch(heldStop);
  }

  get verdicts(): VerdictBook {
    return this.#book;
  }

  get terms(): Terms[] {
    return [...this.#rules].map(([name, rule]) => {
      const terms = [name, commandBudgetMs(rule), rule.stream ?? ""] as const;
      return rule.deadmanMs === undefined ? terms : [...terms, rule.deadmanMs];
    });
  }

  ruleOf(name: string): CommandRule | undefined {
    return this.#rules.get(name);
  }

  /** Whether a stop has held at any time from then on. */
  stoppedSince(atMs: number): boolean {
    return this.latch.held !== undefined || atMs <= this.#releasedAtMs;
  }

  configure(rules: Rules["commands"]): void {
    this.#rules = rules;
    this.deadmen.configure(rules);
  }

  handleConnect(site: string): void {
    this.#book = this.#books.set(site, this.#books.get(site) ?? new VerdictBook());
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

  #judgeCommand(command: RecordOf<"command">, made: Moment, nowMs: number): Verdict {
    const { name } = command;
    const rule = this.#rules.get(name);
    const spareMs = spareMsOf(command, commandBudgetMs(rule), made, nowMs);
    if (!this.#book.admit(name, command.number)) return "overtaken";
    if (spareMs < 0) return "late";
    if (this.latch.held !== undefined) return "stopped";
    const fault = pictureFault(rule, command);
    if (fault) return fault;
    this.deadmen.feed(name, made.earliestMs, nowMs);
    this.#emit({ type: "command", name, value: parseOrKeep(command.json), made, expiresAtMs: nowMs + spareMs });
    return "delivered";
  }

  #judgeRelease(release: RecordOf<"release">, made: Moment, nowMs: number): Verdict {
    if (spareMsOf(release, DEFAULT_BUDGET_MS, made, nowMs) < 0) return "late";
    if (!this.latch.release(release.stop)) return "wrong_stop";
    this.#releasedAtMs = nowMs;
    this.#emit({ type: "release", id: release.stop });
    return "delivered";
  }
}

/** Why the picture that an order was given on will not do, if it will not. */
export function pictureFault(
  rule: CommandRule | undefined,
  { pictureAgeMaxMs, stream }: Pick<RecordOf<"command">, "pictureAgeMaxMs" | "stream">,
): "no_picture" | "old_picture" | undefined {
  if (rule?.maxPictureAgeMs === undefined) return undefined;
  if (pictureAgeMaxMs === undefined || stream !== (rule.stream ?? "")) return "no_picture";
  return pictureAgeMaxMs > rule.maxPictureAgeMs ? "old_picture" : undefined;
}

/** What is provably left of the lesser of the two ends' budgets. */
function spareMsOf({ budgetMs }: OrderHead, ownBudgetMs: number, made: Moment, nowMs: number): number {
  return Math.min(ownBudgetMs, budgetMs ?? ownBudgetMs) - ageOf(made, nowMs).ageMaxMs;
}
