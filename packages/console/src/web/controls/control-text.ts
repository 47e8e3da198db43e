// A control's values, in the operator's words.

import { nearestStep, optionsOf } from "../../server/control/control-values.js";
import { scalar } from "../format.js";
import type { Control, ControlValue } from "../messages.js";

const MAX_QUOTED_LENGTH = 40;
const EXPECTED = { switch: "true or false", slider: "a number", choice: "one of the options" } as const;

/** Whether the robot has reported a value that the control can show. A button or pad may report anything. */
export function isValid(control: Control, value: unknown): boolean {
  if (control.kind === "button" || control.kind === "pad") return true;
  if (control.kind === "slider") return typeof value === "number" && value >= control.min && value <= control.max;
  return optionsOf(control).some((option) => option.value === value);
}

/** A slider's report is often a measurement, so it agrees with the position that it is nearest to. */
export function agrees(control: Control, reported: unknown, asked: ControlValue): boolean {
  if (!isValid(control, reported)) return false;
  return (control.kind === "slider" ? nearestStep(control, reported as number) : reported) === asked;
}

export function describeValue(control: Control, value: unknown): string {
  if (control.kind === "button" || control.kind === "pad") return shortened(scalar(value));
  if (control.kind === "slider" && typeof value === "number")
    return `${scalar(value)} ${control.unit}`.trim() + (isValid(control, value) ? "" : ", which is out of range");
  const option = optionsOf(control).find((each) => each.value === value);
  return option?.label ?? `${shortened(JSON.stringify(value))}, which is not ${EXPECTED[control.kind]}`;
}

function shortened(text: string): string {
  const letters = [...text];
  return letters.length > MAX_QUOTED_LENGTH ? `${letters.slice(0, MAX_QUOTED_LENGTH).join("")}…` : text;
}
