// The values that each kind of control takes. The page uses this file too, so it uses nothing of Node.

import type { Control, ControlValue } from "../messages.js";

export type Slider = Extract<Control, { kind: "slider" }>;

const SWITCH_OPTIONS = [
  { value: false, label: "Off" },
  { value: true, label: "On" },
];

/** Only a switch and a choice have any. */
export function optionsOf(control: Control): readonly { readonly value: ControlValue; readonly label: string }[] {
  return control.kind === "switch" ? SWITCH_OPTIONS : control.kind === "choice" ? control.options : [];
}

/** The slider's position that is nearest to a number. */
export function nearestStep({ min, max, step }: Slider, value: number): number {
  const stepAt = (index: number): number => Number(Number((min + index * step).toFixed(12)).toPrecision(15));
  const index = Math.round((Math.max(min, Math.min(max, value)) - min) / step);
  return Math.max(min, stepAt(stepAt(index) > max ? index - 1 : index));
}

/** Whether one use of the control may send this value. */
export function isOffered(control: Control, value: unknown): boolean {
  if (control.kind === "button") return value === null;
  if (control.kind === "slider") return typeof value === "number" && nearestStep(control, value) === value;
  return optionsOf(control).some((option) => option.value === value);
}
