// What the demo's panel says. Each sentence must hold in every state that can show it.

import { STALE_MS } from "../../server/limits.js";
import { duration } from "../format.js";
import type { BothMs, DemoState, RadioState } from "../messages.js";

export interface GuideText {
  readonly headline: string;
  readonly detail: string;
  readonly next: string;
}

export const DEMO_GONE: GuideText = {
  headline: "This page cannot reach the demo.",
  detail: "The pictures are the last that it had.",
  next: "If the demo has ended, start it again and open its new address.",
};

const AGEING = `Each picture shows its age, and is hatched once that passes ${STALE_MS / 1000} s.`;
const NAMES = new Intl.ListFormat("en");

/** The chosen link as it is now. */
export function captionFor({ links, link, radios }: DemoState): string {
  const now = radios.map((radio) => `${radios.length > 1 ? `${radio.name} ` : ""}${describeRadio(radio)}`);
  return `${links[link]!.description}. Now: ${now.join("; ")}${radios.some(works) ? "" : ", so nothing arrives"}`;
}

function describeRadio({ cut, conditions: { rateKbps, delayMs, loss, down } }: RadioState): string {
  if (cut || down) return cut ? "cut" : "in an outage";
  const rate = rateKbps >= 1000 ? `${Number((rateKbps / 1000).toFixed(1))} Mbps` : `${Math.round(rateKbps)} kbps`;
  return `${rate}, ${delayMs} ms, ${Number((100 * loss).toFixed(1))}% loss`;
}

function works({ cut, conditions }: RadioState): boolean {
  return !cut && !conditions.down;
}

export function isCut({ radios }: DemoState): boolean {
  return radios.every(({ cut }) => cut);
}

export function guideTextFor(state: DemoState): GuideText {
  const { radios, stop, paused, lastCut, touring, tcp } = state;
  if (isCut(state)) {
    return {
      headline: "Both links are cut.",
      detail: `${AGEING} ${robotWhileCut(state)}`,
      next: "Count to three, then restore the link.",
    };
  }
  if (stop) {
    return {
      headline: stop === "confirmed" ? "The robot is stopped." : "A stop is set, and the robot has not confirmed it.",
      detail: "Under a stop the robot neither tours nor obeys the controls.",
      next: "Release the stop to go on.",
    };
  }
  if (paused) {
    return {
      headline: "Emberlink's stream is paused, so there is nothing to compare.",
      detail: "Its picture ages whatever the link is like, and the robot refuses to be driven by an old one.",
      next: "Resume the stream.",
    };
  }
  if (!radios.every(works)) return whileRadiosFail(radios);
  if (lastCut?.recoveryMs) {
    return {
      headline: afterCut(lastCut.recoveryMs),
      detail: "Emberlink resumes with the newest frame. TCP waits out a timeout, then delivers the old frames first.",
      next: touring
        ? "Now drive, on the screen or with W A S D or the arrow keys."
        : `Try the other links${tcp.compress ? ". On a good one, TCP keeps up" : ""}.`,
    };
  }
  if (lastCut) {
    return {
      headline: `That cut lasted ${duration(lastCut.durationMs)}, too short to time a recovery.`,
      detail: "A picture is back once it is under 1 s old, and these may never have been older.",
      next: "Cut the link again, and count to three.",
    };
  }
  if (radios.length > 1) {
    return {
      headline: `Emberlink has ${radios.length} radios, and TCP has a copy of ${radios[0]!.name}.`,
      detail: "Emberlink bonds them into one link. A plain TCP connection stays on one radio.",
      next: `Cut ${radios[0]!.name}, and watch the two ages.`,
    };
  }
  if (!touring) {
    return {
      headline: "The robot is yours to drive, over the same radio.",
      detail: "Try steering by each picture in turn. A command that comes late is dropped, never obeyed.",
      next: "Cut the link, or try another.",
    };
  }
  return {
    headline: "One camera, two identical links. Which picture would you drive by?",
    detail:
      "When a packet is lost, TCP holds everything back until it is resent. Emberlink sends the newest frame instead.",
    next: "Watch the two ages, then cut the link.",
  };
}

/** Some radio is cut or in an outage, and not all are cut. */
function whileRadiosFail(radios: readonly RadioState[]): GuideText {
  const names = (some: readonly RadioState[]): string => NAMES.format(some.map(({ name }) => name));
  const [working, cut] = [radios.filter(works), radios.filter(({ cut }) => cut)];
  const next = cut.length > 0 ? `Watch the two ages, then restore ${names(cut)}.` : "Watch the two ages.";
  if (working.length === 0) {
    const headline =
      cut.length > 0 ? "Each radio is cut or in an outage." : "Both links are in an outage of this preset.";
    return { headline, detail: AGEING, next };
  }
  const first = radios[0]!;
  return {
    headline: `Emberlink has lost ${names(radios.filter((radio) => !works(radio)))}, and still has ${names(working)}.`,
    detail: `TCP has only a copy of ${first.name}, so ${works(first) ? "it has lost nothing" : "it must wait"}.`,
    next,
  };
}

function robotWhileCut({ stop, touring }: DemoState): string {
  if (stop === "confirmed") return "The robot stays stopped.";
  if (stop) return "The robot has not confirmed the stop, and cannot until the link is back.";
  return touring ? "The robot goes on with its tour." : "A robot that is being driven halts by itself within a second.";
}

function afterCut({ emberlink, tcp }: BothMs): string {
  const side = (name: string, ms: number | null): string =>
    ms === null ? `${name} is not back yet.` : `${name} was back in ${duration(ms)}.`;
  return `${side("Emberlink", emberlink)} ${side("TCP", tcp)}`;
}
