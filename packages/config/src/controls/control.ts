// A control with all of its defaults, as the operator's end gives it to programs and to the console.

import { stateNameOf } from "@emberlink/protocol";
import type { ControlSettings, GamepadButton } from "./control-settings.js";

/** A slider without a `step` has at most this many, each a power of ten. */
const MAX_DEFAULT_STEPS = 500;

export interface ControlOption {
  readonly value: string | number;
  readonly label: string;
}

/** A key is a lower-case letter or a digit, and stands for its position on a US keyboard. */
interface Binding<Key, Gamepad> {
  readonly key: Key | null;
  readonly gamepad: Gamepad | null;
}

type DownAndUp<Input> = readonly [down: Input, up: Input];

export type Control = {
  readonly label: string;
  /** The telemetry name that reports its state. */
  readonly state: string | null;
} /** The command's data is `null`. */ & (
  | ({ readonly kind: "button"; readonly confirm: boolean } & Binding<string, GamepadButton>)
  /** The data and the state are `true` or `false`. */
  | ({ readonly kind: "switch"; readonly confirm: boolean } & Binding<string, GamepadButton>)
  /** The data and the state are a number. */
  | ({
      readonly kind: "slider";
      readonly min: number;
      readonly max: number;
      readonly step: number;
      readonly unit: string;
    } & Binding<DownAndUp<string>, DownAndUp<GamepadButton>>)
  /** The data and the state are an option's value. The binding steps to the next option. */
  | ({ readonly kind: "choice"; readonly options: readonly ControlOption[] } & Binding<string, GamepadButton>)
  /** The data is `{ x, y }`, each from -1 to 1, with right and up positive. It is repeated while held. */
  | ({ readonly kind: "pad" } & Binding<
      readonly [up: string, left: string, down: string, right: string],
      "right_stick" | "dpad"
    >)
);

/** `settings` must have been validated, which ensures that the keys and bindings suit the kind. */
export function withControlDefaults(command: string, settings: ControlSettings): Control {
  const { kind, label = command, key = null, gamepad = null, confirm = false, options = [] } = settings;
  const { min = 0, max = 0, step = defaultStep(max - min), unit = "" } = settings;
  const ofKind = {
    button: { confirm },
    switch: { confirm },
    slider: { min, max, step, unit },
    choice: { options: options.map(({ value, label = String(value) }) => ({ value, label })) },
    pad: {},
  };
  return { kind, label, state: stateNameOf(command, settings) ?? null, ...ofKind[kind], key, gamepad } as Control;
}

function defaultStep(range: number): number {
  return Number(`1e${Math.ceil(Math.log10(range / MAX_DEFAULT_STEPS))}`);
}
