import { isFromProgram, type RecordedEvent, type Timed } from "@emberlink/adapters/mcap";
import { ReplayEventList } from "./event-list.js";
import { withData } from "./event-text.js";
import type { CommandRow } from "./replay-messages.js";

/** The most commands that wait for an outcome. Each gets one within 10 s, so only a damaged file has this many. */
const MAX_PENDING = 100_000;
/** This is five hours of undelivered commands at 10 Hz. */
const MAX_UNDELIVERED = 200_000;

export type Command = Extract<RecordedEvent, { type: "command" }>;
type OutcomeLabel = Pick<CommandRow, "outcome" | "tone">;

const DELIVERED: OutcomeLabel = { outcome: "Arrived", tone: "good" };
const NOT_RECORDED: OutcomeLabel = { outcome: "No outcome was recorded", tone: "warn" };
const NOT_INDEXED: OutcomeLabel = { outcome: "See the list of commands", tone: "warn" };
const OUTCOMES: ReadonlyMap<string, OutcomeLabel> = new Map([
  ["delivered", DELIVERED],
  ["replaced", { outcome: "Replaced before it arrived", tone: "warn" }],
  ["expired", { outcome: "Did not arrive in time", tone: "bad" }],
  ["unknown", { outcome: "Not known whether it arrived", tone: "warn" }],
]);
const REFUSALS: ReadonlyMap<string, string> = new Map([
  ["stopped", "a stop held"],
  ["old_picture", "the picture was too old"],
  ["no_picture", "the picture was not whole"],
  ["no_listener", "no program was listening"],
  ["failsafe", "held through a failsafe"],
  ["clash", "two robots shared the key"],
]);

/** Pairs each command with its outcome, which the recording has up to 10 s later, or just before it. */
export class CommandIndex {
  /** A row for each burst of one name and outcome. */
  readonly log = new ReplayEventList(1);
  /** By robot and id: a command that waits for its outcome, or an outcome that waits for its command. */
  readonly #pending = new Map<string, Timed<Command> | OutcomeLabel>();
  /** By robot and id. Most are delivered, so those are not kept. */
  readonly #undelivered = new Map<string, OutcomeLabel>();
  /** From this time on, `#undelivered` may be incomplete. */
  #fullFromMs = Number.POSITIVE_INFINITY;

  /** Takes every event, in order. */
  add({ atMs, value }: Timed<RecordedEvent>): void {
    if (value.type === "command") this.#pair(keyOf(value), { atMs, value });
    if (value.type === "outcome" && value.of === "command") this.#pair(keyOf(value), labelOf(value));
  }

  /** Call after the last event. */
  finish(): void {
    for (const key of this.#pending.keys()) this.#giveUp(key);
  }

  describe({ atMs, value }: Timed<Command>): CommandRow {
    const label = this.#undelivered.get(keyOf(value)) ?? (atMs < this.#fullFromMs ? DELIVERED : NOT_INDEXED);
    return { robot: value.robot, text: textOf(value), ...label };
  }

  #pair(key: string, half: Timed<Command> | OutcomeLabel): void {
    const other = this.#pending.get(key);
    this.#pending.delete(key);
    if (other && "value" in other && "outcome" in half) this.#settle(other, half);
    else if (other && "outcome" in other && "value" in half) this.#settle(half, other);
    else this.#pending.set(key, half);
    if (this.#pending.size > MAX_PENDING) this.#giveUp(this.#pending.keys().next().value!);
  }

  #giveUp(key: string): void {
    const half = this.#pending.get(key)!;
    this.#pending.delete(key);
    if ("value" in half) this.#settle(half, NOT_RECORDED);
  }

  #settle({ atMs, value }: Timed<Command>, label: OutcomeLabel): void {
    const { robot, name } = value;
    const { outcome, tone } = label;
    this.log.add(`${name}\0${outcome}\0${value.origin}`, { atMs, robot, text: textOf(value), detail: outcome, tone });
    if (label === DELIVERED) return;
    if (this.#undelivered.size < MAX_UNDELIVERED) this.#undelivered.set(keyOf(value), label);
    else this.#fullFromMs = Math.min(this.#fullFromMs, atMs);
  }
}

/** A program needs no control, so its command must not pass for that of the user who is named beside it. */
function textOf({ name, data, origin }: Command): string {
  return `${isFromProgram({ origin }) ? "a program's " : ""}${withData(name, data)}`;
}

function keyOf({ robot, id }: { readonly robot: string; readonly id: string }): string {
  return `${robot}\0${id}`;
}

/** A later release may record outcomes and reasons that this one has no words for. */
function labelOf({ outcome, reason = "" }: { readonly outcome: string; readonly reason?: string }): OutcomeLabel {
  if (outcome === "refused") return { outcome: `Refused: ${REFUSALS.get(reason) ?? reason}`, tone: "bad" };
  return OUTCOMES.get(outcome) ?? { outcome, tone: "warn" };
}
