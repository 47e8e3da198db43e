import type { VNode } from "preact";
import { controller } from "../page.js";
import { type Axes, DIRECTIONS } from "./inputs.js";

/** In the order of `DIRECTIONS`. */
const BUTTONS = Object.entries({ forward: "▲", left: "◀", back: "▼", right: "▶" });

/** For the mouse. The keyboard has its own keys, so Tab passes these by. */
export function Arrows({ enabled }: { readonly enabled: boolean }): VNode {
  const { drive } = controller;
  const press = (direction: Axes, event: PointerEvent): void => {
    // A browser captures a finger for the element that it first touched, and would not report when it slides off.
    const button = event.target as Element;
    if (button.hasPointerCapture(event.pointerId)) button.releasePointerCapture(event.pointerId);
    if (event.button === 0) drive.press(event.pointerId, direction, event);
  };
  const isHeld = ({ x, y }: Axes): boolean => x * drive.axes.x + y * drive.axes.y > 0;
  return (
    <div class="pad arrows" data-enabled={enabled}>
      {BUTTONS.map(([name, sign], index) => (
        <button
          key={name}
          type="button"
          tabIndex={-1}
          style={{ gridArea: name }}
          aria-label={`Drive ${name}`}
          aria-pressed={isHeld(DIRECTIONS[index]!)}
          onPointerDown={(event) => press(DIRECTIONS[index]!, event)}
          onPointerLeave={({ pointerId }) => drive.release(pointerId)}
          onContextMenu={keepHolding}
        >
          {sign}
        </button>
      ))}
    </div>
  );
}

/** A long touch moves the robot, and must neither open a menu nor count as an interruption. */
export function keepHolding(contextMenu: Event): void {
  contextMenu.preventDefault();
  contextMenu.stopPropagation();
}
