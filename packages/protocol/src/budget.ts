import { EmberlinkError } from "./error.js";
import { utf8 } from "./wire/bytes.js";
import { MAX_NAME_BYTES } from "./wire/constants.js";

/** Of a command, a release or a request, unless the robot sets another. */
export const DEFAULT_BUDGET_MS = 1000;
export const MAX_BUDGET_MS = 3_600_000;
/** How long past a deadline word of the outcome is waited for. It outlasts any stall that a connection does. */
export const OUTCOME_PATIENCE_MS = 10_000;

export interface CommandRule {
  readonly budgetMs?: number;
  readonly deadmanMs?: number;
  readonly maxPictureAgeMs?: number;
  /** Whose picture that is about. The first stream's unless given. */
  readonly stream?: string;
}

/** The robot's own rules, by name. */
export interface Rules {
  readonly commands: ReadonlyMap<string, CommandRule>;
  readonly requests: ReadonlyMap<string, { readonly budgetMs?: number }>;
}

/** What a site must know of a rule: when a command has expired, which picture to date it by, and whether it has a deadman. */
export type Terms = readonly [name: string, budgetMs: number, stream?: string, deadmanMs?: number];

export function isTerms(value: unknown): value is Terms {
  if (!Array.isArray(value)) return false;
  const [name, budgetMs, stream = "", deadmanMs = 0] = value;
  const fits = typeof stream === "string" && utf8(stream).length <= MAX_NAME_BYTES;
  return typeof name === "string" && Number.isFinite(budgetMs) && fits && Number.isFinite(deadmanMs);
}

/** A command that has outlived its deadman would run with the failsafe already due, so that bounds its budget too. */
export function commandBudgetMs(rule: CommandRule | undefined): number {
  return Math.min(rule?.budgetMs ?? DEFAULT_BUDGET_MS, rule?.deadmanMs ?? MAX_BUDGET_MS);
}

/** Gives it in whole milliseconds, rounded down. */
export function checkBudget(budgetMs: number | undefined): number | undefined {
  if (budgetMs === undefined) return undefined;
  if (typeof budgetMs === "number" && budgetMs >= 1 && budgetMs <= MAX_BUDGET_MS) return Math.floor(budgetMs);
  const given =
    typeof budgetMs === "number" ? budgetMs : `a value of type ${budgetMs === null ? "null" : typeof budgetMs}`;
  throw new EmberlinkError("bad_input", `budgetMs must be a number from 1 to ${MAX_BUDGET_MS}, not ${given}`);
}
