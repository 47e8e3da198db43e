import * as z from "zod/mini";
import { name, number, oneOf, type Refuse, type Spell } from "../schema-parts.js";
import { sizeBytes } from "../traffic/parse-model.js";
import type { Carriage, CheckedCarriage, Direction, Kind } from "./scenario.js";

/** The longest budget that a robot's configuration takes. */
export const MAX_DEADLINE_MS = 600_000;
/** What a robot gives a command or a request unless told. */
const USUAL_DEADLINE_MS = 1000;
const ONE_DATAGRAM_BYTES = 1000;

interface KindRules {
  /** The only one that it can take. */
  readonly direction?: Direction;
  readonly maxBytes?: number;
  readonly deadlineMs?: number;
}

const KINDS: Readonly<Record<Kind, KindRules>> = {
  message: {},
  alert: { direction: "up", maxBytes: ONE_DATAGRAM_BYTES },
  telemetry: { direction: "up", maxBytes: ONE_DATAGRAM_BYTES },
  command: { direction: "down", maxBytes: ONE_DATAGRAM_BYTES, deadlineMs: USUAL_DEADLINE_MS },
  request: { direction: "up", deadlineMs: USUAL_DEADLINE_MS },
};
const KEYS_OF_ONE_KIND = [
  ["priority", "message"],
  ["answerBytes", "request"],
  ["workMs", "request"],
] as const;

export const carriageKeys = {
  tag: name(),
  kind: z.optional(oneOf(Object.keys(KINDS) as Kind[])),
  direction: z.optional(oneOf(["up", "down"])),
  priority: z.optional(number(0, 9, "whole number")),
  deadlineMs: z.optional(number(1, MAX_DEADLINE_MS)),
  answerBytes: z.optional(sizeBytes),
  workMs: z.optional(number(0, MAX_DEADLINE_MS)),
} as const;

/** Refuses what does not go with the kind, and fills in the kind's defaults. */
export function completeCarriage<Given extends Carriage>(
  given: Given,
  largestBytes: number,
  spell: Spell,
  refuse: Refuse,
): Given & CheckedCarriage {
  const { kind = "message" } = given;
  const rules = KINDS[kind];
  const direction = rules.direction ?? given.direction ?? "up";
  if (given.direction && given.direction !== direction)
    throw refuse(["direction"], `must be ${direction} for the kind ${kind}, or left out`);
  for (const [key, owner] of KEYS_OF_ONE_KIND) {
    if (given[key] !== undefined && kind !== owner) throw refuse([spell(key)], `is for the kind ${owner}, not ${kind}`);
  }
  if (rules.maxBytes && largestBytes > rules.maxBytes) {
    const [most, largest] = [rules.maxBytes, largestBytes].map((count) => count.toLocaleString("en"));
    throw refuse([spell("sizeBytes")], `must be at most ${most} for the kind ${kind}, not ${largest}`);
  }
  return { ...given, kind, direction, deadlineMs: given.deadlineMs ?? rules.deadlineMs };
}

/** A tag names one row of the report, so all that bears it must cross in one way. */
export function checkSameWay(carriage: CheckedCarriage, first: CheckedCarriage | undefined, refuse: Refuse): void {
  if (!first || (first.kind === carriage.kind && first.direction === carriage.direction)) return;
  throw refuse(["tag"], `is already that of the kind ${first.kind}, going ${first.direction}; choose another`);
}
