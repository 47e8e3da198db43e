import type { ButtonHTMLAttributes, VNode } from "preact";
import { useRef } from "preact/hooks";

type Props = Omit<ButtonHTMLAttributes, "onClick"> & { onTap(event: Event): void };

/** A button that also works under a second finger, as while a thumb drives. A browser makes no click of such a tap. */
export function TapButton({ onTap, ...attributes }: Props): VNode {
  const tapped = useRef(false);
  return (
    <button
      type="button"
      {...attributes}
      onPointerDown={() => {
        tapped.current = false;
      }}
      onPointerUp={(event) => {
        const { pointerType, isPrimary, currentTarget: button, clientX, clientY } = event;
        if (pointerType !== "touch" || isPrimary || button.disabled) return;
        tapped.current = button.contains(document.elementFromPoint(clientX, clientY));
        if (tapped.current) onTap(event);
      }}
      // A click by the keyboard has no count.
      onClick={(event) => (event.detail === 0 || !tapped.current) && onTap(event)}
      // A held Enter would click again and again.
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    />
  );
}
