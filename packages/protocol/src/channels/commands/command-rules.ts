import { DEFAULT_BUDGET_MS, MAX_BUDGET_MS } from "../../wire/budget.js";
import { utf8 } from "../../wire/bytes.js";
import { MAX_NAME_BYTES } from "../../wire/constants.js";
import type { ControlRule } from "./controls.js";
import type { CommandRecord } from "./records.js";

export interface CommandRule {
  readonly budgetMs?: number;
  /** Without a period, the command's failsafe trips when the link is lost. With "off" it has no failsafe. */
  readonly deadmanMs?: number | "off";
  readonly maxPictureAgeMs?: number | "off";
  /** The stream whose picture `maxPictureAgeMs` is about. The first stream unless given. */
  readonly stream?: string;
  /** A stop neither refuses the command nor trips its deadman. Unlike the rest, it holds only for the exact name. */
  readonly duringStop?: boolean;
  readonly control?: ControlRule;
}

export type CommandRules = ReadonlyMap<string, CommandRule>;

/** The command that moves the robot. It has these limits unless its rule gives others. */
const DRIVE = { name: "drive", deadmanMs: 1000, maxPictureAgeMs: 2000 } as const;

/** The part of a rule that the operator needs in order to send the command. */
export type Terms = readonly [
  name: string,
  budgetMs: number,
  stream?: string,
  deadmanMs?: number | null,
  duringStop?: true,
];

export function isTerms(value: unknown): value is Terms {
  if (!Array.isArray(value)) return false;
  const [name, budgetMs, stream = "", deadmanMs, duringStop = true] = value;
  const fits = typeof stream === "string" && utf8(stream).length <= MAX_NAME_BYTES;
  return (
    typeof name === "string" &&
    Number.isFinite(budgetMs) &&
    fits &&
    Number.isFinite(deadmanMs ?? 0) &&
    duringStop === true
  );
}

/**
 * A map from command names. A name that is not listed gets the entry of one that differs only in case, spaces or
 * punctuation, because a program on the robot may well treat `Drive` as `drive`.
 */
export class ByCommandName<Value> {
  readonly listed: ReadonlyMap<string, Value>;
  readonly #byFoldedName: ReadonlyMap<string, Value>;

  constructor(listed: ReadonlyMap<string, Value>) {
    this.listed = listed;
    this.#byFoldedName = new Map([...listed].toReversed().map(([name, value]) => [fold(name), value]));
  }

  get(name: string): Value | undefined {
    return this.listed.get(name) ?? this.#byFoldedName.get(fold(name));
  }
}

function fold(name: string): string {
  const lower = name.normalize("NFKC").toLowerCase();
  return lower.replace(/[^\p{L}\p{M}\p{N}]/gu, "") || lower;
}

/** Returns whether this is the command that moves the robot, however it is spelt. */
export function isDrive(name: string): boolean {
  return fold(name) === DRIVE.name;
}

/** Returns the declared rules, with the defaults for driving and for pads filled in. */
export function withDefaults(
  declared: ReadonlyMap<string, CommandRule>,
  hasCamera: boolean,
): ByCommandName<CommandRule> {
  const rules = new Map(declared);
  // A pad is held, as the controls for driving are, so what it moves must halt when its commands stop.
  for (const [name, rule] of declared)
    if (rule.control?.kind === "pad") rules.set(name, { ...rule, deadmanMs: rule.deadmanMs ?? DRIVE.deadmanMs });
  const spellings = [...declared.keys()].filter(isDrive);
  for (const name of spellings.length > 0 ? spellings : [DRIVE.name]) {
    const rule = declared.get(name);
    rules.set(name, {
      ...rule,
      duringStop: false,
      deadmanMs: rule?.deadmanMs ?? DRIVE.deadmanMs,
      maxPictureAgeMs: rule?.maxPictureAgeMs ?? (hasCamera ? DRIVE.maxPictureAgeMs : "off"),
    });
  }
  return new ByCommandName(rules);
}

export function termsOf(rules: ByCommandName<CommandRule>): Terms[] {
  return [...rules.listed].map(([name, rule]) => {
    const terms = [name, commandBudgetMs(rule), rule.stream ?? ""] as const;
    const deadmanMs = typeof rule.deadmanMs === "number" ? rule.deadmanMs : null;
    if (rule.duringStop) return [...terms, deadmanMs, true];
    return deadmanMs === null ? terms : [...terms, deadmanMs];
  });
}

/** The operator assumes these until the robot has sent its own. */
export const DEFAULT_TERMS: readonly Terms[] = termsOf(withDefaults(new Map(), false));

/** The deadman's period caps the budget, since an older command would run with the failsafe already due. */
export function commandBudgetMs({ budgetMs = DEFAULT_BUDGET_MS, deadmanMs }: CommandRule = {}): number {
  return Math.min(budgetMs, typeof deadmanMs === "number" ? deadmanMs : MAX_BUDGET_MS);
}

/** Returns why the rule rejects the picture that the operator saw when giving the command, if it does. */
export function pictureFault(
  rule: CommandRule | undefined,
  { pictureAgeMaxMs, stream }: Pick<CommandRecord<"command">, "pictureAgeMaxMs" | "stream">,
): "no_picture" | "old_picture" | undefined {
  if (typeof rule?.maxPictureAgeMs !== "number") return undefined;
  if (pictureAgeMaxMs === undefined || stream !== (rule.stream ?? "")) return "no_picture";
  return pictureAgeMaxMs > rule.maxPictureAgeMs ? "old_picture" : undefined;
}
