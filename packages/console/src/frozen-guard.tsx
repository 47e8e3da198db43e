import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const PATIENCE_MS = 1500;
const RENEW_MS = 250;

/**
 * Covers the page if its script stops running, when no age would move and nothing would turn stale. The cover is an animation
 * that the script keeps putting off, and which the browser's compositor plays without it.
 */
export function FrozenGuard(): VNode {
  const cover = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const timing = { delay: PATIENCE_MS, duration: 100, fill: "both" } as const;
    const animation = cover.current!.animate({ opacity: [0, 1] }, timing);
    const renew = (): void => {
      animation.currentTime = 0;
      animation.play();
    };
    const timer = setInterval(renew, RENEW_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <div ref={cover} class="frozen-guard" aria-hidden="true">
      <b>This page has stopped updating</b>
    </div>
  );
}
