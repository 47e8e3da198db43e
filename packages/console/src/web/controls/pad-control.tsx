import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Hold } from "../drive/hold.js";
import { DIRECTIONS } from "../drive/inputs.js";
import { Stick } from "../drive/stick.js";
import { controller, session } from "../page.js";
import { axesOf, useKeyBinding } from "./bindings.js";
import { Bindings, type ControlProps, type Note, NoteLine, problemNote, Report } from "./control-parts.js";

function useHold(row: ControlProps<"pad">["row"]): Hold {
  const { name } = row;
  const latest = useRef(row);
  latest.current = row;
  const hold = useMemo(
    () =>
      new Hold(session, {
        name,
        allowed: () => controller.mayCommand && !controller.motionObstacle(latest.current),
        scale: () => 1,
        readGamepad: (pad) => axesOf(latest.current.control, pad),
        send: (robot, axes, gesture) =>
          session.send({ type: "pad", robot, name, gesture, ...axes, ...controller.prepare(latest.current) }),
        halt: (robot) => session.send({ type: "halt_pad", robot, name }),
      }),
    [name],
  );
  useLayoutEffect(() => () => hold.close(), [hold]);
  return hold;
}

function noteOf(row: ControlProps<"pad">["row"], { fault, deflection, axes }: Hold): Note | undefined {
  if (session.lease?.unhalted.includes(row.name))
    return { text: "It may still be moving: the halt has not arrived", tone: "warn" };
  const obstacle = controller.motionObstacle(row);
  if (obstacle) return { text: obstacle, tone: "muted" };
  if (fault) return { text: `Halted: ${fault}. Press again to move.`, tone: "warn" };
  return deflection ? { text: `Asking for x ${axes.x} · y ${axes.y}`, tone: "muted" } : problemNote(row.problem);
}

export function PadControl({ row, report }: ControlProps<"pad">): VNode {
  const { control } = row;
  const hold = useHold(row);
  useKeyBinding(control, (index, event) => hold.press(event.code, DIRECTIONS[index]!, event));
  const enabled = controller.mayCommand && !controller.motionObstacle(row);
  return (
    <li class="card-item control" data-kind="pad" data-name={row.name}>
      <Stick hold={hold} label={control.label} enabled={enabled} focusable={controller.mayCommand} />
      <div class="control-text">
        <p>
          <bdi class="control-label">{control.label}</bdi> <Bindings control={control} />
        </p>
        <Report row={row} report={report} />
        <NoteLine control={control} note={noteOf(row, hold)} />
      </div>
      {controller.holder === "you" && session.robotRow?.drive && (
        <div class="thumb-pad">
          <bdi class="clipped">{control.label}</bdi>
          <Stick hold={hold} label={`${control.label}, for the left thumb`} enabled={enabled} />
        </div>
      )}
    </li>
  );
}
