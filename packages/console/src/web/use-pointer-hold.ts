import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** A pointer that has rested for this long is not about to press, and must not keep worse news from the top. */
const HOLD_MS = 5000;

/** Whether a pointer or finger is at work in the element, so that what is in it should stay in its place. */
export function usePointerHold(element: RefObject<HTMLElement | null>): boolean {
  const untilMs = useRef(0);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, passive: true };
    const hold = (): void => {
      untilMs.current = performance.now() + HOLD_MS;
    };
    for (const type of ["pointermove", "pointerdown", "touchmove", "wheel"])
      element.current!.addEventListener(type, hold, options);
    // A finger leaves after each touch, and its next one may be the press.
    const release = ({ pointerType }: PointerEvent): void => {
      if (pointerType === "mouse") untilMs.current = 0;
    };
    element.current!.addEventListener("pointerleave", release, options);
    return () => listening.abort();
  }, []);
  return performance.now() < untilMs.current;
}
