import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { nearestStep, optionsOf } from "../../server/control/control-values.js";
import type { ControlValue } from "../messages.js";
import { session } from "../page.js";
import { useButtonBinding, useKeyBinding } from "./bindings.js";
import { Confirmation } from "./confirmation.js";
import {
  Bindings,
  type ControlProps,
  isCurrent,
  isRecent,
  type Note,
  NoteLine,
  problemNote,
  Report,
  showNotice,
} from "./control-parts.js";
import { agrees, describeValue, isValid } from "./control-text.js";
import { Requester } from "./requester.js";
import { Slider } from "./slider.js";
import { TapButton } from "./tap-button.js";

/** For this long after a use, a binding steps on from the value that was asked for. Then the report should have come. */
const REPORT_MS = 2000;
const STOPPED: Note = { text: "Disabled while the stop holds", tone: "muted" };

type Props = ControlProps<"button" | "switch" | "slider" | "choice">;

/** The last use, until the robot reports its value. It stays closed if the state then changes again. */
function useOpenUse({ row: { control }, report }: Props, { use }: Requester): Requester["use"] {
  const metAtMs = useRef<number | undefined>(undefined);
  if (!use || use.state === "failed" || !isRecent(use)) return null;
  const met = control.kind !== "button" && isCurrent(report) && agrees(control, report!.value, use.value);
  if (met && use.state === "delivered") metAtMs.current = use.atMs;
  return metAtMs.current === use.atMs ? null : use;
}

function isStopped({ duringStop }: Props["row"]): boolean {
  return !duringStop && Boolean(session.robotRow?.stop);
}

function noteOf(row: Props["row"], use: Requester["use"]): Note | undefined {
  const { control } = row;
  const asked = control.kind === "button" ? "Pressed" : `Asked for ${use && describeValue(control, use.value)}`;
  if (use?.state === "sent") return { text: `${asked}, not delivered yet`, tone: "muted" };
  return use && !isStopped(row) ? { text: `${asked}, delivered`, tone: "muted", atMs: use.atMs } : undefined;
}

/** What a binding sends. `index` is 0 for a slider's key down, and 1 for its key up. */
function stepFrom({ control }: Props["row"], from: unknown, index: number): ControlValue | undefined {
  if (control.kind === "button") return null;
  // Without a value to start from, one step could be a jump across the whole range.
  if (control.kind === "slider")
    return typeof from === "number" ? nearestStep(control, from + (2 * index - 1) * control.step) : undefined;
  const options = optionsOf(control);
  const at = options.findIndex(({ value }) => value === (control.kind === "switch" ? from === true : from));
  return options[(at + 1) % options.length]!.value;
}

/** A button, switch, slider or choice. */
export function ValueControl(props: Props): VNode {
  const { row, report } = props;
  const { control } = row;
  const [requester] = useState(() => new Requester(row));
  useLayoutEffect(() => () => requester.close(), [requester]);
  requester.follow(row);
  const { enabled, question } = requester;
  const use = useOpenUse(props, requester);
  const note = problemNote(requester.problem) ?? noteOf(row, use);
  const reported = report && isValid(control, report.value) ? report.value : undefined;

  const step = (index: number, pageMs: number): void => {
    const last = requester.use?.state === "failed" ? null : requester.use;
    const state = isCurrent(report) ? reported : undefined;
    const fromLast = last && (state === undefined || last.state === "sent" || session.nowMs - last.atMs < REPORT_MS);
    const value = stepFrom(row, fromLast ? last.value : state, index);
    if (value !== undefined) requester.request(value, pageMs);
    else showNotice(control, "There is no reported value to step from. Set one on the page.");
  };
  useKeyBinding(control, (index, { timeStamp }) => step(index, timeStamp));
  useButtonBinding(control, (index) => step(index, performance.now()));

  const option = (value: ControlValue, label: string, isState: boolean): VNode => (
    <TapButton
      key={`${value}`}
      disabled={!enabled}
      aria-pressed={isState ? isCurrent(report) && value === reported : undefined}
      data-asked={isState ? use?.value === value : use?.state === "sent"}
      onTap={({ timeStamp }) => requester.request(value, timeStamp)}
    >
      <bdi>{label}</bdi>
    </TapButton>
  );
  return (
    <li class="card-item control" data-kind={control.kind} data-name={row.name} data-current={isCurrent(report)}>
      {control.kind === "button" && option(null, control.label, false)}
      <div class="control-text">
        <p>
          {control.kind !== "button" && <bdi class="control-label">{control.label}</bdi>} <Bindings control={control} />
        </p>
        <Report {...props} />
      </div>
      {control.kind === "slider" && (
        <Slider
          {...{ control, requester }}
          reported={reported as number | undefined}
          asked={use?.value as number | undefined}
        />
      )}
      {optionsOf(control).length > 0 && (
        <fieldset class="options" aria-label={control.label}>
          {optionsOf(control).map(({ value, label }) => option(value, label, true))}
        </fieldset>
      )}
      <NoteLine control={control} note={note ?? (isStopped(row) ? STOPPED : undefined)} />
      {note && isStopped(row) && <NoteLine control={control} note={STOPPED} />}
      {question && (
        <Confirmation
          key={question.pageMs}
          text={
            control.kind === "button" ? control.label : `${control.label}: ${describeValue(control, question.value)}`
          }
          requester={requester}
        />
      )}
    </li>
  );
}
