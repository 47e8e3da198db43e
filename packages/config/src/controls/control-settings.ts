// The keys of `commands.NAME.control`, each by itself. Checked settings are valid input again, and cross the link as JSON.

import { MAX_NAME_BYTES } from "@emberlink/protocol";
import * as z from "zod/mini";
import { documentationOf, documented, optional } from "../schema/documentation.js";
import {
  isSection,
  list,
  numberSetting,
  oneOf,
  onOrOff,
  type Setting,
  setting,
  shortName,
  text,
} from "../schema/values.js";

export const MAX_OPTIONS = 16;
const MAX_UNIT_BYTES = 16;
const MAX_MAGNITUDE = 1e9;
const MIN_STEP = 1e-6;

/** The names in a gamepad's standard layout. "b" is missing, because it is the console's stop. */
const GAMEPAD_BUTTONS = ["a", "x", "y", "lb", "rb", "lt", "rt", "up", "down", "left", "right"] as const;
export type GamepadButton = (typeof GAMEPAD_BUTTONS)[number];
export const GAMEPAD_AXES = ["right_stick", "dpad"] as const;

function line(maxBytes: number): Setting<string> {
  const fits = (typed: string): boolean => Buffer.byteLength(typed) <= maxBytes;
  return text(`one line of 1 to ${maxBytes} bytes`, (typed) =>
    /^[^\p{Cc}\p{Surrogate}\p{Zl}\p{Zp}]+$/u.test(typed) && fits(typed) ? typed : undefined,
  );
}

/** One input, or a list of up to four. */
function inputs<Input extends string>(
  form: string,
  read: (typed: string) => Input | undefined,
): Setting<Input | Input[]> {
  const one = text(form, (typed) => read(typed.toLowerCase()));
  return setting(form, (input) => (Array.isArray(input) ? list(one, 4) : one).safeParse(input).data);
}

/** Lets a section be written as the value of its main key alone. */
function orOnly<Section extends z.ZodMiniType>(key: string, section: Section): Setting<z.output<Section>> {
  const expand = z.transform((input: unknown): unknown => (isSection(input) ? input : { [key]: input }));
  return z.pipe(expand, section as z.ZodMiniType<z.output<Section>>);
}

const label = line(MAX_NAME_BYTES);
const bound = numberSetting(-MAX_MAGNITUDE, MAX_MAGNITUDE);
const optionValue = setting(`a number, or ${documentationOf(label).form}`, (input) =>
  Number.isFinite(input) ? (input as number) : typeof input === "string" ? label.safeParse(input).data : undefined,
);

const option = z.strictObject({
  value: documented(optionValue, {
    meaning: "what a choice sends; an option can also be this value alone",
    form: documentationOf(optionValue).form,
  }),
  label: optional(label, "what the option is called", "the value"),
});

const kind = oneOf(["button", "switch", "slider", "choice", "pad"]);

export const controlKeys = orOnly(
  "kind",
  z.strictObject({
    kind: documented(kind, {
      ...documentationOf(kind),
      meaning: "how the console shows the command; control can also be this word alone",
    }),
    label: optional(label, "what the control is called", "the command's name"),
    state: optional(
      shortName,
      "the telemetry name that reports its state",
      "the command's name; none for a button or pad",
    ),
    confirm: optional(onOrOff, "a button or switch asks before it sends", "false"),
    min: optional(bound, "a slider's least value, which it must have"),
    max: optional(bound, "a slider's greatest value, which it must have"),
    step: optional(
      numberSetting(MIN_STEP, MAX_MAGNITUDE),
      "a slider's step",
      "the least power of ten that gives at most 500 steps",
    ),
    unit: optional(line(MAX_UNIT_BYTES), "shown after a slider's value"),
    options: z.optional(list(orOnly("value", option), MAX_OPTIONS)),
    key: optional(
      inputs("a letter or digit other than W, A, S and D, which drive, or a list of them", (typed) =>
        /^(?![wasd])[a-z\d]$/.test(typed) ? typed : undefined,
      ),
      "the key that works it; down and up for a slider; up, left, down and right for a pad",
    ),
    gamepad: optional(
      inputs(`one of ${[...GAMEPAD_BUTTONS, ...GAMEPAD_AXES].join(", ")} (b is the stop), or a list of them`, (typed) =>
        [...GAMEPAD_BUTTONS, ...GAMEPAD_AXES].find((name) => name === typed),
      ),
      "the button that works it; down and up for a slider; right_stick or dpad for a pad",
    ),
  }),
);

export type ControlSettings = z.output<typeof controlKeys>;
