import { capacityKbps } from "../link/capacity.js";
import type { Transit } from "../link/direction.js";
import type { DirectionSpec, Span } from "../link/preset.js";
import { type LinkUse, rounded, type Timeline } from "./report.js";
import type { Window } from "./window.js";

interface Tally {
  datagrams: number;
  dropped: number;
  airBytes: number;
}

/** What each robot puts on one direction of `linkCount` equal links. */
export class LinkMeter {
  readonly #window: Window;
  readonly #linkCount: number;
  readonly #capacityKbps: (span: Span) => number;
  readonly #whole = blank();
  readonly #robots = new Map<string, Tally>();
  readonly #airBytes: number[];

  /** `leadMs` is the link's own time at time 0. */
  constructor(spec: DirectionSpec, leadMs: number, linkCount: number, window: Window) {
    this.#window = window;
    this.#linkCount = linkCount;
    this.#capacityKbps = ({ atMs, forMs }) => capacityKbps(spec, { atMs: atMs + leadMs, forMs });
    this.#airBytes = window.series(0);
  }

  get timeline(): Timeline["up"] {
    const { steps } = this.#window;
    return {
      capacityKbps: steps.map((step) => rounded(this.#capacityKbps(step))),
      usedKbps: steps.map(({ forMs }, step) => rounded((8 * this.#airBytes[step]!) / forMs / this.#linkCount)),
    };
  }

  note(robot: string, atMs: number, wireBytes: number, { fate }: Transit): void {
    if (!this.#window.has(atMs)) return;
    const dropped = fate === "overflow" || fate === "policed";
    if (!this.#robots.has(robot)) this.#robots.set(robot, blank());
    for (const tally of [this.#whole, this.#robots.get(robot)!]) {
      tally.datagrams += 1;
      if (dropped) tally.dropped += 1;
      else tally.airBytes += wireBytes;
    }
    if (!dropped) this.#airBytes[this.#window.stepOf(atMs)]! += wireBytes;
  }

  /** Of one robot, or of the mean link. */
  use(robot?: string): LinkUse {
    const forMs = this.#window.durationMs;
    const { datagrams, dropped, airBytes } = robot === undefined ? this.#whole : (this.#robots.get(robot) ?? blank());
    const usedKbps = (8 * airBytes) / forMs / (robot === undefined ? this.#linkCount : 1);
    const capacity = this.#capacityKbps({ atMs: 0, forMs });
    return {
      capacityKbps: rounded(capacity),
      usedKbps: rounded(usedKbps),
      // A trace may have no slot in the window, and then nothing could be fuller.
      usePercent: capacity > 0 ? rounded((100 * usedKbps) / capacity) : 100,
      droppedPercent: rounded((100 * dropped) / Math.max(1, datagrams)),
    };
  }
}

function blank(): Tally {
  return { datagrams: 0, dropped: 0, airBytes: 0 };
}
