import { useLayoutEffect, useRef } from "preact/hooks";
import { MAX_LAG_MS, POLL_MS } from "../drive/hold.js";
import { type Axes, CENTRE, DIRECTIONS, gamepads, isTyping, stickAxes, sumOf } from "../drive/inputs.js";
import type { Control } from "../messages.js";
import { controller } from "../page.js";

/** The indices of the standard layout. */
const BUTTONS = { a: 0, x: 2, y: 3, lb: 4, rb: 5, lt: 6, rt: 7, up: 12, down: 13, left: 14, right: 15 } as const;
/** In the order of `DIRECTIONS`. */
const DPAD = [BUTTONS.up, BUTTONS.left, BUTTONS.down, BUTTONS.right];

type Pad = Extract<Control, { kind: "pad" }>;

export function keysOf({ key }: Control): string[] {
  return [key ?? []].flat();
}

export function axesOf({ gamepad }: Pad, { axes, buttons }: Gamepad): Axes {
  if (gamepad === "right_stick") return stickAxes(axes[2], axes[3]);
  return gamepad === "dpad" ? sumOf(DIRECTIONS.filter((_, index) => buttons[DPAD[index]!]?.pressed)) : CENTRE;
}

/** Calls `press` with the key's place in the control's list, for each new press by a user who has control. */
export function useKeyBinding(control: Control, press: (index: number, event: KeyboardEvent) => void): void {
  const handle = useLatest((event: KeyboardEvent): void => {
    const index = keysOf(control).findIndex((key) => [`Key${key.toUpperCase()}`, `Digit${key}`].includes(event.code));
    if (index < 0 || isTyping(event) || event.shiftKey || !controller.mayCommand) return;
    event.preventDefault();
    if (!event.repeat) press(index, event);
  });
  useLayoutEffect(() => {
    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  }, [handle]);
}

/** The same for gamepads' buttons. A button counts only once it has been seen up while the user had control. */
export function useButtonBinding({ gamepad }: Exclude<Control, Pad>, press: (index: number) => void): void {
  const names = [gamepad ?? []].flat();
  const handle = useLatest(press);
  useLayoutEffect(() => {
    if (names.length === 0) return;
    let [seenUp, polledAtMs] = [new Set<string>(), 0];
    const timer = setInterval(() => {
      const before = performance.now() - polledAtMs > MAX_LAG_MS ? new Set() : seenUp;
      [seenUp, polledAtMs] = [new Set(), performance.now()];
      for (const pad of controller.mayCommand && controller.attended ? gamepads() : []) {
        for (const [index, name] of names.entries()) {
          if (!pad.buttons[BUTTONS[name]]?.pressed) seenUp.add(`${pad.index} ${name}`);
          else if (before.has(`${pad.index} ${name}`)) handle(index);
        }
      }
    }, POLL_MS);
    return () => clearInterval(timer);
  }, [names.join(), handle]);
}

/** Returns a function that never changes, and calls the one from the last render. */
function useLatest<Arguments extends unknown[]>(call: (...given: Arguments) => void): (...given: Arguments) => void {
  const latest = useRef(call);
  latest.current = call;
  return useRef((...given: Arguments) => latest.current(...given)).current;
}
