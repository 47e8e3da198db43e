import { EmberlinkError } from "@emberlink/protocol";
import { type Schema, structureOf } from "../schema/structure.js";
import { likelyMeant } from "../schema/suggestion.js";
import { formatPath, snakeCase, Validator } from "../schema/validator.js";
import { hasKey } from "../settings/config-file.js";
import { type RobotRules, robotRules } from "../settings/robot-rules.js";

const MAX_KEY_LENGTH = 300;
/** The only section that the operator may change. Budgets and failsafes belong to the robot. */
const OPERATOR_SECTION = "low_bandwidth";

const validator = new Validator({ formatKey: snakeCase, label: formatPath });

/**
 * Returns the rules with one key changed. `key` is as in a file, with dots between its parts, and `null` stands for its
 * default. Throws a "bad_option" error, also when the new value conflicts with another.
 */
export function withRule(rules: RobotRules, key: string, value: unknown): RobotRules {
  checkForm(key, value);
  const parts = key.split(".");
  const isRule = Object.keys(robotRules.shape).map(snakeCase).includes(parts[0]!);
  if (!isRule && hasKey("send", parts[0]!)) throw validator.error([parts[0]!], "cannot change while the sender runs");
  return validator.parse(robotRules, replace(robotRules, rules, parts, [], value ?? undefined));
}

/** Throws unless the operator may set this key. That does not depend on the robot's rules. */
export function checkOperatorMaySet(key: string, value: unknown): void {
  checkForm(key, value);
  if (key.startsWith(`${OPERATOR_SECTION}.`)) return;
  const meant = key.includes(".") && likelyMeant(key.split(".")[0]!, [OPERATOR_SECTION]);
  const message = `the operator can set only ${OPERATOR_SECTION}.*, not ${formatPath([key])}`;
  throw new EmberlinkError("not_allowed", meant ? `${message}; did you mean ${meant}?` : message);
}

function checkForm(key: unknown, value: unknown): void {
  if (typeof key !== "string" || key === "" || key.length > MAX_KEY_LENGTH) {
    throw new EmberlinkError("bad_input", `"key" must be a setting's name, such as "low_bandwidth.mode"`);
  }
  if (value === undefined) throw new EmberlinkError("bad_input", `"set" needs a "value", or null for the default`);
}

/** Returns a copy of `section`, which lies at `path`, with `value` at the keys `rest`. */
function replace(schema: Schema, section: unknown, rest: string[], path: string[], value: unknown): unknown {
  const structure = structureOf(schema);
  if (structure.kind === "names") {
    if (rest.length < 2)
      throw validator.error([...path, ...rest], `is a section; set one key, as in ${path[0]}.NAME.KEY`);
    // A name may have dots of its own.
    const keyCount = rest.length > 2 && isSectionOf(structure.entry, rest.at(-2)!) ? 2 : 1;
    const name = rest.slice(0, -keyCount).join(".");
    const entries = section as ReadonlyMap<string, unknown>;
    const entry = replace(structure.entry, entries.get(name), rest.slice(-keyCount), [...path, name], value);
    return new Map(entries).set(name, entry);
  }
  const [typed, ...below] = rest;
  if (structure.kind !== "keys") {
    if (typed === undefined) return value;
    throw validator.error(path, "has no keys under it");
  }
  const { shape } = structure;
  // A section that may be absent, as a control may, is also set or removed as a whole.
  if (typed === undefined && schema._zod.def.type === "optional") return value;
  if (typed === undefined)
    throw validator.error(path, `is a section; set one of ${Object.keys(shape).map(snakeCase).join(", ")}`);
  const key = validator.at(...path).findKey(shape, typed);
  const values = section as Readonly<Record<string, unknown>> | undefined;
  return { ...values, [key]: replace(shape[key]!, values?.[key], below, [...path, typed], value) };
}

function isSectionOf(schema: Schema, key: string): boolean {
  const structure = structureOf(schema);
  return (
    structure.kind === "keys" &&
    Object.hasOwn(structure.shape, key) &&
    structureOf(structure.shape[key]!).kind === "keys"
  );
}
