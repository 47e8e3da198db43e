import type { VNode } from "preact";
import type { BothMs, DemoState } from "../../../cli/src/demo/panel-state.js";
import { duration } from "../format.js";

interface Words {
  readonly headline: string;
  readonly detail: string;
  readonly next: string;
}

function afterCut({ emberlink, tcp }: BothMs): string {
  const side = (name: string, ms: number | null): string =>
    ms === null ? `${name} is not back yet.` : `${name} was back in ${duration(ms)}.`;
  return `${side("Emberlink", emberlink)} ${side("TCP", tcp)}`;
}

function wordsFor({ cut, recoveryMs, touring }: DemoState): Words {
  if (cut) {
    return {
      headline: "Both links are cut, and neither picture passes for live.",
      detail: "A frozen frame shows its age, and turns hatched. A robot that was being driven has stopped by itself.",
      next: "Count to three, then restore the link.",
    };
  }
  if (recoveryMs) {
    return {
      headline: afterCut(recoveryMs),
      detail: "Emberlink resumes with the newest frame. TCP waits out a timeout, then delivers the old frames first.",
      next: touring
        ? "Now drive, with W A S D or the arrow keys."
        : "Try the other links. Where little is lost, TCP keeps up.",
    };
  }
  if (!touring) {
    return {
      headline: "You are driving, over the same radio.",
      detail: "Try steering by each picture in turn. A command that comes late is dropped, never obeyed.",
      next: "Cut the link, or try another.",
    };
  }
  return {
    headline: "One camera, two identical radios. Which picture would you drive by?",
    detail:
      "When a packet is lost, TCP holds everything back until it is resent. Emberlink sends the newest frame instead.",
    next: "Watch the two ages, then cut the link.",
  };
}

/** A few words on what is happening, and what to try next. */
export function Guide({ state }: { readonly state: DemoState }): VNode {
  const { headline, detail, next } = wordsFor(state);
  return (
    <div class="demo-guide" aria-live="polite">
      <h2>{headline}</h2>
      <p>
        {detail} <strong>{next}</strong>
      </p>
    </div>
  );
}
