import type { VNode } from "preact";
import { useReducer, useRef } from "preact/hooks";
import { keepHolding } from "./arrows.js";
import type { Hold } from "./hold.js";
import { ARROW_KEYS, type Axes, CENTRE, directionOf, stickAxes } from "./inputs.js";

/** Full deflection is this share of the way from the middle to the edge, so that a thumb reaches it on the stick. */
const REACH = 0.8;

interface Props {
  readonly hold: Hold;
  readonly label: string;
  readonly enabled: boolean;
  /** Whether Tab reaches it. The arrow keys then move it, and do not drive. */
  readonly focusable?: boolean;
}

/** A proportional stick for a finger or the mouse. It follows one pointer, also beyond its edge, until that is lifted. */
export function Stick({ hold, label, enabled, focusable = false }: Props): VNode {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  // The box is that at the press, so a page that shifts under a still finger does not steer.
  const grip = useRef<{ readonly pointerId: number; readonly box: DOMRect } | undefined>(undefined);
  const axesAt = ({ clientX, clientY }: PointerEvent): Axes => {
    const { x, y, width, height } = grip.current!.box;
    return stickAxes((2 * (clientX - x) - width) / (REACH * width), (2 * (clientY - y) - height) / (REACH * height));
  };
  const press = (event: PointerEvent): void => {
    const stick = event.currentTarget as Element;
    if (event.button !== 0 || (grip.current && stick.hasPointerCapture(grip.current.pointerId))) return;
    grip.current = { pointerId: event.pointerId, box: stick.getBoundingClientRect() };
    stick.setPointerCapture(event.pointerId);
    hold.press(event.pointerId, axesAt(event), event);
    redraw();
  };
  const move = (event: PointerEvent): void => {
    if (event.pointerId !== grip.current?.pointerId) return;
    hold.move(event.pointerId, axesAt(event));
    redraw();
  };
  const lift = ({ pointerId }: PointerEvent): void => {
    if (pointerId === grip.current?.pointerId) grip.current = undefined;
    hold.release(pointerId);
    redraw();
  };
  const pressArrow = (event: KeyboardEvent): void => {
    const direction = directionOf(event, ARROW_KEYS);
    if (!direction) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) hold.press(event.code, direction, event);
  };
  const { deflection } = hold;
  const { x, y } = deflection ?? CENTRE;
  return (
    <div
      class="pad stick"
      role="application"
      aria-roledescription="stick"
      aria-label={label}
      aria-disabled={!enabled}
      tabIndex={focusable ? 0 : undefined}
      data-enabled={enabled}
      data-held={deflection !== undefined}
      onPointerDown={press}
      onPointerMove={move}
      onLostPointerCapture={lift}
      // A pointer must not give it the focus, or the arrow keys would stop driving.
      onMouseDown={(event) => event.preventDefault()}
      onKeyDown={pressArrow}
      onContextMenu={keepHolding}
    >
      <span style={{ "--x": x, "--y": y }} />
    </div>
  );
}
