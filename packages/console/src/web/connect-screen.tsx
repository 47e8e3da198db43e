import type { ComponentChildren, VNode } from "preact";

interface Props {
  readonly heading: string;
  readonly text: string;
  readonly children?: ComponentChildren;
}

/** Stands in for a page that has nothing to show, and says why. */
export function ConnectScreen({ heading, text, children }: Props): VNode {
  return (
    <main class="connect-screen">
      <img src="icon.svg" alt="" />
      <h1>{heading}</h1>
      <p class="muted">{text}</p>
      {children}
    </main>
  );
}
