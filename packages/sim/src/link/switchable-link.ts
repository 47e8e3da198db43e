import type { Way } from "../world/radio.js";
import { LinkDirection } from "./direction.js";
import type { LinkPreset } from "./preset.js";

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

  /** Offers a packet, and gives the time at which it arrives, if it does. It never passes an earlier one. */
  arrivalMs(way: Way, wireBytes: number, nowMs: number): number | undefined {
    const { sinceMs } = this.#current;
    const transit = this.#current[way].transit(nowMs - sinceMs, wireBytes);
    if (this.cut || transit.fate !== "delivered") return undefined;
    this.#lastArrivalMs[way] = Math.max(this.#lastArrivalMs[way], sinceMs + transit.arrivesAtMs);
    return this.#lastArrivalMs[way];
  }
}
