// What every kind of control shows.

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { gamepads } from "../drive/inputs.js";
import { duration } from "../format.js";
import type { Control, ControlRow, ValueRow } from "../messages.js";
import { controller, session } from "../page.js";
import { keysOf } from "./bindings.js";
import { describeValue, isValid } from "./control-text.js";

/** How long a control goes on showing what came of its last use. */
const NOTE_MS = 60_000;

export interface ControlProps<Kind = Control["kind"]> {
  readonly row: ControlRow & { readonly control: Extract<Control, { kind: Kind }> };
  /** The state that the robot last reported. */
  readonly report: ValueRow | undefined;
}

export interface Note {
  readonly text: string;
  readonly tone: "muted" | "warn";
  /** When it happened, if that matters. */
  readonly atMs?: number;
}

/** A state may be sent only when it changes, so its age does not say whether it still holds. */
export function isCurrent(report: ValueRow | undefined): boolean {
  return report?.stalled === false && !report.earlierRun && session.live && session.robotRow?.link === "up";
}

export function isRecent({ atMs }: { readonly atMs: number }): boolean {
  return session.nowMs - atMs < NOTE_MS;
}

export function problemNote(problem: ControlRow["problem"]): Note | undefined {
  if (!problem || !isRecent(problem)) return undefined;
  return { text: `${problem.earlier ? "An earlier press: " : ""}${problem.text}`, tone: "warn", atMs: problem.atMs };
}

export function Bindings({ control }: { readonly control: Control }): VNode {
  const buttons = gamepads().length > 0 ? [control.gamepad ?? []].flat() : [];
  return (
    <span class="bindings" hidden={!session.hasRole("driver")}>
      {keysOf(control).map((key) => (
        <kbd key={key} class="key">
          {key}
        </kbd>
      ))}
      {buttons.map((button) => (
        <kbd key={button} class="gamepad">
          {button.replace("_", " ")}
        </kbd>
      ))}
    </span>
  );
}

export function Report({ row: { control }, report }: ControlProps): VNode | null {
  if (control.state === null) return null;
  if (!report) return <p class="control-state muted">No report</p>;
  const [current, valid] = [isCurrent(report), isValid(control, report.value)];
  return (
    <p class={`control-state ${!valid ? "warn" : current ? "" : "muted"}`} data-current={current}>
      {!current ? "Was " : valid ? "Is " : "Reports "}
      <bdi>{describeValue(control, report.value)}</bdi>
      {!current && `, ${duration(session.nowMs - report.atMs)} ago`}
    </p>
  );
}

/** The label is isolated, so that one that reads from the right cannot reorder the rest. */
export function showNotice({ label }: Control, text: string): void {
  session.showNotice(`\u2068${label}\u2069: ${text}`);
}

function isInView(element: Element): boolean {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}

/** A control can be worked from out of view, so there a new warning also comes as a notice to the user who has control. */
export function NoteLine({ control, note }: { readonly control: Control; readonly note: Note | undefined }): VNode {
  const line = useRef<HTMLParagraphElement>(null);
  const warning = note?.tone === "warn" ? `${note.atMs} ${note.text}` : undefined;
  const known = useRef(warning);
  useLayoutEffect(() => {
    if (warning && warning !== known.current && controller.mayCommand && !isInView(line.current!))
      showNotice(control, note!.text);
    known.current = warning;
  }, [warning]);
  // The age is outside the live region, or a screen reader would read it out without end.
  return (
    <p ref={line} class={`control-note ${note?.tone ?? ""}`}>
      <span role="status">
        <bdi>{note?.text}</bdi>
      </span>
      {note?.atMs !== undefined && <span class="age"> {Math.ceil((session.nowMs - note.atMs) / 1000)} s ago</span>}
    </p>
  );
}
