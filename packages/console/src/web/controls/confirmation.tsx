import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Requester } from "./requester.js";
import { TapButton } from "./tap-button.js";

/** The second half of a double click comes sooner than this. */
const SETTLE_MS = 600;

/** It is part of the page and no dialog, so the stop and driving go on working. The focus starts on Cancel. */
export function Confirmation({ text, requester }: { readonly text: string; readonly requester: Requester }): VNode {
  const group = useRef<HTMLFieldSetElement>(null);
  const [shownAtMs] = useState(() => performance.now());
  useLayoutEffect(() => {
    const [element, opener] = [group.current!, document.activeElement];
    element.scrollIntoView({ block: "nearest" });
    element.querySelector("button")!.focus();
    return () => {
      // The next control must not slide under a pointer that is about to click here, or to click again.
      const { style, offsetHeight } = element.parentElement!;
      style.minHeight = `${offsetHeight}px`;
      setTimeout(() => style.removeProperty("min-height"), SETTLE_MS);
      if (element.contains(document.activeElement) && opener instanceof HTMLElement)
        opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    <fieldset ref={group} class="row confirmation" aria-label={`Confirm ${text}`}>
      <span>
        <bdi>{text}</bdi>?
      </span>
      <TapButton onTap={({ timeStamp }) => requester.answer(false, timeStamp)}>Cancel</TapButton>
      <TapButton
        class="primary"
        disabled={performance.now() - shownAtMs < SETTLE_MS}
        onTap={({ timeStamp }) => requester.answer(true, timeStamp)}
      >
        Confirm
      </TapButton>
    </fieldset>
  );
}
