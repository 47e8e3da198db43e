import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { SETTLE_MS } from "../alerts/alert-order.js";
import type { SteadyOrder } from "./steady-order.js";

const TOUCH_ONLY = matchMedia("(hover: none)");

/**
 * Nothing tells of a finger before it lands, so the list cannot wait for it. The listener that this returns drops a tap
 * on a robot that has only just come to its place. It never drops a stop.
 */
export function useTapGuard(list: RefObject<HTMLElement | null>, order: SteadyOrder): (click: MouseEvent) => void {
  const place = useRef<{ readonly top: number; readonly sinceMs: number } | undefined>(undefined);
  useLayoutEffect(() => {
    const [last, top] = [place.current, list.current!.offsetTop];
    if (top !== last?.top) place.current = { top, sinceMs: last ? performance.now() : Number.NEGATIVE_INFINITY };
  });
  return (click) => {
    const target = click.target as Element;
    if (!TOUCH_ONLY.matches || click.detail === 0 || target.closest(".robot-stop")) return;
    const index = Number(target.closest<HTMLElement>("[data-index]")?.dataset.index);
    if (click.timeStamp - place.current!.sinceMs >= SETTLE_MS && !order.hasJustMoved(index, click.timeStamp)) return;
    click.preventDefault();
    click.stopPropagation();
  };
}
