import * as z from "zod/mini";
import { exactName } from "../schema/values.js";
import { type Control, withControlDefaults } from "./control.js";
import { controlFaults, MAX_CONTROLS } from "./control-faults.js";
import { controlKeys } from "./control-settings.js";

const entry = z.tuple([exactName(), controlKeys]);

/** Reads the controls that a robot has sent, by command name. It leaves out each that settings would have refused. */
export function readDeclaredControls(declared: unknown): Map<string, Control> {
  const entries = (Array.isArray(declared) ? declared : [])
    .slice(0, MAX_CONTROLS)
    .map((each) => entry.safeParse(each).data);
  const rules = new Map(entries.filter((each) => each !== undefined).map(([name, control]) => [name, { control }]));
  for (const { path } of controlFaults(rules)) rules.delete(path[0] as string);
  return new Map([...rules].map(([name, { control }]) => [name, withControlDefaults(name, control)]));
}
