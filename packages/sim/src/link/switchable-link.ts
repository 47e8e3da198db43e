import type { Way } from "../world/radio.js";
import { capacityKbps } from "./capacity.js";
import { LinkDirection } from "./direction.js";
import type { LinkPreset, Span } from "./preset.js";

/** A trace has no rate at an instant, so it is given its mean over this long. */
const TRACE_MEAN_MS = 1000;

/** Both directions of a link that can be changed or cut while in use. Like `LinkDirection`, it reads no clock. */
export class SwitchableLink {
  /** While it is set nothing passes, so whoever delivers a packet looks at it again then. */
  cut = false;
  readonly #seed: number;
  readonly #lastArrivalMs: Record<Way, number> = { up: 0, down: 0 };
  #current!: { readonly preset: LinkPreset; readonly sinceMs: number } & Record<Way, LinkDirection>;

  constructor(preset: LinkPreset, seed: number, nowMs: number) {
    this.#seed = seed;
    this.switchTo(preset, nowMs);
  }

  get preset(): LinkPreset {
    return this.#current.preset;
  }

  /** An unused link of the same preset and seed, whose outages and steps come at the same moments. */
  twin(): SwitchableLink {
    return new SwitchableLink(this.preset, this.#seed, this.#current.sinceMs);
  }

  /** Its outages and steps count from now. What is on its way still arrives. */
  switchTo(preset: LinkPreset, nowMs: number): void {
    const up = new LinkDirection(preset.up, 2 * this.#seed);
    this.#current = { preset, sinceMs: nowMs, up, down: new LinkDirection(preset.down, 2 * this.#seed + 1) };
  }

  /** What the preset makes of one direction at that moment. It is `down` in an outage or a stall. */
  conditionsAt(way: Way, nowMs: number): { rateKbps: number; delayMs: number; loss: number; down: boolean } {
    const [spec, atMs] = [this.preset[way], Math.floor(nowMs - this.#current.sinceMs)];
    const covers = (span: Span): boolean => span.atMs <= atMs && atMs < span.atMs + span.forMs;
    return {
      rateKbps: capacityKbps(spec, { atMs, forMs: spec.traceMs ? TRACE_MEAN_MS : 1 }),
      delayMs: spec.steps.findLast((step) => step.atMs <= atMs && step.delayMs !== undefined)?.delayMs ?? spec.delayMs,
      loss: spec.loss,
      down: spec.outages.some(covers) || spec.stalls.some(covers),
    };
  }

  /** Offers a packet, and gives the time at which it arrives, if it does. It never passes an earlier one. */
  arrivalMs(way: Way, wireBytes: number, nowMs: number): number | undefined {
    const { sinceMs } = this.#current;
    const transit = this.#current[way].transit(nowMs - sinceMs, wireBytes);
    if (this.cut || transit.fate !== "delivered") return undefined;
    this.#lastArrivalMs[way] = Math.max(this.#lastArrivalMs[way], sinceMs + transit.arrivesAtMs);
    return this.#lastArrivalMs[way];
  }
}
