import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { nearestStep, type Slider as SliderControl } from "../../server/control/control-values.js";
import { ARROW_KEYS } from "../drive/inputs.js";
import { describeValue } from "./control-text.js";
import type { Requester } from "./requester.js";

/** A finger that has moved this far sideways is dragging the handle. A browser starts to scroll sooner than that. */
const DRAG_PX = 24;

interface Drag {
  value?: number;
  /** Where a finger landed, while it may yet turn out to be scrolling the page. Nothing is sent until that is known. */
  landedX: number | undefined;
}

interface Props {
  readonly control: SliderControl;
  readonly requester: Requester;
  /** Each is `undefined` if there is none to show. */
  readonly reported: number | undefined;
  readonly asked: number | undefined;
}

/** The bar is filled as far as the robot reports. The handle is hollow while it stands for a request. */
export function Slider({ control, requester, reported, asked }: Props): VNode {
  const { label, min, max, step } = control;
  // The handle stays under a pointer that holds it, whatever the robot reports meanwhile.
  const drag = useRef<Drag | undefined>(undefined);
  const { enabled } = requester;
  if (!enabled) drag.current = undefined;
  const wanted = drag.current?.value ?? asked;
  const value = wanted ?? reported;
  const commit = ({ timeStamp }: PointerEvent): void => {
    if (drag.current?.landedX === undefined) return;
    drag.current.landedX = undefined;
    if (drag.current.value !== undefined) requester.request(drag.current.value, timeStamp);
  };
  const lift = ({ currentTarget }: PointerEvent): void => {
    drag.current = undefined;
    // Only Tab leaves the focus here, so that after a drag the arrow keys drive again.
    (currentTarget as HTMLElement).blur();
  };
  return (
    <input
      type="range"
      class="slider"
      {...{ min, max, step }}
      value={value ?? min}
      disabled={!enabled}
      aria-label={label}
      aria-valuetext={value === undefined ? "No report" : describeValue(control, value)}
      data-asked={wanted !== undefined || reported === undefined}
      style={{ "--reported": reported === undefined ? 0 : (reported - min) / (max - min) }}
      onPointerDown={({ pointerType, clientX }) => {
        drag.current = { landedX: pointerType === "mouse" ? undefined : clientX };
      }}
      onPointerMove={(event) => Math.abs(event.clientX - (drag.current?.landedX ?? 0)) > DRAG_PX && commit(event)}
      onPointerUp={(event) => {
        commit(event);
        lift(event);
      }}
      onPointerCancel={lift}
      onKeyDown={(event) => ARROW_KEYS.some((key) => key === event.code) && event.stopPropagation()}
      onInput={({ currentTarget, timeStamp }) => {
        const moved = nearestStep(control, currentTarget.valueAsNumber);
        if (drag.current) drag.current.value = moved;
        if (drag.current?.landedX === undefined) requester.request(moved, timeStamp);
      }}
    />
  );
}
