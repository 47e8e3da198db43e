// The checks that span several keys of a control, or several commands.

import { isDrive, MAVLINK_RULE } from "@emberlink/protocol";
import { formatPath, type KeyPath } from "../schema/validator.js";
import { type ControlSettings, GAMEPAD_AXES, MAX_OPTIONS } from "./control-settings.js";

export const MAX_CONTROLS = 32;
const MIN_RANGE = 1e-6;
const DPAD_BUTTONS = ["up", "down", "left", "right"];

type Kind = ControlSettings["kind"];

const KINDS_WITH: Readonly<Partial<Record<keyof ControlSettings, readonly Kind[]>>> = {
  confirm: ["button", "switch"],
  min: ["slider"],
  max: ["slider"],
  step: ["slider"],
  unit: ["slider"],
  options: ["choice"],
};

interface Rule {
  readonly duringStop?: boolean | undefined;
  readonly control?: ControlSettings | undefined;
}

/** `path` starts with the command's name, and `message` follows "must be". */
interface Fault {
  readonly path: KeyPath;
  readonly input: unknown;
  readonly message: string;
}

/** Returns the first fault of each command that has one. Of two that share a binding, the later is at fault. */
export function controlFaults(commands: ReadonlyMap<string, Rule>): Fault[] {
  /** The command that has each binding. */
  const owners = new Map<string, string>();
  let count = 0;
  return [...commands].flatMap(([name, { duringStop, control }]): Fault[] => {
    if (isDrive(name) || name === MAVLINK_RULE) {
      const [key, input] = duringStop ? ["duringStop", true] : ["control", control?.kind];
      return input ? [{ path: [name, key], input, message: "left out for a command that drives the robot" }] : [];
    }
    if (!control) return [];
    if (++count > MAX_CONTROLS) {
      const message = `left out, since a robot can have at most ${MAX_CONTROLS} controls`;
      return [{ path: [name, "control"], input: control.kind, message }];
    }
    const fault =
      misplacedKey(control) ??
      rangeFault(control) ??
      optionsFault(control) ??
      bindingFault(control) ??
      claimBindings(name, control, owners);
    if (!fault) return [];
    const [key, message, part] = fault;
    return [{ path: [name, "control", key], input: part ?? control[key], message }];
  });
}

/** The value that is shown is the key's, unless a `part` of it is given. */
type KeyFault = readonly [key: keyof ControlSettings, message: string, part?: unknown] | undefined;

function misplacedKey(control: ControlSettings): KeyFault {
  const keys = Object.keys(control) as (keyof ControlSettings)[];
  const key = keys.find((each) => control[each] !== undefined && KINDS_WITH[each]?.includes(control.kind) === false);
  return key && [key, `left out for a ${control.kind}, since only a ${KINDS_WITH[key]!.join(" or ")} has it`];
}

function rangeFault({ kind, min, max, step = 0 }: ControlSettings): KeyFault {
  if (kind !== "slider") return undefined;
  if (min === undefined) return ["min", "the slider's least value"];
  if (max === undefined || max - min < MIN_RANGE) return ["max", `a number above min, which is ${min}`];
  // The subtraction may round down, as 0.3 - 0.1 does.
  return step > max - min + MIN_RANGE / 2 ? ["step", "at most the distance from min to max"] : undefined;
}

function optionsFault({ kind, options = [] }: ControlSettings): KeyFault {
  if (kind !== "choice") return undefined;
  if (options.length < 2) return ["options", `a list of 2 to ${MAX_OPTIONS} options, as in [low, high]`];
  const values = options.map(({ value }) => String(value));
  const repeated = values.find((value, index) => values.indexOf(value) < index);
  return repeated === undefined ? undefined : ["options", "a list with each value once", repeated];
}

function bindingFault({ kind, key, gamepad }: ControlSettings): KeyFault {
  const countOf = (binding: string | string[]): number | "one" => (Array.isArray(binding) ? binding.length : "one");
  const [count, keys, buttons] =
    kind === "slider"
      ? [2, "two keys for a slider, as in [down, up]", "two buttons for a slider, as in [down, up]"]
      : kind === "pad"
        ? [4, "four keys for a pad, as in [up, left, down, right]", `${GAMEPAD_AXES.join(" or ")} for a pad`]
        : ["one", `one key for a ${kind}`, `one button for a ${kind}`];
  if (key !== undefined && countOf(key) !== count) return ["key", keys];
  if (gamepad === undefined) return undefined;
  const hasAxes = GAMEPAD_AXES.some((name) => [gamepad].flat().includes(name));
  const suits = kind === "pad" ? hasAxes && countOf(gamepad) === "one" : !hasAxes && countOf(gamepad) === count;
  return suits ? undefined : ["gamepad", buttons];
}

function claimBindings(name: string, control: ControlSettings, owners: Map<string, string>): KeyFault {
  for (const key of ["key", "gamepad"] as const) {
    for (const input of [control[key] ?? []].flat()) {
      for (const part of input === "dpad" ? DPAD_BUTTONS : [input]) {
        const owner = owners.get(`${key} ${part}`);
        if (owner !== undefined) return [key, `one that ${formatPath([owner])} does not use already`, input];
        owners.set(`${key} ${part}`, name);
      }
    }
  }
  return undefined;
}
